#include "monitor.h"

#include "base/os_thread.h"
#include "carrier_set.h"

#include <errno.h>
#include <sys/timerfd.h>

enum {
    FIRST_TICK_NS = 650000, // over twice STAND_IN_NS, so that busy carriers put it off in time
    TICK_NS = 350000,       // one look more finds the stalled carrier, a millisecond after it began
    STAND_IN_NS = 300000,   // carriers look this often, and one seen that long in one function is stalled
    // A carrier reads its own state without a fence, so it may queue a thread just after it was stalled.
    // The timer runs on long enough for that to be seen.
    LINGERING_TICKS = 2,
    MOST_SLOWING = 16,
};

static struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t last_look;
    atomic_bool is_stopped;
    atomic_bool is_looking;
    int timer;
    long slowing; // of all those times, or the monitors of many processes would take the CPU that they share
} monitor = {.is_stopped = true};

// 0 stops it.
static void set_timer(long first_tick)
{
    struct itimerspec ticks = {{0, TICK_NS * monitor.slowing}, {0, first_tick * monitor.slowing}};
    timerfd_settime(monitor.timer, 0, &ticks, NULL);
}

// A function that has turned out long may do so on many threads at once. They should not be found one tick at a time.
static void distrust(struct function *function)
{
    if (function && PEEK(function->cost) < STAND_IN_NS / 4)
        POKE(function->cost, LONG_NS);
}

static void inspect(struct carrier *carrier, uint64_t now)
{
    uint32_t progress = PEEK(carrier->progress);
    if (progress != carrier->progress_seen) {
        carrier->progress_seen = progress;
        carrier->seen_at = now;
    } else if (now >= carrier->seen_at + STAND_IN_NS * monitor.slowing) {
        carrier_mark_stalled(carrier);
        distrust(PEEK(carrier->function));
    }
    if (PEEK(carrier->state) == CARRIER_STALLED) {
        batch_flush_stalled(carrier);
        carrier_share(carrier);
    }
}

static bool links_are_unwatched(void)
{
    return layout.process_count > 1 && !carriers_have_listener();
}

static void look(uint64_t now)
{
    if (atomic_exchange(&monitor.is_looking, true))
        return;
    POKE(monitor.last_look, now);
    for (uint32_t i = 0, count = carriers_count(); i < count; i++)
        inspect(carrier_at(i), now);
    atomic_store(&monitor.is_looking, false);

    // A searcher that has lost its CPU still counts as searching, so this does not go through carriers_wake_if_needed.
    bool work_waits = shared_queue_has_work() && carriers_are_too_few();
    if (work_waits || (links_are_unwatched() && !links_were_polled()))
        carriers_wake_one();
}

void monitor_stand_in(uint64_t now)
{
    if (now >= PEEK(monitor.last_look) + STAND_IN_NS * monitor.slowing) {
        look(now);
        set_timer(FIRST_TICK_NS);
    }
}

static bool is_needed(void)
{
    return !carriers_are_at_rest() || links_are_unwatched();
}

static void *watch(void *unused)
{
    for (int calm = 0;;) {
        uint64_t ticks;
        if (read(monitor.timer, &ticks, sizeof ticks) < 0 && errno != EINTR)
            die(STATUS_FAILED, "the program has closed file descriptor %d, which is the runtime's", monitor.timer);
        look(clock_ns());
        calm = is_needed() ? 0 : calm + 1;
        if (calm > LINGERING_TICKS) {
            calm = 0;
            set_timer(0);
            atomic_store(&monitor.is_stopped, true);
            if (is_needed())
                monitor_wake();
        }
    }
    return unused;
}

void monitor_start(int processes_per_cpu)
{
    monitor.slowing = MIN(MAX(processes_per_cpu, 1), MOST_SLOWING);
    monitor.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (monitor.timer < 0 || !start_runtime_thread("cap monitor", watch, NULL))
        die(STATUS_FAILED, "cannot start the runtime: the system's limit on threads, files or memory is reached");
}

void monitor_wake(void)
{
    if (atomic_load(&monitor.is_stopped) && atomic_exchange(&monitor.is_stopped, false))
        set_timer(FIRST_TICK_NS);
}
