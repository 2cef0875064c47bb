#include "carrier.h"

#include "carrier_set.h"
#include "launch/launch.h"
#include "monitor.h"
#include "transport/transport.h"

enum {
    SPIN_NS = 4000,         // an idle carrier spins this long,
    SEARCH_NS = 80000,      // then yields between looks until this, which is about what a sleep and a wake-up cost
    SLOW_YIELD_NS = 500000, // A yield this slow gave the CPU to a busy stranger,
    CROWDED_NS = 30000000,  // and for this long the carrier sleeps instead, since a sleeper gets the CPU back sooner.
    LETTER_NS = 20000,      // a member of a team waits this long for its neighbours before its thread goes idle
    TURNS_NS = 3000000,     // or this long, if processes take turns on the CPUs: time for dozens to have theirs
    LOOKS_PER_CLOCK = 8,    // Reading the clock costs several looks.
    YIELDS_PER_SLEEP = 8,   // A few yields may meet a passing stranger; this many in a row mean a shared CPU.
};

THREAD_LOCAL struct carrier *this_carrier;
THREAD_LOCAL int64_t slice_left;

static _Alignas(CACHE_LINE) struct ready_queue shared;
static _Alignas(CACHE_LINE) atomic_bool polled;

static void append(struct ready_queue *queue, struct thread *first, struct thread *last, uint32_t count)
{
    INVARIANT(PEEK(first->is_busy), "a thread is claimed before it is queued");
    last->next_ready = NULL;
    spin_lock(&queue->lock);
    *(queue->first ? &queue->last->next_ready : &queue->first) = first;
    queue->last = last;
    POKE(queue->count, PEEK(queue->count) + count);
    spin_unlock(&queue->lock);
}

// Of the first two threads, prefers one whose data is in this carrier's cache. None is passed over twice.
static struct thread *take_ready(struct ready_queue *queue, const struct carrier *taker)
{
    if (!PEEK(queue->count))
        return NULL;
    spin_lock(&queue->lock);
    struct thread *thread = queue->first;
    if (thread) {
        struct thread *second = thread->next_ready;
        if (second && thread->last_carrier != taker && second->last_carrier == taker) {
            thread->last_carrier = taker;
            thread->next_ready = second->next_ready;
            if (queue->last == second)
                queue->last = thread;
            thread = second;
        } else {
            queue->first = second;
        }
        POKE(queue->count, PEEK(queue->count) - 1);
    }
    spin_unlock(&queue->lock);
    return thread;
}

// A read-modify-write, so that of a thread that queues work and a carrier that goes to sleep, one sees the other.
bool shared_queue_has_work(void)
{
    return atomic_fetch_add(&shared.count, 0) > 0;
}

static OUT_OF_LINE void share(struct thread *first, struct thread *last, uint32_t count)
{
    append(&shared, first, last, count);
    if (shared_queue_has_work())
        carriers_wake_if_needed();
}

OUT_OF_LINE void carrier_share(struct carrier *carrier)
{
    struct ready_queue *queue = &carrier->ready;
    if (!PEEK(queue->count))
        return;
    spin_lock(&queue->lock);
    struct thread *first = queue->first, *last = queue->last;
    uint32_t count = PEEK(queue->count);
    queue->first = NULL;
    POKE(queue->count, 0);
    spin_unlock(&queue->lock);
    if (first)
        share(first, last, count);
}

void carrier_schedule(struct thread *thread)
{
    // Inside a function (cap_resume) or stalled, a carrier cannot say when it will next look at its own queue.
    struct carrier *self = this_carrier;
    if (LIKELY(self && !PEEK(self->function) && PEEK(self->state) == CARRIER_RUNNING))
        append(&self->ready, thread, thread, 1);
    else
        share(thread, thread, 1);
}

static bool poll_links(void)
{
    if (layout.process_count == 1)
        return false;
    if (!PEEK(polled))
        POKE(polled, true);
    return transport_poll();
}

bool links_were_polled(void)
{
    return atomic_exchange(&polled, false);
}

static struct thread *take_any(struct carrier *self)
{
    struct thread *thread = take_ready(&self->ready, self);
    return thread ? thread : take_ready(&shared, self);
}

// From a carrier that began a heavy function when there was nobody to share with.
static struct thread *steal(struct carrier *self)
{
    struct thread *thread = NULL;
    for (uint32_t i = 0, count = carriers_count(); i < count && !thread; i++) {
        struct carrier *other = carrier_at(i);
        if (other != self && PEEK(other->ready.count) && carrier_is_occupied(other))
            thread = take_ready(&other->ready, self);
    }
    return thread;
}

// A carrier that keeps yielding to another thread may be sharing a CPU with it while another CPU idles. The kernel
// looks for an idle one when it wakes a thread, so the carrier sleeps for once.
static void note_yield(struct carrier *self, uint64_t start, uint64_t end)
{
    if (end - start > SLOW_YIELD_NS)
        self->crowded_until = end + CROWDED_NS;
    else if (end - start < SPIN_NS)
        self->yields_taken = 0;
    else if (++self->yields_taken % YIELDS_PER_SLEEP == 0)
        self->crowded_until = end + 4 * SPIN_NS;
}

static struct thread *spin(struct carrier *self)
{
    uint64_t start = 0;
    for (unsigned looks = 1;; looks++) {
        carrier_make_progress(self);
        if (poll_links())
            start = 0;
        struct thread *thread = take_any(self);
        if (thread)
            return thread;
        if (looks % LOOKS_PER_CLOCK) {
            cpu_relax();
            continue;
        }
        uint64_t now = clock_ns();
        start = start ? start : now;
        if (now - start < SPIN_NS)
            continue;
        if (now - start > SEARCH_NS || now < self->crowded_until || carriers_are_crowded())
            return NULL;
        monitor_stand_in(now);
        sched_yield();
        note_yield(self, now, clock_ns());
    }
}

// With more processes than CPUs, the neighbour that is awaited may need this very one. Returns whether to look again.
static bool give_way(struct carrier *self, uint64_t *start)
{
    uint64_t now = clock_ns();
    *start = *start ? *start : now;
    if (now - *start > TURNS_NS || PEEK(shared.count))
        return false;
    carrier_make_progress(self);
    monitor_stand_in(now);
    sched_yield();
    return true;
}

OUT_OF_LINE bool carrier_wait_for_mail(struct thread *thread)
{
    struct carrier *self = this_carrier;
    uint64_t start = 0;
    for (unsigned looks = 1; !PEEK(self->ready.count); looks++) {
        if (thread_is_wanted(thread))
            return true;
        if (poll_links())
            continue;
        if (carriers_share_cpus()) {
            if (!give_way(self, &start))
                break;
            continue;
        }
        cpu_relax();
        if (looks % LOOKS_PER_CLOCK)
            continue;
        uint64_t now = clock_ns();
        start = start ? start : now;
        if (now - start > LETTER_NS || PEEK(shared.count) || !carriers_may_all_spin())
            break;
    }
    return false;
}

static struct thread *search(struct carrier *self)
{
    if (layout.process_count > 1)
        transport_flush();
    for (;;) {
        bool may_spin = carrier_begin_search(self);
        struct thread *thread = steal(self);
        if (may_spin) {
            thread = thread ? thread : spin(self);
            carrier_end_search(self);
            thread = thread ? thread : steal(self);
        }
        if (thread || (thread = take_any(self))) {
            // While this carrier was searching, nobody woke another.
            if (PEEK(shared.count))
                carriers_wake_if_needed();
            return thread;
        }
        carrier_sleep(self);
    }
}

static void end_slice(struct carrier *self)
{
    slice_left = SLICE_NS;
    carrier_make_progress(self);
    poll_links();
    monitor_stand_in(clock_ns());
    struct thread *waiting = take_ready(&shared, self);
    if (waiting)
        append(&self->ready, waiting, waiting, 1);
}

void *carrier_main(void *carrier)
{
    struct carrier *self = this_carrier = carrier;
    launch_enter_thread();
    carrier_admit_signals();
    slice_left = SLICE_NS;
    for (;;) {
        struct thread *thread = self->is_searching ? NULL : take_any(self);
        if (!thread)
            thread = search(self);
        thread->last_carrier = self;
        bool has_more = thread_work(thread);
        if (slice_left > 0)
            continue;

        end_slice(self);
        if (has_more) {
            thread->last_carrier = NULL; // It has had its turn, so it does not jump the queue.
            append(&self->ready, thread, thread, 1);
        }
        if (carriers_are_too_many()) {
            carrier_share(self);
            carrier_sleep(self);
        }
    }
    return NULL;
}
