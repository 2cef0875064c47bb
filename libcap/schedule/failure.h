// What this process knows of calls in trouble. The interpreter looks before each function, past all queues.
//
// A call that has failed is *cancelled*: its parts go home as tombstones. When a process is lost with some of a call's
// envelopes, the counts can never close, so the rest are *abandoned*, and dropped wherever they are. That is all of
// them, or only those inside so many `retry` constructs, which then send their parts out again in a new round.
#pragma once

#include "envelope.h"

enum { CALL_SLOT_BITS = 14, MAX_CALLS = 1 << CALL_SLOT_BITS };

// A `retry` inside more than this many others leaves the work to them. It bounds a record that each link keeps.
enum { MAX_RETRY_DEPTH = 6, RETRY_DEPTHS };

struct stamp {
    call_id call;
    uint16_t round;
    uint8_t depth;
};

// The calls that use one slot, and their rounds, are ordered by their `attempt` numbers. All of these only rise.
struct call_trouble {
    _Atomic call_id cancelled;
    _Atomic uint64_t abandoned_before[RETRY_DEPTHS];
    _Atomic uint64_t resumed; // the attempt that `retry` constructs may start now
};

extern struct call_trouble call_troubles[MAX_CALLS];

// No later call has been in trouble.
extern NEARBY _Atomic call_id last_troubled_call;

static inline uint64_t attempt_of(call_id call, uint16_t round)
{
    return call / MAX_CALLS << 16 | round;
}

static inline struct stamp stamp_of(const struct envelope *envelope)
{
    return (struct stamp){envelope->call, envelope->round, envelope->depth};
}

// A call's number leaves 16 bits free for the first 17 billion calls.
static inline uint64_t stamp_as_word(const struct envelope *envelope)
{
    return envelope->call << 16 | (uint64_t)envelope->round << 3 | envelope->depth;
}

static inline struct stamp stamp_in_word(uint64_t word)
{
    return (struct stamp){word >> 16, (uint16_t)word >> 3, word & 7};
}

static inline bool may_be_troubled(call_id call)
{
    return UNLIKELY(call <= atomic_load(&last_troubled_call));
}

static inline bool is_abandoned(struct stamp stamp)
{
    return may_be_troubled(stamp.call) &&
           attempt_of(stamp.call, stamp.round) <
               atomic_load(&call_troubles[stamp.call % MAX_CALLS].abandoned_before[stamp.depth]);
}

static inline bool call_has_failed(call_id call)
{
    return may_be_troubled(call) && atomic_load(&call_troubles[call % MAX_CALLS].cancelled) >= call;
}

// The round of the parts that a `retry` construct of that call sends out now.
uint16_t resumed_round(call_id call);

void cancel_call(call_id call);

// Abandons the call's envelopes of earlier rounds at that depth and deeper.
void abandon_before(struct stamp stamp);
void resume_at(call_id call, uint16_t round);

// The last loss, which is what `retry` gives as the cause when it gives up. The text lasts.
extern _Atomic(const char *) latest_loss;

// Turns the envelope of a failed call into a tombstone and sends it home.
void bury(struct envelope *envelope);

// Fails the envelope's call, at the step that it has reached. `kind` is for cap_error_kind.
void fail_call_at(struct envelope *envelope, int kind, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

#define fail_at_step(envelope, ...) (fail_call_at(envelope, cap_failed, __VA_ARGS__), bury(envelope))

// What cap_error_where gives. The caller frees it.
char *describe_place(uint32_t thread, const struct function *function, const char *file, int line);
char *describe_step(struct envelope *envelope, int line);

// Whether the user process has changed an ordinary global that some step reads.
extern NEARBY atomic_bool globals_have_changed;

// If `step` reads such a one there, and `thread` is in another process, fails the call and returns true.
bool fail_if_global_differs(struct envelope *envelope, const struct step *step, int when, uint32_t thread);

static inline bool reads_changed_global(struct envelope *envelope, const struct step *step, int when, uint32_t thread)
{
    return UNLIKELY(atomic_load_explicit(&globals_have_changed, memory_order_relaxed)) &&
           fail_if_global_differs(envelope, step, when, thread);
}
