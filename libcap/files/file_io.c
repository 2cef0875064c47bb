// cap_async_read and cap_async_write. Each takes a ticket, and a libuv loop on a thread of its own resumes it.

#include "base/os_thread.h"
#include "schedule/leaf.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>
#include <uv.h>

// libuv's lengths are `unsigned`, and Linux moves less than 2 GiB at a time anyway.
enum { LARGEST_PIECE = 1 << 30 };

// Copying this much out of the page cache takes less time than handing the read to other threads.
enum { LARGEST_CACHED_READ = 256 << 10 };

struct transfer {
    uv_fs_t request;
    struct transfer *next;
    cap_ticket *ticket;
    bool writing;
    int fd;
    char *buffer;
    size_t bytes, done;
    long long offset;
};

static struct {
    pthread_once_t once;
    uv_loop_t loop;
    uv_async_t doorbell;
    pthread_mutex_t lock;
    struct transfer *first, *last;
} files = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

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

static void start_piece(struct transfer *transfer);

static void piece_done(uv_fs_t *request)
{
    struct transfer *transfer = (struct transfer *)request;
    ssize_t moved = request->result;
    uv_fs_req_cleanup(request);
    if (moved < 0) {
        end_transfer(transfer, uv_strerror((int)moved));
    } else if (moved == 0) {
        end_transfer(transfer, transfer->writing ? "nothing was written" : "the file ends too soon");
    } else {
        transfer->done += (size_t)moved;
        start_piece(transfer);
    }
}

static void start_piece(struct transfer *transfer)
{
    if (transfer->done == transfer->bytes) {
        end_transfer(transfer, NULL);
        return;
    }
    uv_buf_t piece =
        uv_buf_init(transfer->buffer + transfer->done, (unsigned)MIN(transfer->bytes - transfer->done, LARGEST_PIECE));
    int error = (transfer->writing ? uv_fs_write : uv_fs_read)(&files.loop, &transfer->request, transfer->fd, &piece, 1,
                                                               transfer->offset + (int64_t)transfer->done, piece_done);
    if (error < 0)
        end_transfer(transfer, uv_strerror(error));
}

// Rings are coalesced, so each one drains the whole queue.
static void answer_doorbell(uv_async_t *doorbell)
{
    (void)doorbell;
    pthread_mutex_lock(&files.lock);
    struct transfer *transfer = files.first;
    files.first = NULL;
    pthread_mutex_unlock(&files.lock);
    for (struct transfer *next; transfer; transfer = next) {
        next = transfer->next;
        start_piece(transfer);
    }
}

static void *run_loop(void *unused)
{
    uv_run(&files.loop, UV_RUN_DEFAULT);
    return unused;
}

static void start_loop(void)
{
    int error = uv_loop_init(&files.loop);
    if (!error)
        error = uv_async_init(&files.loop, &files.doorbell, answer_doorbell);
    if (error || !start_runtime_thread("cap files", run_loop, NULL))
        die(STATUS_FAILED, "cannot start the thread for file I/O: %s", uv_strerror(error ? error : UV_EAGAIN));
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
    pthread_once(&files.once, start_loop);
    pthread_mutex_lock(&files.lock);
    *(files.first ? &files.last->next : &files.first) = transfer;
    files.last = transfer;
    pthread_mutex_unlock(&files.lock);
    uv_async_send(&files.doorbell);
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
