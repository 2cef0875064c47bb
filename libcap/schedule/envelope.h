// An envelope is a token with its continuation: the step that it is at, the scopes of the operations that it is inside,
// and the construct that will merge it. Whoever holds the envelope can carry on alone, in any process.
#pragma once

#include "map/layout.h"
#include "program/program.h"
#include "record/observe.h"
#include "tokens/token.h"

#include <string.h>

// Its low bits are a slot in the table of calls; the rest counts calls, so later calls have greater numbers.
typedef uint64_t call_id;

enum { MAX_ROUND = (1 << 13) - 1 };

// About a million nested operations.
enum { MAX_FRAME_BYTES = 64 << 20 };

// The first six carry a call forward, and are counted in case a process is lost. The rest can be made again.
enum envelope_kind {
    ENVELOPE_TOKEN,
    ENVELOPE_TOMBSTONE,  // what is left of a part of a failed call; it goes home so that the counts close
    ENVELOPE_RESUMED,    // a construct's input, whose token is the bytes of a checkpoint
    ENVELOPE_CREDIT,     // a part that has been merged, on its way back to a split that is `on` another thread
    ENVELOPE_COMMISSION, // has a thread do some of a construct's work, as a guest run. From here on they have a note.
    ENVELOPE_REPORT,     // a commission that is done
    ENVELOPE_NOTICE,     // to a run on its home
    ENVELOPE_LETTER,     // to the guest of that run on some thread
    ENVELOPE_ERRAND,     // to a thread of this process, from the executor
};

// One running operation. Its scope follows it.
struct frame {
    _Alignas(16) const struct step *resume; // where the operation below goes on, NULL in the lowest frame
    uint32_t node;                          // the high-level thread that the operation runs on
    uint32_t below; // the offset of the frame below; in the lowest, the bytes of those left behind
};

struct envelope {
    struct envelope *next; // in whichever queue holds it
    void *token;
    const struct step *step;
    call_id call;
    uint32_t to;         // the thread that it is going to; with `to_any`, the first of the array
    uint32_t holder;     // the last thread that held it, or NO_NODE
    uint32_t home;       // of its construct, or NO_NODE if it goes back to the caller
    uint32_t run;        // that construct's number on its home
    uint32_t place;      // among the parts of an `ordered` or `retry` construct
    uint32_t top;        // the offset of the innermost frame
    uint32_t size;       // of its block
    uint32_t float_mode; // the caller's
    uint8_t kind;
    bool to_any;
    uint16_t depth : 3;  // how many `retry` constructs it is inside
    uint16_t round : 13; // how often its call had recovered from a loss when it was sent out
    uint16_t peak_kib;   // the largest that its token has been since its split
    union {
        uint16_t lender; // with `to_any`, the process that it came from
        uint16_t losses; // in the copy that `retry` keeps
    };
    event_id cause;
    // A part starts with one frame: those below it stay with the construct's input.
    _Alignas(16) unsigned char frames[];
};

// What the token of an envelope with a note is. A source's part is PAYLOAD_SOURCE plus its number.
enum payload { PAYLOAD_STEP, PAYLOAD_RESULT, PAYLOAD_BYTES, PAYLOAD_SOURCE };

// It comes before the envelope's one frame, if that has any.
struct note {
    _Alignas(16) uint32_t payload;
    uint8_t topic;
    bool has_failed;                    // of a report
    bool must_arrive;                   // a letter that finds no guest goes to the home instead
    _Alignas(8) unsigned char body[40]; // for the construct's own structure
};

#define NOTE(type, envelope) ((type *)(void *)note_of(envelope)->body)

static inline bool has_note(const struct envelope *envelope)
{
    return envelope->kind >= ENVELOPE_COMMISSION;
}

static inline struct note *note_of(struct envelope *envelope)
{
    return (struct note *)envelope->frames;
}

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

static inline uint32_t envelope_size(size_t frame_bytes)
{
    return (uint32_t)round_up(sizeof(struct envelope) + frame_bytes, CACHE_LINE);
}

static inline struct envelope *envelope_new(size_t frame_bytes)
{
    uint32_t size = envelope_size(frame_bytes);
    struct envelope *envelope = block_allocate(size);
    *envelope = (struct envelope){.holder = NO_NODE, .home = NO_NODE, .size = size};
    return envelope;
}

// One of the same call and construct as `model`, from the same thread, with no token yet.
static inline struct envelope *envelope_like(const struct envelope *model, size_t frame_bytes)
{
    uint32_t size = envelope_size(frame_bytes);
    struct envelope *envelope = block_allocate(size);
    *envelope = (struct envelope){.step = model->step,
                                  .call = model->call,
                                  .holder = model->holder,
                                  .home = model->home,
                                  .run = model->run,
                                  .size = size,
                                  .float_mode = model->float_mode,
                                  .depth = model->depth,
                                  .round = model->round};
    return envelope;
}

// Gives `to`, which has room, the top frame of `from` as its only one.
static inline void copy_top_frame(struct envelope *to, struct envelope *from, uint32_t size)
{
    struct frame *frame = top_frame(to);
    const struct frame *model = top_frame(from);
    *frame = (struct frame){.node = model->node};
    for (uint32_t i = 1; i < size / sizeof *frame; i++) // Mostly one or two, which is no job for memcpy.
        memcpy(frame + i, model + i, sizeof *frame);
}

// The same with a note, and with the model's top frame if that is asked for.
static inline struct envelope *envelope_with_note(struct envelope *model, enum envelope_kind kind, int topic,
                                                  bool has_frame)
{
    uint32_t size = has_frame ? frame_size(model->step->owner) : 0;
    struct envelope *envelope = envelope_like(model, sizeof(struct note) + size);
    envelope->kind = (uint8_t)kind;
    memset(note_of(envelope), 0, sizeof(struct note));
    note_of(envelope)->topic = (uint8_t)topic;
    if (has_frame) {
        envelope->top = sizeof(struct note);
        copy_top_frame(envelope, model, size);
    }
    return envelope;
}

static inline void envelope_note_size(struct envelope *envelope, size_t bytes)
{
    if (UNLIKELY(bytes >> 10 > envelope->peak_kib))
        envelope->peak_kib = (uint16_t)MIN(bytes >> 10, UINT16_MAX);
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
