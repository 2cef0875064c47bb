// `Worker[..].Op`: a part for each thread that the path names. Its home is the thread that held the token, or `caller`.

#include "kinds.h"

struct every_thread {
    struct run run;
    uint32_t *threads;
    uint32_t count, sent, back;
    event_id last;
};

static struct every_thread *as_every_thread(struct run *run)
{
    return (struct every_thread *)run;
}

// Replaces each of the threads so far with what the pick names below it.
static bool take_hop(struct every_thread *every, cap_rt_pick pick)
{
    uint32_t *above = every->threads, above_count = every->count, room = 0;
    for (uint32_t i = 0; i < above_count; i++)
        room += pick.indexing == cap_rt_all ? layout.nodes[above[i]].groups[pick.member].count : 1;
    every->threads = allocate_zeroed(room, sizeof *every->threads);
    every->count = 0;
    char *problem = NULL;
    for (uint32_t i = 0; i < above_count && !problem; i++) {
        struct group group = layout.nodes[above[i]].groups[pick.member];
        if (pick.indexing != cap_rt_all)
            problem = descend(&above[i], pick.member, pick.indexing == cap_rt_index ? pick.index : 0);
        for (uint32_t k = 0; k < (pick.indexing == cap_rt_all ? group.count : 1); k++)
            every->threads[every->count++] = pick.indexing == cap_rt_all ? group.first + k : above[i];
    }
    free(above);
    if (problem)
        fail_call_at(every->run.input, cap_failed, "%s", problem);
    free(problem);
    return !problem;
}

// A direct call has its path in its site.
static const cap_rt_call_site *site_of(const struct run *run)
{
    const struct step *step = run->input->step;
    return step == step->owner->to_all ? call_attachments[run->input->call % MAX_CALLS] : NULL;
}

static cap_rt_pick pick_at(struct run *run, int position)
{
    if (site_of(run))
        return site_of(run)->picks[position];
    struct envelope *input = run->input;
    const cap_rt_hop *hop = &input->step->source.hops[position];
    return (cap_rt_pick){hop->member, hop->indexing,
                         hop->indexing == cap_rt_index ? hop->index(scope_of(input), input->token) : 0};
}

static int path_length(const struct run *run)
{
    return site_of(run) ? site_of(run)->pick_count : run->input->step->source.hop_count;
}

static enum run_state start_every_thread(struct run *run, struct reader *unused)
{
    (void)unused;
    struct every_thread *every = as_every_thread(run);
    if (reads_changed_global(run->input, run->input->step, cap_rt_read_en_route, run->station->node))
        return run_give_up(run);
    every->threads = allocate_zeroed(every->count = 1, sizeof *every->threads);
    every->threads[0] = top_frame(run->input)->node;
    for (int i = 0; i < path_length(run); i++) {
        cap_rt_pick pick = pick_at(run, i);
        if (expression_has_failed(run->input) || !take_hop(every, pick))
            return run_give_up(run);
    }
    return RUN_CAN_SPLIT;
}

static enum run_state every_thread_state(struct every_thread *every)
{
    if (every->sent < every->count && !every->run.has_failed)
        return RUN_CAN_SPLIT;
    return every->back < every->sent ? RUN_WAITS : RUN_DONE;
}

static enum run_state send_to_next_thread(struct run *run)
{
    struct every_thread *every = as_every_thread(run);
    if (every_thread_state(every) == RUN_CAN_SPLIT) {
        const struct step *step = run->input->step;
        struct envelope *part = run_new_part(run, step->other, token_share(run->input->token));
        int last = path_length(run) - 1;
        part->to = every->threads[every->sent++];
        part->to_any =
            (site_of(run) ? site_of(run)->picks[last].indexing : step->source.hops[last].indexing) == cap_rt_any;
        part->cause = run->input->cause;
        send_to_thread(part);
    }
    return every_thread_state(every);
}

static enum run_state count_thread_back(struct run *run, struct envelope *part)
{
    struct every_thread *every = as_every_thread(run);
    every->back++;
    if (observing)
        every->last = observe_join(run->station->node, every->last, part->cause);
    envelope_free(part);
    return every_thread_state(every);
}

static void close_every_thread(struct run *run)
{
    free(as_every_thread(run)->threads);
    run->input->cause = as_every_thread(run)->last;
}

const struct construct_kind every_thread_kind = {
    .size = sizeof(struct every_thread),
    .start = start_every_thread,
    .split = send_to_next_thread,
    .take = count_thread_back,
    .close = close_every_thread,
};
