#include "station.h"

#include "function.h"
#include "leaf.h"
#include "run.h"

_Atomic(atomic_bool *) restarted_threads;

void station_init(struct station *station, uint32_t node)
{
    const cap_rt_process *type = layout.nodes[node].type;
    size_t alignment = MAX(type->variables_alignment, CACHE_LINE);
    // calloc leaves large variables untouched until they are used. Threads last as long as the process.
    char *memory = allocate_zeroed(1, type->variables_size + 2 * alignment);
    *station = (struct station){.node = node, .variables = memory + (-(uintptr_t)memory & (alignment - 1))};
}

void station_forget(struct station *station)
{
    memset(station->variables, 0, layout.nodes[station->node].type->variables_size);
    station->is_ready = station->has_started = false;
}

void station_occupy(struct station *station)
{
    activity.station = station;
}

static bool run_hook(struct station *station, enum hook hook, struct envelope *envelope)
{
    const cap_rt_process *type = layout.nodes[station->node].type;
    struct function *function = hook_function(type, hook);
    if (!function)
        return true;
    function_begin(function, envelope);
    hook_of(type, hook)->run(station->variables);
    if (observing)
        envelope->cause = function_observe((struct event){.role = ROLE_HOOK, .cause = envelope->cause});
    return function_end();
}

static OUT_OF_LINE bool get_ready(struct station *station, struct envelope *envelope)
{
    const atomic_bool *restarted = atomic_load(&restarted_threads);
    station->has_started = station->has_started || run_hook(station, HOOK_START, envelope);
    station->is_ready = station->has_started && (!restarted || !atomic_load(&restarted[station->node]) ||
                                                 run_hook(station, HOOK_RESTART, envelope));
    return station->is_ready;
}

void station_stop(struct station *station)
{
    const cap_rt_process *type = layout.nodes[station->node].type;
    if (!station->is_ready || !type->on_stop.run)
        return;
    station->is_ready = false;
    struct activity interrupted = activity;
    activity = (struct activity){.station = station, .function = hook_function(type, HOOK_STOP)};
    type->on_stop.run(station->variables);
    struct activity ended = activity;
    activity = interrupted;
    if (ended.failure)
        die(STATUS_FAILED, "%s\n    on %s", ended.failure, ended.where);
}

// Whether the envelope would have the thread read a global that is only right in the user process.
static OUT_OF_LINE bool would_misread(struct station *station, struct envelope *envelope)
{
    const struct step *step = envelope->step;
    bool is_guest = envelope->kind == ENVELOPE_COMMISSION, is_apart = step->form == FORM_APART;
    if (is_guest && step->form == FORM_TEAM)
        return false;
    if (step->leaf && fail_if_global_differs(envelope, step->callee->first, cap_rt_read_at_work, station->node))
        return true;
    bool works = !is_apart || is_guest || step->source.construct->make_result, merges = !is_apart || !is_guest;
    return (works && fail_if_global_differs(envelope, step, cap_rt_read_at_work, station->node)) ||
           (merges && fail_if_global_differs(envelope, step, cap_rt_read_in_merge, station->node));
}

// The ranges of a `reduce` come to a thread only for its time.
static bool uses_thread(const struct envelope *envelope)
{
    return envelope->kind != ENVELOPE_COMMISSION || envelope->step->form != FORM_REDUCE;
}

static bool may_begin(struct station *station, struct envelope *envelope)
{
    if (UNLIKELY(call_has_failed(envelope->call)))
        return false;
    if (UNLIKELY(atomic_load_explicit(&globals_have_changed, memory_order_relaxed)) && would_misread(station, envelope))
        return false;
    return LIKELY(station->is_ready) || !uses_thread(envelope) || get_ready(station, envelope);
}

static OUT_OF_LINE void receive_other_kind(struct station *station, struct envelope *envelope)
{
    if (envelope->kind == ENVELOPE_CREDIT || envelope->kind == ENVELOPE_LETTER)
        guest_take(station, envelope);
    else if (envelope->kind != ENVELOPE_COMMISSION && envelope->kind != ENVELOPE_RESUMED)
        run_take(station, envelope);
    else if (may_begin(station, envelope))
        run_start(station, envelope);
    else
        bury(envelope);
}

void station_receive(struct station *station, struct envelope *envelope)
{
    station->sender = envelope->holder;
    envelope->holder = station->node;
    pace_adopt_float_mode(envelope->float_mode);
    // A credit says that a part was merged, which no loss can undo.
    if (may_be_troubled(envelope->call) && is_abandoned(stamp_of(envelope)) && envelope->kind != ENVELOPE_CREDIT)
        envelope_free(envelope);
    else if (UNLIKELY(envelope->kind != ENVELOPE_TOKEN))
        receive_other_kind(station, envelope);
    else if (envelope->step->arrival == ARRIVAL_PART)
        run_take(station, envelope);
    else if (!may_begin(station, envelope))
        bury(envelope);
    else if (envelope->step->arrival == ARRIVAL_LEAF)
        leaf_run(station, envelope);
    else if (envelope->step->arrival == ARRIVAL_MEMBER)
        guest_take(station, envelope);
    else
        run_start(station, envelope);
}
