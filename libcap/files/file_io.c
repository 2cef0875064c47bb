// cap_async_read and cap_async_write. Each takes a ticket, and an OS thread that does the transfer resumes it.
// libuv's pool would do, but its size can be set only through the environment, which the program's children inherit.

#include "base/os_thread.h"
#include "schedule/leaf.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

// Threads start as transfers overlap, up to what keeps a large array of disks busy.
enum { MOST_TRANSFERS_AT_ONCE = 64 };

// Copying this much out of the page cache takes less time than handing the read to other threads.
enum { LARGEST_CACHED_READ = 256 << 10 };

struct transfer {
    struct transfer *next;
    cap_ticket *ticket;
    bool writing;
    int fd;
    char *buffer;
    size_t bytes, done;
    long long offset;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
    struct transfer *first, *last;
    size_t waiting, threads, idle;
} files = {.lock = PTHREAD_MUTEX_INITIALIZER, .wanted = PTHREAD_COND_INITIALIZER};

static void end_transfer(struct transfer *transfer, const char *cause)
{
    char *failure = NULL;
    if (cause) {
        char link[32], name[4096];
        snprintf(link, sizeof link, "/proc/self/fd/%d", transfer->fd);
        ssize_t length = readlink(link, name, sizeof name);
        if (length <= 0)
            length = snprintf(name, sizeof name, "file descriptor %d", transfer->fd);
        failure = format_text("cannot %s %zu bytes at offset %lld of %.*s: %s", transfer->writing ? "write" : "read",
                              transfer->bytes, transfer->offset, (int)length, name, cause);
    }
    cap_ticket *ticket = transfer->ticket;
    free(transfer);
    cap_resume(ticket, failure);
    free(failure);
}

// Returns why it failed, or NULL.
static const char *move_bytes(struct transfer *transfer)
{
    while (transfer->done < transfer->bytes) {
        char *at = transfer->buffer + transfer->done;
        size_t left = transfer->bytes - transfer->done;
        off_t offset = transfer->offset + (off_t)transfer->done;
        ssize_t moved =
            transfer->writing ? pwrite(transfer->fd, at, left, offset) : pread(transfer->fd, at, left, offset);
        if (moved == 0)
            return transfer->writing ? "nothing was written" : "the file ends too soon";
        if (moved < 0 && errno != EINTR)
            return strerror(errno);
        transfer->done += (size_t)MAX(moved, 0);
    }
    return NULL;
}

static void *serve_transfers(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&files.lock);
        for (files.idle++; !files.first;)
            pthread_cond_wait(&files.wanted, &files.lock);
        struct transfer *transfer = files.first;
        files.first = transfer->next;
        files.waiting--;
        files.idle--;
        pthread_mutex_unlock(&files.lock);
        end_transfer(transfer, move_bytes(transfer));
    }
    return unused;
}

static void submit(struct transfer wanted)
{
    struct transfer *transfer = allocate_zeroed(1, sizeof *transfer);
    *transfer = wanted;
    transfer->ticket = ticket_take(transfer->writing ? "cap_async_write" : "cap_async_read");
    if (transfer->offset < 0 || transfer->done == transfer->bytes) {
        end_transfer(transfer, transfer->offset < 0 ? "the offset is negative" : NULL);
        return;
    }
    pthread_mutex_lock(&files.lock);
    *(files.first ? &files.last->next : &files.first) = transfer;
    files.last = transfer;
    if (++files.waiting > files.idle && files.threads < MIN(MOST_TRANSFERS_AT_ONCE, os_threads_that_fit() / 4 + 1))
        files.threads += start_runtime_thread("cap files", serve_transfers, NULL);
    bool is_served = files.threads > 0;
    pthread_mutex_unlock(&files.lock);
    if (!is_served)
        die(STATUS_FAILED, "cannot start a thread for file I/O: the system's limit on threads or memory is reached");
    pthread_cond_signal(&files.wanted);
}

void cap_async_read(int fd, void *buffer, size_t bytes, long long offset)
{
    ssize_t cached = 0;
    if (bytes <= LARGEST_CACHED_READ && offset >= 0)
        cached = preadv2(fd, &(struct iovec){buffer, bytes}, 1, offset, RWF_NOWAIT);
    submit((struct transfer){
        .fd = fd, .buffer = buffer, .bytes = bytes, .done = (size_t)MAX(cached, 0), .offset = offset});
}

void cap_async_write(int fd, const void *buffer, size_t bytes, long long offset)
{
    submit((struct transfer){.writing = true, .fd = fd, .buffer = (void *)buffer, .bytes = bytes, .offset = offset});
}
