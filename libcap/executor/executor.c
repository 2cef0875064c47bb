#include "executor.h"

#include "carrier_set.h"
#include "map/options.h"
#include "pool.h"
#include "schedule/leaf.h"
#include "schedule/surroundings.h"
#include "seeded.h"
#include "thread.h"
#include "transport/transport.h"
#include "wire/messages.h"

enum { SIGNAL_AWAITED = 1, SIGNAL_RAISED = 2 };

// A call this short is over before its caller could fall asleep and be woken.
enum { CALLER_SPIN_NS = 20000 };

void executor_start(void)
{
    if (options.seeded) {
        seeded_start();
        return;
    }
    uint32_t thread_count = threads_create();
    pools_create();
    carriers_start(thread_count);
}

void send_to_thread(struct envelope *envelope)
{
    struct carrier *self = this_carrier;
    if (UNLIKELY(options.seeded))
        seeded_post(envelope);
    else if (!envelope->to_any && !threads[envelope->to])
        message_envelope(layout.nodes[envelope->to].process, envelope);
    else if (LIKELY(self && !PEEK(self->function) && self->batch.is_open))
        batch_send(&self->batch, envelope);
    else
        threads_deliver(&envelope, 1, layout.self);
}

void executor_accept(struct envelope *envelope, int from)
{
    if (envelope->to == NO_NODE)
        send_to_caller(envelope);
    else
        threads_deliver(&envelope, 1, from);
}

void adopt_ticket(cap_ticket *ticket)
{
    if (options.seeded)
        seeded_adopt(ticket);
    else
        ticket_release(ticket);
}

void send_now(void)
{
    if (layout.process_count > 1)
        transport_flush();
}

void executor_sweep(void (*then)(void *), void *context)
{
    threads_sweep(then, context);
}

void executor_await(signal_word *word)
{
    if (options.seeded) {
        seeded_run_until(word);
        return;
    }
    for (uint64_t end = clock_ns() + CALLER_SPIN_NS; carriers_leave_a_cpu() && !PEEK(*word) && clock_ns() < end;)
        cpu_relax();
    uint32_t untouched = 0;
    if (atomic_compare_exchange_strong(word, &untouched, SIGNAL_AWAITED))
        sleep_while(word, SIGNAL_AWAITED);
}

void executor_raise(signal_word *word)
{
    if (atomic_exchange(word, SIGNAL_RAISED) == SIGNAL_AWAITED)
        wake_sleeper(word);
    if (options.seeded)
        seeded_notify();
}
