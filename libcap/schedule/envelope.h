// An envelope is a token with its continuation: the step that it is at, the scopes of the operations that it is inside,
// and the construct that will merge it. Whoever holds the envelope can carry on alone, in any process.
#pragma once

#include "map/layout.h"
#include "program.h"
#include "record/observe.h"
#include "tokens/token.h"

#include <string.h>

// Its low bits are a slot in the table of calls; the rest counts calls, so later calls have greater numbers.
typedef uint64_t call_id;

// About a million nested operations.
enum { MAX_FRAME_BYTES = 64 << 20 };

enum envelope_kind {
    ENVELOPE_TOKEN,
    ENVELOPE_TOMBSTONE, // what is left of a part of a failed call; it goes home so that the counts close
    ENVELOPE_SWEEP,     // to a thread: drop the constructs of abandoned calls
};

// One running operation. Its scope follows it.
struct frame {
    _Alignas(16) const struct step *resume; // where the operation below goes on, NULL in the lowest frame
    uint32_t node;                          // the high-level thread that the operation runs on
    uint32_t below;                         // the offset of the frame below
};

struct envelope {
    struct envelope *next; // in whichever queue holds it
    void *token;
    const struct step *step;
    call_id call;
    uint32_t to;     // the thread that it is going to; with `to_any`, the first of the array
    uint32_t holder; // the last thread that held it, or NO_NODE
    uint32_t home;   // of its construct, or NO_NODE if it goes back to the caller
    uint32_t run;    // that construct's number on its home
    uint32_t place;  // among the parts of an `ordered` construct
    uint32_t top;    // the offset of the innermost frame
    uint32_t size;   // of its block
    uint8_t kind;
    bool to_any;
    uint16_t lender; // with `to_any`, the process that it came from
    event_id cause;
    // A part starts with one frame: those below it stay with the construct's input.
    _Alignas(16) unsigned char frames[];
};

static inline uint32_t frame_size(const struct operation *operation)
{
    return (uint32_t)(sizeof(struct frame) + round_up(operation->scope_size, _Alignof(struct frame)));
}

static inline struct frame *top_frame(struct envelope *envelope)
{
    return (struct frame *)(envelope->frames + envelope->top);
}

static inline void *scope_of(struct envelope *envelope)
{
    return top_frame(envelope) + 1;
}

static inline struct envelope *envelope_new(size_t frame_bytes)
{
    size_t size = round_up(sizeof(struct envelope) + frame_bytes, CACHE_LINE);
    struct envelope *envelope = block_allocate(size);
    *envelope = (struct envelope){.holder = NO_NODE, .home = NO_NODE, .size = (uint32_t)size};
    return envelope;
}

static inline void envelope_free(struct envelope *envelope)
{
    cap_delete(envelope->token);
    block_free(envelope, envelope->size);
}

// Makes room for that many bytes of frames. The envelope may move.
static inline struct envelope *envelope_reserve(struct envelope *envelope, size_t frame_bytes)
{
    if (LIKELY(sizeof *envelope + frame_bytes <= envelope->size))
        return envelope;
    struct envelope *larger = envelope_new(frame_bytes + frame_bytes / 2);
    uint32_t size = larger->size;
    memcpy(larger, envelope, envelope->size);
    larger->size = size;
    block_free(envelope, envelope->size);
    return larger;
}

// Starts `operation` in the top frame, for which there is room.
static inline void envelope_enter(struct envelope *envelope, const struct operation *operation, struct frame frame,
                                  const void *parameters)
{
    *top_frame(envelope) = frame;
    memset(scope_of(envelope), 0, operation->scope_size);
    if (parameters)
        memcpy(scope_of(envelope), parameters, operation->source->parameters_size);
    envelope->step = operation->first;
}
