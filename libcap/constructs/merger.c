#include "merger.h"

static void merge(struct merger *merger, struct run *run, struct envelope *part)
{
    const struct branch *branch = part->step->branches;
    if (UNLIKELY(part->step->source.kind == cap_rt_step_drop)) {
        if (observing)
            merger->last_merge = observe_join(run->station->node, merger->last_merge, part->cause);
        return;
    }
    size_t bytes = UNLIKELY(observing) ? token_measure(part->token).bytes : 0;
    function_begin(branch->merge, part);
    if (branch->source.merge)
        branch->source.merge(scope_of(part), run->input->token, run->result, part->token);
    if (UNLIKELY(observing))
        run->input->cause = part->cause = merger->last_merge =
            function_observe((struct event){.flow_control = construct_of(run)->window,
                                            .bytes = bytes,
                                            .cause = part->cause,
                                            .second_cause = merger->last_merge});
    run->has_failed |= !function_end();
}

OUT_OF_LINE void merger_give_up(struct merger *merger, struct run *run, part_releaser *release)
{
    for (struct envelope *part = places_take_all(&merger->early, 0), *next; part; part = next) {
        next = part->next;
        release(run, part);
    }
}

void merger_take(struct merger *merger, struct run *run, struct envelope *part, part_releaser *release)
{
    bool is_ordered = construct_of(run)->flags & cap_rt_ordered;
    if (is_ordered && part->place != merger->next_place && !run->has_failed) {
        places_put(&merger->early, part);
        return;
    }
    do {
        if (LIKELY(!run->has_failed))
            merge(merger, run, part);
        release(run, part);
    } while (is_ordered && (part = places_take(&merger->early, ++merger->next_place)));
    if (UNLIKELY(run->has_failed))
        merger_give_up(merger, run, release);
}

void merger_forget_early(struct merger *merger)
{
    if (merger->early.capacity)
        free_envelopes(places_take_all(&merger->early, 0));
}

void merger_close(struct merger *merger, struct run *run)
{
    merger_forget_early(merger);
    if (UNLIKELY(observing) && merger->last_merge && run->input->cause != merger->last_merge)
        run->input->cause = observe_join(run->station->node, run->input->cause, merger->last_merge);
}
