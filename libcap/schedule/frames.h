// An envelope's frames as bytes, from the top down: each one's thread and scope, and the step at which the one below it
// resumes. The envelope's `step` and `top` are written before them.
#pragma once

#include "envelope.h"
#include "wire/codec.h"

static inline uint32_t lowest_frame_offset(const struct envelope *envelope)
{
    return has_note(envelope) ? sizeof(struct note) : 0;
}

static inline void put_frames(struct writer *out, struct envelope *envelope,
                              void (*put_node)(struct writer *, uint32_t))
{
    const struct operation *operation = envelope->step->owner;
    for (const struct frame *frame = top_frame(envelope);;) {
        put_node(out, frame->node);
        put_bytes(out, frame + 1, operation->scope_size);
        put_number(out, frame->resume ? frame->resume->number : frame->below);
        if (!frame->resume)
            return;
        operation = frame->resume->owner;
        frame = (const struct frame *)(envelope->frames + frame->below);
    }
}

static inline void get_frames(struct reader *in, struct envelope *envelope, uint32_t (*get_node)(struct reader *))
{
    const struct operation *operation = envelope->step->owner;
    uint32_t lowest = lowest_frame_offset(envelope);
    for (uint32_t offset = envelope->top; !in->is_bad;) {
        struct frame *frame = (struct frame *)(envelope->frames + offset);
        *frame = (struct frame){.node = get_node(in)};
        if (frame->node >= layout.node_count)
            reject(in);
        get_bytes(in, frame + 1, operation->scope_size);
        if (offset == lowest) {
            frame->below = get_below(in, MAX_FRAME_BYTES + 1);
            return;
        }
        frame->resume = &program.steps[get_below(in, program.step_count)];
        operation = frame->resume->owner;
        if (frame_size(operation) + lowest > offset)
            reject(in);
        frame->below = offset -= frame_size(operation);
    }
}
