// A part whose steps all name this thread, or any of its array, runs in place: in a batch that counts as one function,
// with no envelope or message of its own. Any other goes out like the part of a farm, and comes back to be merged.

#include "range.h"

#include "dealer.h"
#include "reach.h"
#include "schedule/leaf.h"
#include "window.h"

enum { BATCH_NS = 50000 };         // long enough to hide the clock, and short enough for the thread's other work
enum { STEPS_IN_PLACE = 1000 };    // A part that takes more is in a loop, and must let the thread do its other work.
enum { LARGEST_PARAMETERS = 256 }; // of a leaf that runs in place, so that they fit a fixed buffer

struct range_run {
    struct run run;
    struct range_order order;
    struct tree tree;
    struct window window;
    struct envelope *part;        // used again for as long as parts run in place
    const struct step *step_here; // a leaf that is known to name this thread
    uint64_t done, batch, started_at;
    event_id last;
};

static struct range_run *as_range(struct run *run)
{
    return (struct range_run *)run;
}

static void merge_partials(void *context, void *left, const void *right)
{
    struct envelope *input = ((struct run *)context)->input;
    const struct branch *branch = input->step->branches;
    activity.function = branch->merge;
    if (branch->source.merge && !activity.failure)
        branch->source.merge(scope_of(input), NULL, left, (void *)right);
}

struct tree reduce_tree(struct run *run)
{
    const cap_rt_construct *construct = construct_of(run);
    return (struct tree){.is_ordered = construct->flags & cap_rt_ordered, .combine = merge_partials, .context = run};
}

static enum run_state start_range(struct run *run, struct reader *unused)
{
    (void)unused;
    struct range_run *range = as_range(run);
    range->order = *NOTE(struct range_order, run->input);
    range->tree = reduce_tree(run);
    range->batch = 1;
    range->started_at = clock_ns();
    range->last = run->input->cause;
    // Every other taker has a window of its own.
    const struct reach *reach = reach_of(run);
    window_open(&range->window, 0, reach->count / MAX(reach->in_arrays, 1));
    return RUN_CAN_SPLIT;
}

static enum run_state range_state(struct range_run *range)
{
    if (range->done < range->order.count && !range->run.has_failed)
        return window_has_room(&range->window) ? RUN_CAN_SPLIT : RUN_WAITS;
    return range->window.in_flight ? RUN_WAITS : RUN_DONE;
}

// Takes over the token of a part that is at its end, if any.
static void fold_part(struct range_run *range, struct envelope *part)
{
    void *token = part->token;
    part->token = NULL;
    if (UNLIKELY(!range->run.input->step->branches->source.merge || part->step->source.kind == cap_rt_step_drop)) {
        cap_delete(token);
        token = NULL;
    }
    tree_add(&range->tree, (struct tree_block){.first = range->order.first + part->place, .size = 1, .value = token});
}

static OUT_OF_LINE struct envelope *let_part_go(struct range_run *range)
{
    struct envelope *part = range->part;
    range->part = NULL;
    part->cause = range->last;
    window_part_left(&range->window, part);
    return part;
}

// Returns false if the leaf is elsewhere, or its path has failed the call.
static OUT_OF_LINE bool names_this_thread(struct range_run *range, struct envelope *part)
{
    const struct step *step = part->step;
    uint32_t node = range->run.station->node;
    struct address address = fixed_address(step, top_frame(part)->node);
    bool is_fixed = address.to != NO_NODE;
    activity.function = NULL;
    if (!is_fixed)
        address = walk_path(part, step->source.hops, step->source.hop_count);
    range->run.has_failed |= address.to == NO_NODE;
    bool is_here = address.to == node - (address.to_any ? (uint32_t)layout.nodes[node].index : 0);
    if (is_here && is_fixed)
        range->step_here = step;
    return is_here;
}

// Returns false if the part does not go on here.
static bool run_leaf_in_place(struct range_run *range, struct envelope *part)
{
    const struct step *step = part->step;
    const cap_rt_operation *operation = step->source.operation;
    _Alignas(16) unsigned char parameters[LARGEST_PARAMETERS];
    void *output = NULL;
    activity.function = step->leaf;
    part->holder = range->run.station->node;
    if (step->source.arguments)
        step->source.arguments(scope_of(part), part->token, parameters);
    if (UNLIKELY(activity.failure))
        return false;
    operation->leaf(range->run.station->variables, parameters, part->token, &output);
    if (UNLIKELY(activity.held)) {
        leaf_finish_later(let_part_go(range), output, !activity.failure);
        return false;
    }
    bool succeeded = leaf_take_output(part, output, !activity.failure);
    range->run.has_failed |= !succeeded;
    return succeeded;
}

static bool can_run_in_place(struct range_run *range, struct envelope *part)
{
    const struct step *step = part->step;
    return step == range->step_here || (step->leaf && step->source.operation->parameters_size <= LARGEST_PARAMETERS &&
                                        names_this_thread(range, part));
}

static bool must_stop(const struct range_run *range)
{
    call_id call = range->run.call;
    return may_be_troubled(call) && (call_has_failed(call) || is_abandoned(stamp_of(range->run.input)));
}

// Returns false if the part has yet to be sent on its way.
static bool run_in_place(struct range_run *range, struct envelope *part)
{
    for (int steps = 0; steps < STEPS_IN_PLACE; steps++) {
        const struct step *step = part->step;
        if (step->arrival == ARRIVAL_PART) {
            fold_part(range, part);
            return true;
        }
        if (can_run_in_place(range, part)) {
            if (!run_leaf_in_place(range, part))
                return true;
        } else if (step->source.kind == cap_rt_step_test) {
            part->step = step->source.test(scope_of(part), part->token) ? step->next : step->other;
        } else if (step->source.kind == cap_rt_step_act) {
            step->source.action(scope_of(part), part->token);
            part->step = step->next;
        } else {
            return range->run.has_failed;
        }
        if (UNLIKELY(activity.failure))
            return true;
        if (must_stop(range))
            break;
    }
    return false;
}

// Returns the part if it has yet to be sent on its way.
static struct envelope *start_part(struct range_run *range, bool may_run_in_place)
{
    struct envelope *input = range->run.input;
    const struct branch *branch = input->step->branches;
    if (UNLIKELY(!range->part))
        range->part = run_new_part(&range->run, branch->first, NULL);
    struct envelope *part = range->part;
    part->step = branch->first;
    part->holder = NO_NODE;
    part->place = (uint32_t)range->done++;
    uint64_t index =
        (uint64_t)range->order.first_index + (range->order.first + part->place) * (uint64_t)range->order.step;
    input->step->source.construct->set_index(scope_of(part), (long long)index);

    int again;
    activity.function = branch->split;
    bool has_part = call_split(&branch->source, scope_of(part), input->token, NULL, &part->token, &again);
    if (UNLIKELY(activity.failure))
        return NULL;
    if (!has_part)
        fold_part(range, part);
    return !has_part || (may_run_in_place && run_in_place(range, part)) ? NULL : let_part_go(range);
}

// Returns false if the call has failed.
static bool end_batch(struct range_run *range, uint64_t indices)
{
    activity.function = range->run.input->step->whole;
    if (UNLIKELY(observing))
        range->last = function_observe(
            (struct event){.role = ROLE_RANGE, .indices = indices, .any_thread = true, .cause = range->last});
    if (UNLIKELY(activity.failure && !activity.where))
        activity.where = describe_step(range->run.input, range->run.input->step->source.line);
    return function_end();
}

static HOT_LOOP enum run_state run_batch(struct run *run)
{
    struct range_run *range = as_range(run);
    if (range_state(range) != RUN_CAN_SPLIT)
        return range_state(range);
    // A thread's first leaf takes the usual way, which runs on_start; so do all, if globals need checking.
    const cap_rt_process *type = layout.nodes[run->station->node].type;
    bool may_run_in_place =
        (run->station->is_ready || !(type->on_start.run || type->on_stop.run || type->on_restart.run)) &&
        !atomic_load(&globals_have_changed) && vary(1, 2);
    uint64_t first = range->done, length = 1 + vary(range->batch - 1, 4), end = MIN(first + length, range->order.count);
    uint64_t began = range->batch > 1 || may_run_in_place ? clock_ns() : 0;
    struct envelope *leaving = NULL;
    function_begin(run->input->step->whole, run->input);
    do
        leaving = start_part(range, may_run_in_place);
    while (range->done < end && LIKELY(range->part && !activity.failure && !run->has_failed) && !must_stop(range));
    run->has_failed |= !end_batch(range, range->done - first);

    if (leaving) {
        leaving->cause = range->last;
        advance(leaving);
    } else if (began) {
        uint64_t elapsed = clock_ns() - began + 1, count = range->done - first;
        range->batch = MAX(MIN(2 * count, count * BATCH_NS / elapsed), 1);
    }
    return range_state(range);
}

static enum run_state take_ranges_part(struct run *run, struct envelope *part)
{
    struct range_run *range = as_range(run);
    window_part_returned(&range->window, part);
    if (!run->has_failed) {
        function_begin(run->input->step->branches->merge, run->input);
        fold_part(range, part);
        if (observing)
            range->last = function_observe((struct event){.cause = part->cause, .second_cause = range->last});
        run->has_failed |= !function_end();
    }
    envelope_free(part);
    return range_state(range);
}

// An ordered range is one block of the tree, so nothing is left to combine.
static void end_range(struct run *run)
{
    struct range_run *range = as_range(run);
    if (range->done == range->order.count && !range->window.in_flight && !run->has_failed)
        run->result = tree_collapse(&range->tree, NULL);
    note_of(run->input)->payload = PAYLOAD_RESULT;
    NOTE(struct range_order, run->input)->microseconds =
        (uint32_t)MIN((clock_ns() - range->started_at) / 1000, UINT32_MAX);
    run->input->cause = range->last;
    tree_close(&range->tree);
    window_close(&range->window);
    if (range->part)
        envelope_free(range->part);
}

const struct construct_kind range_kind = {
    .size = sizeof(struct range_run),
    .start = start_range,
    .split = run_batch,
    .take = take_ranges_part,
    .close = end_range,
};
