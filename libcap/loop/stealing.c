#include "base/float_mode.h"
#include "base/sync.h"
#include "helpers.h"
#include "local.h"

// Iterations are taken in chunks of about this long: a thief cannot have what its victim has taken.
enum { CHUNK_NS = 40000, SMALLEST_CHUNK_NS = 3000 };

// A loop in which no thread did a tenth more than its share counts as even, for this many runs.
enum { EVEN_RUNS = 64 };

struct share {
    _Alignas(2 * CACHE_LINE) spinlock lock;
    _Atomic uint64_t next, end;

    // The rest is its thread's, until that is done.
    _Alignas(CACHE_LINE) struct tree tree;
    uint64_t parts_run, busy_ns;
    char *failure, *where;
    event_id event;
};

struct job {
    const struct loop_work *work;
    const struct envelope *call;
    struct share *shares;
    uint32_t count, float_mode;
    uint64_t first_chunk;
    event_id cause;
    _Alignas(CACHE_LINE) atomic_bool stop;
};

struct stealing_task {
    struct job *job;
    uint32_t share;
};

// Leaves at least half for thieves, unless that is too little to be worth stealing.
static struct stretch take_chunk(struct share *share, uint64_t most, uint64_t least)
{
    spin_lock(&share->lock);
    uint64_t first = PEEK(share->next), left = PEEK(share->end) - first;
    uint64_t count = MIN(MIN(MAX((left + 1) / 2, least), most), left);
    POKE(share->next, first + count);
    spin_unlock(&share->lock);
    return (struct stretch){first, first + count};
}

// Returns false if no other share has anything left.
static bool steal(struct job *job, uint32_t thief)
{
    for (uint32_t i = 1; i < job->count; i++) {
        struct share *victim = &job->shares[(thief + i) % job->count], *own = &job->shares[thief];
        if (PEEK(victim->next) >= PEEK(victim->end))
            continue;
        spin_lock(&victim->lock);
        uint64_t end = PEEK(victim->end), first = end - (end - PEEK(victim->next) + 1) / 2;
        POKE(victim->end, first);
        spin_unlock(&victim->lock);
        if (first == end)
            continue;
        spin_lock(&own->lock);
        POKE(own->next, first);
        POKE(own->end, end);
        spin_unlock(&own->lock);
        return true;
    }
    return false;
}

static bool must_stop(struct job *job)
{
    if (UNLIKELY(activity.failure))
        atomic_store(&job->stop, true);
    return PEEK(job->stop) || (job->call && (call_has_failed(job->call->call) || is_abandoned(stamp_of(job->call))));
}

static void run_iterations(const struct loop_work *work, const void *values, struct stretch parts)
{
    uint64_t first = iteration_at(work, parts.first);
    work->loop->body(values, index_at(work, first), work->range.step, iteration_at(work, parts.end) - first);
}

static void run_chunk(const struct loop_work *work, struct share *share, void *values, struct stretch chunk)
{
    if (!work->is_ordered)
        run_iterations(work, values, chunk);
    for (uint64_t part = chunk.first; work->is_ordered && part < chunk.end; part++) {
        bytes_token *partial = partial_new(work, values);
        run_iterations(work, values, (struct stretch){part, part + 1});
        tree_add(&share->tree, (struct tree_block){part, 1, partial, true});
    }
}

static void work_on_share(struct job *job, uint32_t number)
{
    const struct loop_work *work = job->work;
    struct share *share = &job->shares[number];
    size_t size = work->loop->values_size;
    void *values = memcpy(allocate_aligned(MAX(work->loop->values_alignment, CACHE_LINE), size), work->values, size);
    if (!work->is_ordered)
        tree_add(&share->tree, (struct tree_block){.value = partial_new(work, values), .is_writable = true});
    activity.stop = &job->stop;

    uint64_t most = job->first_chunk, least = 1, start = clock_ns(), now = start;
    while (!must_stop(job)) {
        struct stretch chunk = take_chunk(share, most, least);
        uint64_t count = chunk.end - chunk.first, began = now;
        if (!count && steal(job, number))
            continue;
        if (!count)
            break;
        run_chunk(work, share, values, chunk);
        now = clock_ns();
        double parts_per_ns = (double)count / (double)(now - began + 1);
        most = MAX(MIN(MAX(4 * count, most), (uint64_t)(parts_per_ns * CHUNK_NS)), 1);
        least = (uint64_t)(parts_per_ns * SMALLEST_CHUNK_NS);
        share->parts_run += count;
    }
    share->busy_ns = now - start;
    activity.stop = NULL;
    free(values);
}

static void help_with_share(void *task, void *outcome)
{
    (void)outcome;
    struct stealing_task order = *(struct stealing_task *)task;
    struct job *job = order.job;
    struct share *share = &job->shares[order.share];
    float_mode_adopt(job->float_mode);
    activity.function = job->work->step->whole;
    activity.envelope = job->call;
    activity.start = observing ? observe_begin(activity.station->node, activity.function) : 0;
    work_on_share(job, order.share);
    if (observing)
        share->event = function_observe((struct event){.role = ROLE_RANGE,
                                                       .any_thread = true,
                                                       .indices = share->parts_run * job->work->part_length,
                                                       .cause = job->cause});
    share->failure = activity.failure;
    share->where = activity.where;
    activity.function = NULL;
    activity.failure = NULL;
}

static void take_helpers_share(struct share *leader, struct share *share)
{
    adopt_failure(share->failure, share->where);
    for (uint32_t i = 0; i < share->tree.count; i++)
        tree_add(&leader->tree, share->tree.blocks[i]);
    share->tree.count = 0;
    tree_close(&share->tree);
    leader->parts_run += share->parts_run;
    leader->busy_ns += share->busy_ns;
    if (observing)
        leader->event = observe_join(activity.station->node, leader->event, share->event);
}

void adopt_failure(char *failure, char *where)
{
    if (failure && activity.failure) {
        free(failure);
        free(where);
    } else if (failure) {
        activity.failure = failure;
        activity.where = where;
    }
}

struct stolen_run loop_run_stealing(const struct loop_work *work, struct stretch parts, struct loop_threads threads,
                                    const struct envelope *call)
{
    uint64_t count = parts.end - parts.first;
    uint32_t helpers = helpers_acquire((uint32_t)MIN(threads.count, count) - 1);
    _Atomic float *cost = &program.steps[work->step->number].iteration_ns;
    // The first chunk stays small beside a share, in case these iterations are nothing like the last ones.
    uint64_t known_chunk = PEEK(*cost) > 0 ? (uint64_t)(CHUNK_NS / (PEEK(*cost) * (float)work->part_length)) : 1;
    struct job job = {.work = work,
                      .call = call,
                      .count = helpers + 1,
                      .float_mode = float_mode_get(),
                      .cause = call ? call->cause : 0};
    job.first_chunk = MAX(MIN(known_chunk, count / job.count / 8), 1);
    job.shares = allocate_aligned(_Alignof(struct share), job.count * sizeof *job.shares);
    for (uint64_t i = 0, first = parts.first; i < job.count; i++) {
        uint64_t end = first + count / job.count + (i < count % job.count);
        job.shares[i] = (struct share){.next = first, .end = end, .tree = partial_tree(work)};
        first = end;
    }
    for (uint32_t i = 0; i < helpers; i++) {
        *(struct stealing_task *)helper_desk(i) = (struct stealing_task){&job, i + 1};
        helper_offer(i, help_with_share, threads.nodes[i + 1], true);
    }

    struct share *leader = job.shares;
    work_on_share(&job, 0);
    if (observing)
        leader->event = function_observe((struct event){.role = ROLE_RANGE,
                                                        .any_thread = true,
                                                        .indices = leader->parts_run * work->part_length,
                                                        .cause = job.cause});
    uint64_t most_run = leader->parts_run;
    for (uint32_t i = 0; i < helpers; i++) {
        if (helper_collect(i)) {
            most_run = MAX(most_run, job.shares[i + 1].parts_run);
            take_helpers_share(leader, &job.shares[i + 1]);
        }
    }
    POKE(program.steps[work->step->number].even_runs,
         helpers && most_run < count / job.count / 10 * 11 ? EVEN_RUNS : 0);
    if (helpers)
        helpers_release();

    struct stolen_run run = {tree_collapse(&leader->tree, NULL), leader->event, leader->parts_run == count,
                             leader->busy_ns};
    if (run.is_whole && count == work->parts)
        POKE(*cost, (float)(leader->busy_ns + 1) / (float)work->range.count);
    tree_close(&leader->tree);
    free(job.shares);
    return run;
}
