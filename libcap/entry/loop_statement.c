// The `parallel for` statement.

#include "base/sync.h"
#include "loop/loop.h"
#include "loop/sections.h"
#include "map/options.h"
#include "waiting.h"

// A loop that has lately taken less than this in all stays in the user process, since a message would cost more.
enum { WORTH_SENDING_NS = 200000 };

static cap_rt_watch watch_for(const cap_rt_loop_site *site)
{
    const cap_rt_loop *loop = site->loop;
    const struct operation *operation = loop->linked;
    return (cap_rt_watch){.origin = {NULL, loop->name, loop->file, loop->line, site->has_else},
                          .operation = operation ? operation->source : NULL};
}

static char *find_fault(const cap_rt_loop_site *site)
{
    if (site->fault)
        return format_text("%s", site->fault);
    if (site->range.step < 1)
        return format_text("the loop's step is %lld: it needs 1 or more", site->range.step);
    return site->retry < 0 ? format_text("retry(%lld) needs 0 or more", site->retry) : NULL;
}

static void run_as_plain_loop(const cap_rt_loop_site *site)
{
    char *fault = find_fault(site);
    if (fault)
        cap_rt_fail(site->loop->file, site->loop->line, "%s", fault);
    else if (site->range.count)
        site->loop->body(site->values, site->range.first, site->range.step, site->range.count);
    free(fault);
}

// Returns false if there is nothing to run.
static bool prepare(cap_rt_watch *watch, const cap_rt_loop_site *site, struct loop_work *work)
{
    if (!watch_enter(watch))
        return false;
    *work =
        (struct loop_work){.loop = site->loop, .values = site->values, .range = site->range, .retries = site->retry};
    char *fault = find_fault(site);
    if (!fault && site->range.count)
        fault = work_prepare(work);
    if (fault)
        watch_refuse(watch, fault);
    return !fault && site->range.count;
}

static bool is_saved(const struct loop_work *work)
{
    return options.checkpoint && work->step->owner->may_retry;
}

static void launch_as_call(cap_rt_watch *watch, struct loop_work *work)
{
    const struct operation *operation = work->step->owner;
    struct envelope *envelope = envelope_new(frame_size(operation));
    envelope_enter(envelope, operation, (struct frame){.node = program.loops.root}, NULL);
    struct call_identity *identity = is_saved(work) ? identity_begin(operation) : NULL;
    if (identity)
        work_identify(work, identity);
    watch_launch(watch, envelope, identity, work);
}

// Returns false if it needs to be a call.
static bool run_on_caller(cap_rt_watch *watch, const struct loop_work *work)
{
    uint32_t all;
    struct loop_threads threads = loop_threads_at_home(&all);
    float expected_ns = PEEK(work->step->iteration_ns) * (float)work->range.count;
    bool stays_here = threads.count == all || (threads.count && expected_ns > 0 && expected_ns < WORTH_SENDING_NS);
    if (!stays_here || observing || options.seeded || is_saved(work))
        return false;
    struct station station = {.node = threads.nodes[0]};
    activity.station = &station;
    activity.function = work->step->whole;
    activity.envelope = NULL;
    loop_run_whole(work, threads);
    if (UNLIKELY(activity.failure))
        watch->failure = (struct failure){cap_failed, activity.failure, activity.where};
    activity.station = NULL;
    activity.function = NULL;
    activity.failure = NULL;
    return true;
}

int cap_rt_run_loop(const cap_rt_loop_site *site)
{
    if (works_for_a_call()) {
        run_as_plain_loop(site);
        return 0;
    }
    cap_rt_watch watch = watch_for(site);
    struct loop_work work;
    if (prepare(&watch, site, &work) && !run_on_caller(&watch, &work))
        launch_as_call(&watch, &work);
    return watch_finish(&watch, NULL);
}

cap_rt_watch *cap_rt_begin_loop(const cap_rt_loop_site *site, double seconds)
{
    cap_rt_watch *watch = allocate_zeroed(1, sizeof *watch);
    *watch = watch_for(site);
    watch->work = allocate_zeroed(1, sizeof(struct loop_work));
    if (works_for_a_call())
        run_as_plain_loop(site);
    else if (watch_set_period(watch, seconds) && prepare(watch, site, watch->work))
        launch_as_call(watch, watch->work);
    return watch;
}
