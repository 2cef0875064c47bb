#include "process/output.h"

#include "process/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>
#include <wchar.h>

enum {
    MAX_LINE = 64 << 20, // a longer one is written in parts
    CREDIT_SIZE = OUTPUT_WINDOW / 4,
    PAUSE_US = 200,
    PATIENCE = 500, // pauses
};

struct chunk {
    struct chunk *next;
    enum frame_type type;
    int process;
    size_t size;
    char bytes[];
};

struct source {
    struct buffer lines[2]; // the unfinished line of each stream
    int32_t uncredited;
    atomic_size_t queued;
    bool has_printed;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct chunk *first, **end; // the first stays queued while it is written
    struct source *sources;
    int descriptors[2];
    frame_handler *tell;
    bool credits_promptly, started;
    atomic_bool finishing;
} output = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .end = &output.first};

static THREAD_LOCAL bool is_writer;

// As with printf, a closed pipe raises SIGPIPE, and the program goes on without the text if it ignores that.
static void write_all(int descriptor, const char *bytes, size_t size)
{
    static bool complained;
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written, size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            if (errno != EPIPE && errno != EBADF && !complained)
                dprintf(output.descriptors[1], "%s: cannot write the output of other processes: %s\n",
                        program_invocation_short_name, strerror(errno));
            complained = true;
            return;
        }
    }
}

static size_t through_last_newline(const char *bytes, size_t size)
{
    const char *newline = bytes ? memrchr(bytes, '\n', size) : NULL;
    return newline ? (size_t)(newline + 1 - bytes) : 0;
}

// A pipe keeps a write of up to PIPE_BUF bytes apart from those of its other writers, as after 2>&1.
static void write_lines(int descriptor, const char *bytes, size_t size)
{
    for (size_t run; size; bytes += run, size -= run) {
        run = through_last_newline(bytes, MIN(size, PIPE_BUF));
        if (run == 0) {
            const char *newline = memchr(bytes, '\n', size);
            run = newline ? (size_t)(newline + 1 - bytes) : size;
        }
        write_all(descriptor, bytes, run);
    }
}

// Copies the text that waits in a locked stream, if this C library shows it. ThreadSanitizer cannot see that lock, so
// this reads the bytes where it does not look.
__attribute__((no_sanitize_thread, noinline)) static bool copy_pending(FILE *file, char *to, size_t size)
{
#ifdef __GLIBC__
    const volatile char *from = file->_IO_write_base;
    if (fwide(file, 0) <= 0) {
        for (size_t i = 0; i < size; i++)
            to[i] = from[i];
        return true;
    }
#endif
    return false;
}

// stdio empties a full buffer in the middle of a line. This writes the program's buffered text up to its last newline,
// and returns false if there is some but no newline, as then the line's beginning may be out already.
static bool flush_own_lines(FILE *file)
{
    size_t size = __fpending(file);
    if (size == 0)
        return true;
    char *own = reallocate(NULL, size, 1);
    size_t whole = copy_pending(file, own, size) ? through_last_newline(own, size) : size;
    if (whole == size) {
        fflush(file);
    } else if (whole > 0) {
        __fpurge(file);
        write_all(fileno(file), own, whole);
        fwrite(own + whole, 1, size - whole, file);
    }
    free(own);
    return whole > 0;
}

// Returns false if it gave up, because the thread that holds the lock may be the one that waits for us in exit().
static bool lock_file(FILE *file)
{
    static bool given_up;
    for (int pauses = 0; ftrylockfile(file) != 0; pauses += atomic_load(&output.finishing)) {
        if (given_up || (given_up = pauses == PATIENCE))
            return false;
        usleep(PAUSE_US);
    }
    return true;
}

// Locks the program's own stream between two of its lines, or in a line that it seems in no hurry to finish.
static bool lock_between_lines(int stream, FILE *file)
{
    static size_t left_unfinished[2];
    for (int pauses = 0; lock_file(file); pauses++) {
        if (flush_own_lines(file) || __fpending(file) == left_unfinished[stream] || pauses == PATIENCE) {
            left_unfinished[stream] = __fpending(file);
            return true;
        }
        funlockfile(file);
        usleep(PAUSE_US);
    }
    return false;
}

static void release(struct source *source, int stream, size_t size)
{
    if (size == 0)
        return;
    FILE *file = stream == 0 ? stdout : stderr;
    bool locked = lock_between_lines(stream, file);
    write_lines(output.descriptors[stream], source->lines[stream].bytes, size);
    if (locked)
        funlockfile(file);
    buffer_remove_front(&source->lines[stream], size);
}

static void write_chunk(const struct chunk *chunk)
{
    struct source *source = &output.sources[chunk->process];
    if (chunk->type == FRAME_ENDED) {
        for (int stream = 0; stream < 2; stream++)
            release(source, stream, source->lines[stream].size);
        return;
    }
    int stream = chunk->type == FRAME_STDERR;
    struct buffer *lines = &source->lines[stream];
    size_t whole = through_last_newline(chunk->bytes, chunk->size), before = lines->size;
    buffer_append(lines, chunk->bytes, chunk->size);
    release(source, stream, whole ? before + whole : lines->size > MAX_LINE ? lines->size : 0);

    bool was_last = atomic_fetch_sub(&source->queued, chunk->size) == chunk->size;
    source->uncredited += (int32_t)chunk->size;
    if (source->uncredited >= CREDIT_SIZE || (was_last && output.credits_promptly)) {
        control_post(output.tell, &(struct frame){FRAME_CREDIT, chunk->process, &source->uncredited, sizeof(int32_t)});
        source->uncredited = 0;
    }
}

static void *write_chunks(void *unused)
{
    is_writer = true;
    pthread_mutex_lock(&output.lock);
    for (;;) {
        while (!output.first)
            pthread_cond_wait(&output.changed, &output.lock);
        struct chunk *chunk = output.first;
        pthread_mutex_unlock(&output.lock);
        write_chunk(chunk);
        pthread_mutex_lock(&output.lock);
        if (!(output.first = chunk->next)) {
            output.end = &output.first;
            pthread_cond_broadcast(&output.changed);
        }
        free(chunk);
    }
    return unused;
}

void output_start(int process_count, frame_handler *tell, bool credits_promptly)
{
    output.sources = allocate_zeroed((size_t)process_count, sizeof *output.sources);
    output.tell = tell;
    output.credits_promptly = credits_promptly;
    // Copies, because a careful program closes its standard output before it returns.
    output.descriptors[0] = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    output.descriptors[1] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
}

void output_add(const struct frame *frame)
{
    struct source *source = &output.sources[frame->process];
    if (frame->type == FRAME_ENDED && !source->has_printed)
        return;
    source->has_printed = true;
    size_t size = frame->type == FRAME_ENDED ? 0 : frame->size;
    struct chunk *chunk = reallocate(NULL, sizeof *chunk + size, 1);
    *chunk = (struct chunk){.type = frame->type, .process = frame->process, .size = size};
    if (size)
        memcpy(chunk->bytes, frame->payload, size);
    atomic_fetch_add(&source->queued, size);

    if (!output.started && !(output.started = control_start_thread("cap output", write_chunks, NULL))) {
        write_chunk(chunk);
        free(chunk);
        return;
    }
    pthread_mutex_lock(&output.lock);
    *output.end = chunk;
    output.end = &chunk->next;
    pthread_cond_broadcast(&output.changed);
    pthread_mutex_unlock(&output.lock);
}

bool output_holds_up(int process)
{
    return atomic_load(&output.sources[process].queued) >= OUTPUT_WINDOW - CREDIT_SIZE;
}

void output_finish(void)
{
    atomic_store(&output.finishing, true);
    pthread_mutex_lock(&output.lock);
    while (output.first && !is_writer)
        pthread_cond_wait(&output.changed, &output.lock);
    pthread_mutex_unlock(&output.lock);
}
