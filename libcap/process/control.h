// Frames, ticks and streams on the control loop.
#pragma once

#include "process/frame.h"
#include "transport/control_loop.h"

// From any thread: has the loop call `handle` with a copy of the frame.
void control_post(frame_handler *handle, const struct frame *frame);

// Silence is counted in ticks rather than read from the clock, so the time for which a whole job is suspended does
// not count. The time-out is `tick_limit` ticks.
int tick_limit(double timeout);
void control_start_ticks(double timeout, uv_timer_cb tick);

// One end of a pipe or socket pair.
struct stream {
    uv_pipe_t pipe;
    void *owner;
    void (*on_bytes)(struct stream *stream, const char *bytes, size_t size);
    void (*on_end)(struct stream *stream);
    void (*on_written)(struct stream *stream); // after each write
    bool has_ended;
};

// Takes over the descriptor. `on_bytes` is NULL if it is only written, and `on_end` may be too.
struct stream *stream_create(int descriptor, void *owner, void (*on_bytes)(struct stream *, const char *, size_t),
                             void (*on_end)(struct stream *));

// Closes and frees it. No callback runs afterwards.
void stream_discard(struct stream *stream);
void stream_hold(struct stream *stream, bool held);

// Delivers what has arrived so far, held or not.
void stream_drain(struct stream *stream);

// These never block.
void stream_write(struct stream *stream, const void *bytes, size_t size);
void stream_send(struct stream *stream, const struct frame *frame);
