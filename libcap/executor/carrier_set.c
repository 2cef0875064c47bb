#include "carrier_set.h"

#include "base/os_thread.h"
#include "map/machine.h"
#include "monitor.h"
#include "transport/transport.h"

#include <stdlib.h>

static struct {
    _Alignas(CACHE_LINE) atomic_int searching;
    atomic_int running; // those searching too
    atomic_int awake;   // those stalled too

    _Alignas(CACHE_LINE) int cpus;
    int own_cpus; // its share of them among the host's processes, perhaps 0
    int most_searching;
    uint32_t capacity;
    _Atomic uint32_t size;
    struct carrier **carriers;
    sigset_t programs_mask;

    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    struct carrier *sleepers;
    _Atomic(struct carrier *) listener;
} set = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const char *host_of(const struct process *process)
{
    return process->host ? process->host : "localhost";
}

void carriers_start(void)
{
    sigset_t asynchronous = asynchronous_signals();
    pthread_sigmask(SIG_SETMASK, NULL, &set.programs_mask);
    sigandset(&set.programs_mask, &set.programs_mask, &asynchronous);

    // Unless the map has pinned them apart, the processes of one host share its CPUs.
    const struct process *self = &layout.processes[layout.self];
    int neighbours = 1;
    for (const struct process *other = layout.processes; other < layout.processes + layout.process_count; other++)
        neighbours += other != self && !self->cpus && strcmp(host_of(other), host_of(self)) == 0;
    set.cpus = usable_cpus();
    set.own_cpus = set.cpus / neighbours;
    set.most_searching = MAX(1, set.own_cpus);
    set.capacity = (uint32_t)MIN(layout.node_count + 1, MAX(os_threads_that_fit(), 2));
    set.carriers = allocate_zeroed(set.capacity, sizeof *set.carriers);
    monitor_start(neighbours / set.cpus);
    if (layout.process_count > 1)
        carriers_wake_one();
}

uint32_t carriers_count(void)
{
    return atomic_load_explicit(&set.size, memory_order_acquire);
}

struct carrier *carrier_at(uint32_t index)
{
    return set.carriers[index];
}

bool carriers_have_taker(void)
{
    return PEEK(set.searching) > 0 || carriers_are_too_few();
}

bool carriers_are_too_few(void)
{
    return atomic_load(&set.running) < set.cpus;
}

bool carriers_leave_a_cpu(void)
{
    return PEEK(set.awake) < set.cpus;
}

bool carriers_are_too_many(void)
{
    return PEEK(set.running) - PEEK(set.searching) > set.cpus;
}

bool carriers_are_crowded(void)
{
    return PEEK(set.awake) > set.cpus;
}

bool carriers_share_cpus(void)
{
    return set.own_cpus == 0;
}

bool carriers_may_all_spin(void)
{
    return PEEK(set.awake) <= set.own_cpus;
}

bool carriers_are_at_rest(void)
{
    return atomic_load(&set.running) <= 0;
}

bool carriers_have_listener(void)
{
    return atomic_load(&set.listener);
}

// Under the lock, for a carrier that is about to wake.
static void count_in(struct carrier *carrier)
{
    INVARIANT(PEEK(carrier->state) == CARRIER_ASLEEP, "only a sleeping carrier is woken");
    carrier->is_searching = true;
    atomic_fetch_add(&set.searching, 1);
    atomic_fetch_add(&set.running, 1);
    atomic_fetch_add(&set.awake, 1);
    POKE(carrier->progress, PEEK(carrier->progress) + 1);
    atomic_store(&carrier->state, CARRIER_RUNNING);
    atomic_store(&carrier->is_woken, true);
}

static void count_out(struct carrier *carrier)
{
    if (atomic_exchange(&carrier->state, CARRIER_ASLEEP) == CARRIER_RUNNING)
        atomic_fetch_sub(&set.running, 1);
    atomic_fetch_sub(&set.awake, 1);
    atomic_store(&carrier->is_woken, false);
}

static void add_carrier(void)
{
    struct carrier *carrier = allocate_aligned(_Alignof(struct carrier), sizeof *carrier);
    *carrier = (struct carrier){.until_watching = 1, .float_mode = UINT64_MAX, .sleeps_before = -1};
    count_in(carrier);
    uint32_t size = PEEK(set.size);
    if (start_runtime_thread("cap carrier", carrier_main, carrier)) {
        set.carriers[size] = carrier;
        atomic_store(&set.size, size + 1);
        return;
    }
    // The system allows no more threads. Functions will wait for each other, but they all run in the end.
    set.capacity = size;
    carrier_end_search(carrier);
    count_out(carrier);
    free(carrier);
}

// One more than the threads, to listen to the links while every thread is in a function.
static bool may_add_carrier(void)
{
    return PEEK(set.size) < MIN(set.capacity, threads_count() + (layout.process_count > 1));
}

static void wake_one_and_unlock(void)
{
    struct carrier *sleeper = set.sleepers, *listener = PEEK(set.listener);
    bool interrupts = !sleeper && listener && !PEEK(listener->is_woken);
    if (sleeper) {
        set.sleepers = sleeper->next_sleeper;
        count_in(sleeper);
    } else if (interrupts) {
        count_in(listener);
    } else if (may_add_carrier()) {
        add_carrier();
    }
    pthread_mutex_unlock(&set.lock);

    if (sleeper)
        wake_sleeper(&sleeper->is_woken);
    else if (interrupts)
        transport_interrupt();
    else if (carriers_count() == 0)
        die(STATUS_FAILED, "cannot start a thread: the system's limit on threads or memory is reached");
    monitor_wake();
}

void carriers_wake_one(void)
{
    pthread_mutex_lock(&set.lock);
    wake_one_and_unlock();
}

static bool needs_another(void)
{
    return atomic_load(&set.searching) == 0 && carriers_are_too_few();
}

void carriers_wake_if_needed(void)
{
    if (!needs_another())
        return;
    pthread_mutex_lock(&set.lock);
    if (needs_another())
        wake_one_and_unlock();
    else
        pthread_mutex_unlock(&set.lock);
}

bool carrier_begin_search(struct carrier *self)
{
    if (!self->is_searching && PEEK(set.searching) < set.most_searching) {
        self->is_searching = true;
        atomic_fetch_add(&set.searching, 1);
    }
    return self->is_searching;
}

void carrier_end_search(struct carrier *self)
{
    INVARIANT(self->is_searching, "a search ends once");
    self->is_searching = false;
    atomic_fetch_sub(&set.searching, 1);
}

// A carrier that is searching, or running short functions, polls the links often enough.
static bool needs_listener(void)
{
    if (layout.process_count == 1 || PEEK(set.listener))
        return false;
    for (uint32_t i = 0; i < PEEK(set.size) && PEEK(set.running) > 0; i++)
        if (PEEK(set.carriers[i]->state) == CARRIER_RUNNING && !carrier_is_occupied(set.carriers[i]))
            return false;
    return true;
}

static void listen_to_links(struct carrier *self)
{
    transport_wait();
    pthread_mutex_lock(&set.lock);
    if (!PEEK(self->is_woken))
        count_in(self);
    atomic_store(&set.listener, NULL);
    pthread_mutex_unlock(&set.lock);
    monitor_wake();
}

void carrier_admit_signals(void)
{
    pthread_sigmask(SIG_SETMASK, &set.programs_mask, NULL);
}

// A sleeper takes no signal, so the program may still block one between calls, and wait for it.
void carrier_sleep(struct carrier *self)
{
    INVARIANT(!self->is_searching && !PEEK(self->ready.count), "a carrier leaves no work behind when it sleeps");
    sigset_t blocked = asynchronous_signals();
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    pthread_mutex_lock(&set.lock);
    count_out(self);
    bool listens = needs_listener();
    if (listens) {
        atomic_store(&set.listener, self);
    } else {
        self->next_sleeper = set.sleepers;
        set.sleepers = self;
    }
    pthread_mutex_unlock(&set.lock);

    // Whoever queued work a moment ago may have counted on this carrier.
    if (shared_queue_has_work())
        carriers_wake_if_needed();
    if (listens)
        listen_to_links(self);
    else
        sleep_while(&self->is_woken, false);
    carrier_admit_signals();
}

void carrier_mark_stalled(struct carrier *carrier)
{
    uint32_t running = CARRIER_RUNNING;
    if (atomic_compare_exchange_strong(&carrier->state, &running, CARRIER_STALLED))
        atomic_fetch_sub(&set.running, 1);
}

void carrier_mark_running(struct carrier *self)
{
    INVARIANT(PEEK(self->state) == CARRIER_STALLED, "only a stalled carrier goes back to running");
    spin_lock(&self->batch.flush_lock);
    atomic_store(&self->state, CARRIER_RUNNING);
    spin_unlock(&self->batch.flush_lock);
    atomic_fetch_add(&set.running, 1);
    monitor_wake();
}
