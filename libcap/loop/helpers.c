#include "helpers.h"

#include "base/os_thread.h"
#include "executor/carrier_set.h"
#include "launch/launch.h"
#include "map/machine.h"

enum {
    SPIN_NS = 100000,   // With a CPU to itself, a thread watches this long, since loops come in runs,
    YIELD_NS = 1000000, // and then yields between looks until this.
    CROWDED_NS = 20000, // Otherwise it yields from the start, for this long.
    LOOKS_PER_CLOCK = 64,
};

// EMPTY to OFFERED, and back: by the leader. OFFERED to TAKEN: by the helper.
enum { DESK_EMPTY, DESK_OFFERED, DESK_TAKEN };

// The leader writes the first lines and the helper the last, so each crosses between CPUs once for a loop.
struct desk {
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t state;
    uint32_t thread;
    helper_task *run;
    unsigned char task[TASK_BYTES];

    _Alignas(2 * CACHE_LINE) _Atomic uint32_t tasks_done;
    _Alignas(16) unsigned char outcome[OUTCOME_BYTES];

    _Alignas(2 * CACHE_LINE) atomic_bool helper_sleeps, leader_sleeps;
    _Alignas(CACHE_LINE) uint32_t tasks_collected;
};

static struct {
    atomic_bool is_taken;
    struct desk **desks;
    uint32_t count;
    bool can_grow;
    _Alignas(CACHE_LINE) atomic_bool is_crowded;
} helpers = {.can_grow = true};

// Waits until the word is `wanted`. Whoever sets it looks at `sleeps` afterwards.
static void await_value(_Atomic uint32_t *word, uint32_t wanted, atomic_bool *sleeps, bool is_helper)
{
    bool is_crowded = PEEK(helpers.is_crowded);
    uint64_t start = 0, waited = 0;
    for (unsigned looks = 1; atomic_load_explicit(word, memory_order_acquire) != wanted; looks++) {
        bool yields = is_crowded || waited > SPIN_NS;
        if (yields)
            sched_yield();
        else
            cpu_relax();
        if (yields || looks % LOOKS_PER_CLOCK == 0) {
            start = start ? start : clock_ns();
            waited = clock_ns() - start;
        }
        if (waited < (is_crowded ? CROWDED_NS : YIELD_NS))
            continue;
        sigset_t blocked = asynchronous_signals();
        if (is_helper)
            pthread_sigmask(SIG_SETMASK, &blocked, NULL);
        atomic_store(sleeps, true);
        uint32_t value = atomic_load(word);
        if (value != wanted)
            syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
        atomic_store(sleeps, false);
        if (is_helper)
            carrier_admit_signals();
        start = waited = 0;
    }
}

static void *help(void *own_desk)
{
    struct desk *desk = own_desk;
    struct station station = {0};
    launch_enter_thread();
    carrier_admit_signals();
    for (uint32_t done = 0;;) {
        await_value(&desk->state, DESK_OFFERED, &desk->helper_sleeps, true);
        __builtin_prefetch(desk->task + CACHE_LINE);
        if (!atomic_compare_exchange_strong(&desk->state, &(uint32_t){DESK_OFFERED}, DESK_TAKEN))
            continue;
        station.node = desk->thread;
        activity.station = &station;
        desk->run(desk->task, desk->outcome);
        activity.station = NULL;
        atomic_store(&desk->tasks_done, ++done);
        if (atomic_load(&desk->leader_sleeps))
            wake_sleeper(&desk->tasks_done);
    }
    return NULL;
}

static OUT_OF_LINE void add_helpers(uint32_t wanted)
{
    helpers.desks = reallocate(helpers.desks, wanted, sizeof *helpers.desks);
    POKE(helpers.is_crowded, (int)wanted >= usable_cpus() || layout.process_count > 1);
    while (helpers.count < wanted && helpers.can_grow) {
        struct desk *desk = memset(allocate_aligned(_Alignof(struct desk), sizeof *desk), 0, sizeof *desk);
        helpers.can_grow = helpers.count < os_threads_that_fit() / 2 && start_runtime_thread("cap loop", help, desk);
        if (helpers.can_grow)
            helpers.desks[helpers.count++] = desk;
        else
            free(desk);
    }
}

uint32_t helpers_acquire(uint32_t wanted)
{
    if (!wanted || atomic_exchange_explicit(&helpers.is_taken, true, memory_order_acquire))
        return 0;
    if (UNLIKELY(helpers.count < wanted && helpers.can_grow))
        add_helpers(wanted);
    wanted = MIN(wanted, helpers.count);
    if (!wanted)
        helpers_release();
    return wanted;
}

void helpers_release(void)
{
    atomic_store_explicit(&helpers.is_taken, false, memory_order_release);
}

void *helper_desk(uint32_t helper)
{
    return helpers.desks[helper]->task;
}

// With no fence, a helper that is just falling asleep may miss this. The leader then takes the task back.
void helper_offer(uint32_t helper, helper_task *run, uint32_t thread, bool is_worth_a_fence)
{
    struct desk *desk = helpers.desks[helper];
    desk->thread = thread;
    desk->run = run;
    if (is_worth_a_fence)
        atomic_store(&desk->state, DESK_OFFERED);
    else
        atomic_store_explicit(&desk->state, DESK_OFFERED, memory_order_release);
    if (atomic_load(&desk->helper_sleeps))
        wake_sleeper(&desk->state);
}

bool helper_is_done(uint32_t helper)
{
    struct desk *desk = helpers.desks[helper];
    return atomic_load_explicit(&desk->tasks_done, memory_order_acquire) != desk->tasks_collected;
}

void *helper_collect(uint32_t helper)
{
    struct desk *desk = helpers.desks[helper];
    if (!helper_is_done(helper)) {
        if (atomic_compare_exchange_strong(&desk->state, &(uint32_t){DESK_OFFERED}, DESK_EMPTY))
            return NULL;
        await_value(&desk->tasks_done, desk->tasks_collected + 1, &desk->leader_sleeps, false);
    }
    desk->tasks_collected++;
    return desk->outcome;
}
