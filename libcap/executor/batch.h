// What a carrier keeps to itself during a thread's turn: tokens on their way out, and tokens drawn from a pool.
//
// Moving them in batches saves an atomic operation and a cache miss on each. They are held only across short functions,
// and across heavy ones only while no CPU is idle (pace.c). If such a function turns out long, the monitor flushes the
// batch. The carrier uses no fence against that: the monitor pays for both, with membarrier(2).
#pragma once

#include "base/sync.h"
#include "schedule/envelope.h"

// An eighth of a usual window, so that several carriers can each hold a batch, with more on the way.
enum { BATCH_SIZE = 32 };

struct carrier;
struct thread;

struct batch {
    bool is_open;
    struct thread *thread; // whose turn it is
    _Atomic uint32_t outgoing_count, drawn_count;
    spinlock flush_lock;
    uint64_t address; // of what is outgoing
    struct pool *drawn_from;
    struct envelope *outgoing[BATCH_SIZE]; // all to one address, the oldest first
    struct envelope *drawn[BATCH_SIZE];    // the next to run is the last
};

// Quick while the process has one thread. Where the kernel refuses, batches never open.
void batches_prepare(void);

// These bracket a turn.
void batch_open(struct batch *batch);
void batch_close(struct batch *batch);

// Takes an envelope for a thread or a pool of this process, which batch_join has refused.
void batch_send(struct batch *batch, struct envelope *envelope);

// Delivers what is outgoing, and gives back what was drawn.
void batch_flush(struct batch *batch);

// The same from outside, if the carrier is stalled and in a function.
void batch_flush_stalled(struct carrier *carrier);

static inline bool batch_is_empty(const struct batch *batch)
{
    return !(PEEK(batch->outgoing_count) | PEEK(batch->drawn_count));
}

static inline uint64_t address_as_word(const struct envelope *envelope)
{
    return (uint64_t)envelope->to << 1 | envelope->to_any;
}

// Most envelopes go where the one before went, and need no routing. Returns false if this one does not, or is too many.
static inline bool batch_join(struct batch *batch, struct envelope *envelope)
{
    uint32_t count = PEEK(batch->outgoing_count);
    if (count == 0 || count == BATCH_SIZE || batch->address != address_as_word(envelope))
        return false;
    batch->outgoing[count] = envelope;
    POKE(batch->outgoing_count, count + 1);
    return true;
}

static inline struct envelope *batch_next_drawn(struct batch *batch)
{
    uint32_t count = PEEK(batch->drawn_count);
    if (count == 0)
        return NULL;
    POKE(batch->drawn_count, count - 1);
    if (count > 1)
        __builtin_prefetch(batch->drawn[count - 2]->token, 1);
    return batch->drawn[count - 1];
}
