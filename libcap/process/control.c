#include "process/control.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, MIN_TICKS = 8, MAX_TICKS = 1 << 30 };

struct letter {
    frame_handler *handle;
    struct frame frame;
    char payload[];
};

static void deliver_letter(void *argument)
{
    struct letter *letter = argument;
    letter->handle(&letter->frame);
    free(letter);
}

void control_post(frame_handler *handle, const struct frame *frame)
{
    struct letter *letter = allocate_zeroed(1, sizeof *letter + frame->size);
    letter->handle = handle;
    letter->frame = (struct frame){frame->type, frame->process, letter->payload, frame->size};
    if (frame->size)
        memcpy(letter->payload, frame->payload, frame->size);
    control_call(deliver_letter, letter);
}

int tick_limit(double timeout)
{
    return (int)MIN(MAX(timeout, MIN_TICKS), MAX_TICKS);
}

void control_start_ticks(double timeout, uv_timer_cb tick)
{
    static uv_timer_t timer;
    uint64_t interval = (uint64_t)MIN(MAX(1000 * timeout / tick_limit(timeout), 1), 2000);
    uv_timer_init(&control_loop, &timer);
    uv_update_time(&control_loop);
    uv_timer_start(&timer, tick, interval, interval);
}

// Streams

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char bytes[READ_SIZE];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer)
{
    struct stream *stream = pipe->data;
    if (size > 0) {
        stream->on_bytes(stream, buffer->base, (size_t)size);
    } else if (size < 0) {
        stream->has_ended = true;
        uv_read_stop(pipe);
        if (stream->on_end)
            stream->on_end(stream);
    }
}

struct stream *stream_create(int descriptor, void *owner, void (*on_bytes)(struct stream *, const char *, size_t),
                             void (*on_end)(struct stream *))
{
    struct stream *stream = allocate_zeroed(1, sizeof *stream);
    *stream = (struct stream){.owner = owner, .on_bytes = on_bytes, .on_end = on_end};
    uv_pipe_init(&control_loop, &stream->pipe, 0);
    uv_pipe_open(&stream->pipe, descriptor);
    stream->pipe.data = stream;
    stream_hold(stream, !on_bytes);
    return stream;
}

void stream_hold(struct stream *stream, bool held)
{
    if (held)
        uv_read_stop((uv_stream_t *)&stream->pipe);
    else if (!stream->has_ended)
        uv_read_start((uv_stream_t *)&stream->pipe, lend_buffer, on_read);
}

void stream_drain(struct stream *stream)
{
    int descriptor, size;
    if (uv_fileno((uv_handle_t *)&stream->pipe, &descriptor) != 0 || ioctl(descriptor, FIONREAD, &size) != 0 ||
        size <= 0)
        return;
    char *bytes = reallocate(NULL, (size_t)size, 1);
    ssize_t got = read(descriptor, bytes, (size_t)size);
    if (got > 0)
        stream->on_bytes(stream, bytes, (size_t)got);
    free(bytes);
}

static void on_closed(uv_handle_t *pipe)
{
    free(pipe->data);
}

void stream_discard(struct stream *stream)
{
    stream->on_written = NULL;
    uv_close((uv_handle_t *)&stream->pipe, on_closed);
}

// A failed write needs no handling: the stream's end is about to be read.
static void on_written(uv_write_t *request, int status)
{
    struct stream *stream = request->handle->data;
    free(request);
    if (status == 0 && stream->on_written)
        stream->on_written(stream);
}

void stream_write(struct stream *stream, const void *bytes, size_t size)
{
    uv_write_t *request = reallocate(NULL, sizeof *request + size, 1);
    uv_buf_t copy = uv_buf_init(memcpy(request + 1, bytes, size), (unsigned)size);
    if (uv_write(request, (uv_stream_t *)&stream->pipe, &copy, 1, on_written) != 0)
        free(request);
}

void stream_send(struct stream *stream, const struct frame *frame)
{
    struct buffer bytes = {0};
    frame_encode(&bytes, frame);
    stream_write(stream, bytes.bytes, bytes.size);
    buffer_free(&bytes);
}
