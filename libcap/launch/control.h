// Frames, ticks and streams on the control loop.
#pragma once

#include "launch/frame.h"
#include "transport/control_loop.h"

// From any thread: has the loop call `handle` with a copy of the frame.
void control_post(frame_handler *handle, const struct frame *frame);

// Has the loop call `handle` with the FRAME_LINK_BROKEN that `self` has to send about its link to `other`.
void control_post_broken_link(frame_handler *handle, int self, int other, const char *cause);

// Silence is counted in ticks rather than read from the clock, so the time for which a whole job is suspended does
// not count. The time-out is `tick_limit` ticks.
int tick_limit(double timeout);
void control_start_ticks(double timeout, uv_timer_cb tick);

// One end of a pipe or socket pair.
struct stream {
    uv_pipe_t pipe;
    bool open;
    void *owner;
    void (*on_bytes)(struct stream *stream, const char *bytes, size_t size); // NULL if it is only written
    void (*on_end)(struct stream *stream);                                   // optional
};

// The callbacks and the owner are set beforehand. Takes over the descriptor.
void stream_open(struct stream *stream, int descriptor);
void stream_hold(struct stream *stream, bool held);

// Delivers what has arrived so far, held or not.
void stream_drain(struct stream *stream);
void stream_close(struct stream *stream);

// These never block, and do nothing on a closed stream.
void stream_write(struct stream *stream, const void *bytes, size_t size);
void stream_send(struct stream *stream, const struct frame *frame);
