// The usual executor: threads run on carriers, and a caller sleeps.

#include "carrier_set.h"
#include "kinds.h"
#include "pool.h"
#include "schedule/leaf.h"
#include "schedule/surroundings.h"
#include "shipping/shipping.h"
#include "ticks.h"

enum { SIGNAL_AWAITED = 1, SIGNAL_RAISED = 2 };

// A call this short is over before its caller could fall asleep and be woken.
enum { CALLER_SPIN_NS = 20000 };

static void start_carriers(void)
{
    threads_open();
    pools_create();
    carriers_start();
}

void parallel_send(struct envelope *envelope)
{
    struct carrier *self = this_carrier;
    bool may_batch = self && !PEEK(self->function);
    if (LIKELY(may_batch && batch_join(&self->batch, envelope)))
        return;
    int process = envelope->to_any ? layout.self : process_of(envelope->to);
    if (process != layout.self)
        ship_envelope(process, envelope);
    else if (LIKELY(may_batch && self->batch.is_open))
        batch_send(&self->batch, envelope);
    else
        threads_deliver(&envelope, 1, layout.self);
}

void accept_envelope(struct envelope *envelope, int from)
{
    if (envelope->to == NO_NODE)
        send_to_caller(envelope);
    else
        threads_deliver(&envelope, 1, from);
}

static bool sleep_until_raised(signal_word *word, uint64_t deadline)
{
    uint64_t spin_end = MIN(clock_ns() + CALLER_SPIN_NS, deadline);
    while (carriers_leave_a_cpu() && !PEEK(*word) && clock_ns() < spin_end)
        cpu_relax();
    atomic_compare_exchange_strong(word, &(uint32_t){0}, SIGNAL_AWAITED);
    // Only a wait with a limit returns after a signal, and ThreadSanitizer holds the handler back until then.
    struct timespec end = as_timespec(deadline);
    while (atomic_load(word) == SIGNAL_AWAITED) {
        if (deadline != NO_DEADLINE && clock_ns() >= deadline)
            return false;
        syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, SIGNAL_AWAITED, &end, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return true;
}

static void raise_and_wake(signal_word *word)
{
    if (atomic_exchange(word, SIGNAL_RAISED) == SIGNAL_AWAITED)
        wake_sleeper(word);
}

static uint64_t as_usual(uint64_t usual, uint64_t bound)
{
    (void)bound;
    return usual;
}

const struct executor parallel_executor = {
    .start = start_carriers,
    .send = parallel_send,
    .adopt_ticket = ticket_release,
    .resume_ticket = ticket_release,
    .visit = threads_visit,
    .request_tick = ticks_request,
    .stop_threads = threads_stop,
    .vary = as_usual,
    .forget_process = pools_forget_process,
    .follow_routes = pools_follow_routes,
    .await = sleep_until_raised,
    .raise = raise_and_wake,
};
