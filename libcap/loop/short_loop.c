// A loop of a few microseconds. All that a helper needs lies on its desk, and its partial result comes back beside the
// word that says it is done, so the loop costs two transfers of a cache line.

#include "base/float_mode.h"
#include "base/sync.h"
#include "helpers.h"
#include "local.h"

enum {
    // For each thread. Up to the first, handing over counts, so the leader takes more. Up to the second, stealing
    // costs more than it could gain. Up to the third it still costs something, so a loop that was even is cut evenly.
    TINY_LOOP_NS = 2000,
    SHORT_LOOP_NS = 10000,
    MEDIUM_LOOP_NS = 250000,
    WORTH_A_HELPER_NS = 600, // of work for each thread
    HANDOVER_NS = 300,       // what a loop takes beside its iterations
    LARGEST_PARTIAL = 32,
    LEAD_UNIT = 256, // the leader takes so many 256ths of an equal share more, since it starts first
};

struct short_task {
    const cap_rt_loop *loop;
    long long first, step;
    uint64_t count;
    atomic_bool *stop;
    uint32_t float_mode;
    _Alignas(16) unsigned char values[TASK_BYTES - 48];
};

struct short_outcome {
    char *failure, *where;
    _Alignas(16) unsigned char partial[LARGEST_PARTIAL];
};

_Static_assert(sizeof(struct short_task) <= TASK_BYTES && sizeof(struct short_outcome) <= OUTCOME_BYTES,
               "they fit a desk");

// The leader is watching the outcome's line, so that is written last.
static void help_with_slice(void *on_desk, void *outcome)
{
    const struct short_task *task = on_desk;
    const cap_rt_loop *loop = task->loop;
    _Alignas(16) unsigned char values[sizeof task->values];
    struct short_outcome own = {0};
    memcpy(values, task->values, loop->values_size);
    float_mode_adopt(task->float_mode);
    activity.function = ((const struct operation *)loop->linked)->first->whole;
    activity.envelope = NULL;
    activity.stop = task->stop;
    partial_reset(loop, values, task->first, own.partial);
    loop->body(values, task->first, task->step, task->count);
    if (UNLIKELY(activity.failure)) {
        atomic_store(task->stop, true);
        own.failure = activity.failure;
        own.where = activity.where;
    }
    activity.function = NULL;
    activity.failure = NULL;
    activity.stop = NULL;
    memcpy(outcome, &own, sizeof own);
}

static void run_slice(const struct loop_work *work, uint64_t first, uint64_t count)
{
    if (count)
        work->loop->body(work->values, index_at(work, first), work->range.step, count);
}

static void run_with_helpers(const struct loop_work *work, struct loop_threads threads, uint32_t helpers, bool is_tiny)
{
    _Atomic int *lead = &program.steps[work->step->number].lead;
    // Loops over the same arrays are cut at the same places, where that can be, so the data stays in its caches.
    if (!is_tiny)
        POKE(*lead, 0);
    uint64_t count = work->range.count, equal = count / (helpers + 1);
    uint64_t each =
        MIN(MAX(equal - (uint64_t)((int64_t)equal * PEEK(*lead) / LEAD_UNIT / helpers), 1), count / helpers);
    uint64_t own = count - each * helpers;
    atomic_bool stop = false;
    uint32_t float_mode = float_mode_get();
    for (uint32_t i = 0; i < helpers; i++) {
        struct short_task *task = helper_desk(i);
        memcpy(task->values, work->values, work->loop->values_size);
        task->loop = work->loop;
        task->first = index_at(work, own + i * each);
        task->step = work->range.step;
        task->count = each;
        task->stop = &stop;
        task->float_mode = float_mode;
        helper_offer(i, help_with_slice, threads.nodes[i + 1], false);
    }
    activity.stop = &stop;
    run_slice(work, 0, own);
    if (UNLIKELY(activity.failure))
        atomic_store(&stop, true);

    int better_lead = PEEK(*lead) + (helper_is_done(helpers - 1) ? -1 : 1);
    for (uint32_t i = 0; i < helpers; i++) {
        struct short_outcome *outcome = helper_collect(i);
        if (LIKELY(outcome)) {
            partial_apply(work, outcome->partial);
            adopt_failure(outcome->failure, outcome->where);
        } else {
            better_lead = PEEK(*lead);
            run_slice(work, own + i * each, each);
        }
    }
    POKE(*lead, MAX(MIN(better_lead, LEAD_UNIT / 2), -LEAD_UNIT / 2));
    activity.stop = NULL;
    helpers_release();
}

static void run_by_stealing(const struct loop_work *work, struct stretch parts, struct loop_threads threads)
{
    bytes_token *partial = loop_run_stealing(work, parts, threads, NULL).partial;
    if (partial)
        partial_apply(work, partial->more.cap_data_);
    cap_delete(partial);
}

// The first few iterations show whether it is still as short as it was.
static void run_alone(const struct loop_work *work, struct loop_threads threads, uint64_t start)
{
    uint64_t count = work->range.count, first = (count + 7) / 8;
    run_slice(work, 0, first);
    if (first < count && threads.count > 1 && clock_ns() - start > SHORT_LOOP_NS)
        run_by_stealing(work, (struct stretch){first, count}, threads);
    else
        run_slice(work, first, count - first);
}

static bool fits_a_desk(const struct loop_work *work)
{
    return !work->is_ordered && work->partial_size <= LARGEST_PARTIAL && work->loop->values_alignment <= 16 &&
           work->loop->values_size <= sizeof((struct short_task *)0)->values;
}

void loop_run_whole(const struct loop_work *work, struct loop_threads threads)
{
    struct step *step = &program.steps[work->step->number];
    float expected_ns = PEEK(step->iteration_ns) * (float)work->range.count,
          each_ns = expected_ns / (float)threads.count;
    bool is_cut_once = each_ns < SHORT_LOOP_NS || (each_ns < MEDIUM_LOOP_NS && PEEK(step->even_runs) > 0);
    if (!(expected_ns > 0) || !is_cut_once || !fits_a_desk(work)) {
        run_by_stealing(work, (struct stretch){0, work->parts}, threads);
        return;
    }
    uint64_t wanted = MIN(MIN((uint64_t)(expected_ns / WORTH_A_HELPER_NS), threads.count), work->range.count);
    uint32_t helpers = wanted > 1 ? helpers_acquire((uint32_t)wanted - 1) : 0;
    uint64_t start = clock_ns();
    if (helpers)
        run_with_helpers(work, threads, helpers, each_ns < TINY_LOOP_NS);
    else
        run_alone(work, threads, start);
    uint64_t elapsed = clock_ns() - start + 1;
    if (helpers)
        elapsed = (MAX(elapsed, 2 * HANDOVER_NS) - HANDOVER_NS) * (helpers + 1);
    POKE(step->iteration_ns, (float)elapsed / (float)work->range.count);
    POKE(step->even_runs, (float)elapsed > 1.3F * expected_ns ? 0 : MAX(PEEK(step->even_runs) - 1, 0));
}
