// Learns how long each function takes and whether it blocks, and acts on that before the function runs again.

#include "base/float_mode.h"
#include "carrier_set.h"
#include "schedule/surroundings.h"
#include "transport/transport.h"

#include <sys/resource.h>

enum {
    ALWAYS_TIMED_NS = 20000,   // Reading the clock twice costs about 60 ns, so shorter functions are sampled,
    TIMING_PERIOD = 128,       // one in about this many.
    FLUSH_NS = 4000,           // Messages wait for company behind functions shorter than this.
    SHORTEST_SLEEP_NS = 20000, // A function that has slept takes at least this long.
    WATCHING_PERIOD = 13, // Asking whether it slept takes two system calls. A prime does not keep step with a schedule.
};

static long times_slept(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

static OUT_OF_LINE void prepare_for_long(struct carrier *self, const struct function *function, uint32_t cost)
{
    if (cost >= LONG_NS || (cost >= SHORTEST_SLEEP_NS && PEEK(function->blocks))) {
        carrier_mark_stalled(self);
        carrier_share(self);
        if (shared_queue_has_work())
            carriers_wake_if_needed();
    }
    if (layout.process_count > 1)
        transport_flush();
    if (cost >= SHORTEST_SLEEP_NS && cost < LONG_NS && --self->until_watching == 0) {
        self->until_watching = WATCHING_PERIOD;
        self->sleeps_before = times_slept();
    }
    if (cost == 0 || cost >= ALWAYS_TIMED_NS)
        self->function_start = clock_ns();
}

static OUT_OF_LINE void take_sample(struct carrier *self)
{
    self->function_start = clock_ns();
    // An uneven period, lest it keep falling on the same function.
    POKE(self->progress, PEEK(self->progress) + (uint32_t)(self->function_start / 16 % 8));
}

// An idle CPU of this process shows in the counts of carriers. One elsewhere does not, so the limit is then that of
// messages.
bool pace_may_hold(uint32_t cost)
{
    if (LIKELY(!is_heavy(cost)))
        return true;
    return cost != 0 && cost < (layout.process_count > 1 ? FLUSH_NS : ALWAYS_TIMED_NS) && !carriers_have_taker();
}

static OUT_OF_LINE void begin_heavy(struct carrier *self, struct function *function, uint32_t cost)
{
    if (!pace_may_hold(cost) && !batch_is_empty(&self->batch))
        batch_flush(&self->batch);
    atomic_store_explicit(&self->function, function, memory_order_release);
    slice_left -= slice_charge(cost);
    if (PEEK(self->ready.count) && carriers_have_taker())
        carrier_share(self);
    if (cost == 0 || cost >= FLUSH_NS)
        prepare_for_long(self, function, cost);
}

// Under --cap-seed there is no carrier.
void pace_begin(struct function *function)
{
    struct carrier *self = this_carrier;
    if (UNLIKELY(!self))
        return;
    INVARIANT(!PEEK(self->function), "functions do not nest");
    uint32_t progress = carrier_make_progress(self), cost = PEEK(function->cost);
    if (UNLIKELY(is_heavy(cost))) {
        begin_heavy(self, function, cost);
    } else {
        atomic_store_explicit(&self->function, function, memory_order_release);
        slice_left -= slice_charge(cost);
    }
    if (UNLIKELY(progress % TIMING_PERIOD == 0))
        take_sample(self);
}

static void learn(struct carrier *self, struct function *function)
{
    uint64_t elapsed = clock_ns() - self->function_start, cost = PEEK(function->cost);
    self->function_start = 0;
    slice_left -= (int64_t)(elapsed - MIN(elapsed, cost));

    // It falls fast, because one interrupt can make a short function look a thousand times longer.
    elapsed = MIN(MAX(elapsed, 1), UINT32_MAX);
    uint64_t estimate = cost == 0 ? elapsed : MIN((cost + elapsed) / 2, 4 * elapsed);
    // Every CPU reads this word, so it is written only when the news is worth a cache miss to each.
    if (estimate > cost + cost / 4 + HEAVY_NS / 8 || estimate < cost - cost / 8 || cost == 0)
        POKE(function->cost, (uint32_t)estimate);

    if (self->sleeps_before >= 0) {
        POKE(function->blocks, times_slept() > self->sleeps_before);
        self->sleeps_before = -1;
    }
}

// Reading the whole mode takes as long as a short function, so only timed runs pay for it, which first runs are, and
// all runs of a function that has been caught changing it.
static void notice_float_mode(struct carrier *self, struct function *function)
{
    uint32_t mode = float_mode_get();
    if (mode != self->float_mode && !PEEK(function->sets_float_mode))
        POKE(function->sets_float_mode, true);
    self->float_mode = mode;
}

static OUT_OF_LINE void look_back(struct carrier *self, struct function *function)
{
    notice_float_mode(self, function);
    if (self->function_start)
        learn(self, function);
}

bool pace_has_time(void)
{
    return this_carrier && carrier_has_time();
}

void pace_adopt_float_mode(uint32_t mode)
{
    struct carrier *self = this_carrier;
    if (LIKELY(self && self->float_mode == mode && float_mode_rounds_as(mode)))
        return;
    float_mode_adopt(mode);
    if (self)
        self->float_mode = mode;
}

void pace_end(struct function *function)
{
    struct carrier *self = this_carrier;
    if (UNLIKELY(!self))
        return;
    if (UNLIKELY(self->function_start | PEEK(function->sets_float_mode)))
        look_back(self, function);
    POKE(self->function, NULL);
    atomic_signal_fence(memory_order_seq_cst); // See batch_flush_stalled.
    if (UNLIKELY(PEEK(self->state) == CARRIER_STALLED)) {
        carrier_mark_running(self);
        slice_left = 0;
    }
}
