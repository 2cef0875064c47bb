#include "batch.h"

#include "carrier.h"
#include "pool.h"
#include "schedule/surroundings.h"

#include <linux/membarrier.h>

static bool can_flush_stalled;

void batches_prepare(void)
{
    can_flush_stalled = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void batch_open(struct batch *batch)
{
    batch->is_open = can_flush_stalled;
}

void batch_close(struct batch *batch)
{
    batch->is_open = false;
    if (!batch_is_empty(batch))
        batch_flush(batch);
}

// Delivering may put a tombstone in the batch, when it finds a process lost. So its callers loop.
static OUT_OF_LINE void deliver_outgoing(struct batch *batch)
{
    uint32_t count = PEEK(batch->outgoing_count);
    POKE(batch->outgoing_count, 0);
    threads_deliver(batch->outgoing, count, layout.self);
}

void batch_send(struct batch *batch, struct envelope *envelope)
{
    INVARIANT(batch->is_open, "tokens are batched only during a turn");
    if (envelope->to == batch->thread->station.node && !envelope->to_any) {
        envelope->next = batch->thread->own;
        batch->thread->own = envelope;
        return;
    }
    while (PEEK(batch->outgoing_count))
        deliver_outgoing(batch);
    batch->address = address_as_word(envelope);
    batch->outgoing[0] = envelope;
    POKE(batch->outgoing_count, 1);
}

static void return_drawn(struct batch *batch)
{
    uint32_t count = PEEK(batch->drawn_count);
    POKE(batch->drawn_count, 0);
    pool_take_back(batch->drawn_from, batch->drawn, count);
}

OUT_OF_LINE void batch_flush(struct batch *batch)
{
    while (!batch_is_empty(batch)) {
        if (PEEK(batch->outgoing_count))
            deliver_outgoing(batch);
        else
            return_drawn(batch);
    }
}

// A carrier clears its function and then reads its state. So one that is still in a function after the barrier will
// find itself stalled, and wait for the lock in carrier_mark_running before it touches the batch again.
OUT_OF_LINE void batch_flush_stalled(struct carrier *carrier)
{
    struct batch *batch = &carrier->batch;
    if (batch_is_empty(batch))
        return;
    spin_lock(&batch->flush_lock);
    if (atomic_load(&carrier->state) == CARRIER_STALLED &&
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0 && atomic_load(&carrier->function))
        batch_flush(batch);
    spin_unlock(&batch->flush_lock);
    send_now();
}
