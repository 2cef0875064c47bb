#include "splitter.h"

#include "reach.h"
#include "schedule/saving.h"

#include <limits.h>

bool splitter_open(struct splitter *splitter, struct run *run, bool is_resumed)
{
    struct envelope *input = run->input;
    const cap_rt_construct *construct = construct_of(run);
    long long slots = construct->window ? construct->window(scope_of(input), input->token) : 0;
    if (expression_has_failed(input))
        return false;
    if (construct->window && slots < 1) {
        fail_call_at(input, cap_failed, "flow_control(%lld) leaves no room for a part: it needs 1 or more", slots);
        return false;
    }
    window_open(&splitter->window, (uint32_t)MIN(slots, INT_MAX), slots ? 0 : reach_of(run)->count);
    splitter->home = run->station->node;
    splitter->number = run->number;
    splitter->last_split = input->cause;
    splitter->is_exhausted = construct->branch_count == 0;
    splitter->first_stop = construct->branch_count == 1
                               ? fixed_address(input->step->branches->first, top_frame(input)->node)
                               : (struct address){.to = NO_NODE};
    layout_was_counted = false;
    if (construct->begin && !is_resumed)
        construct->begin(scope_of(input), input->token);
    run->depends_on_counts = layout_was_counted;
    return !expression_has_failed(input) && run_read_retry(run);
}

void splitter_close(struct splitter *splitter)
{
    cap_delete(splitter->previous);
    window_close(&splitter->window);
    if (splitter->kept.capacity)
        free_envelopes(places_take_all(&splitter->kept, 0));
    free_envelopes(splitter->backlog);
}

static int *slot_in(struct envelope *envelope, const cap_rt_construct *construct)
{
    return (int *)((char *)scope_of(envelope) + construct->slot_offset);
}

static bool is_ordered(const struct run *run)
{
    return construct_of(run)->flags & cap_rt_ordered;
}

static OUT_OF_LINE void keep_copy(struct splitter *splitter, struct run *run, struct envelope *part, uint16_t losses)
{
    struct places *kept = &splitter->kept;
    if (!is_ordered(run)) {
        // Any free place will do, so one slow part does not make the table grow.
        if (kept->count >= kept->capacity / 2)
            places_grow(kept);
        while (*places_at(kept, splitter->next_place))
            splitter->next_place++;
        part->place = splitter->next_place++ & (kept->capacity - 1);
    }
    struct envelope *copy = memcpy(block_allocate(part->size), part, part->size);
    copy->token = token_keep(part->token);
    copy->losses = losses;
    places_put(kept, copy);
}

static void send_part(struct splitter *splitter, struct run *run, struct envelope *part, uint16_t losses)
{
    part->home = splitter->home;
    part->run = splitter->number;
    if (is_ordered(run))
        part->place = splitter->next_place++;
    if (UNLIKELY(run->tries))
        keep_copy(splitter, run, part, losses);
    window_part_left(&splitter->window, part);
    part->to = splitter->first_stop.to;
    part->to_any = splitter->first_stop.to_any;
    if (part->to != NO_NODE)
        send_to_thread(part);
    else
        advance(part);
}

// It keeps its slot if it can, since the split may have put the number in the token.
static OUT_OF_LINE void send_again(struct splitter *splitter, struct run *run)
{
    struct envelope *part = splitter->backlog;
    splitter->backlog = part->next;
    if (splitter->window.has_slots) {
        int *slot = slot_in(part, construct_of(run));
        window_prefer_slot(&splitter->window, *slot);
        *slot = window_next_slot(&splitter->window).number;
    }
    part->round = run->round;
    if (observing && part->losses)
        part->cause = observe_mark(MARK_RETRY, run->station->node, part->cause, part->place);
    send_part(splitter, run, part, part->losses);
}

static bool has_next_index(struct splitter *splitter, struct run *run)
{
    struct envelope *input = run->input;
    splitter->is_exhausted = !construct_of(run)->more(scope_of(input), input->token);
    run->has_failed |= expression_has_failed(input);
    return !splitter->is_exhausted && !run->has_failed;
}

static void split_new_part(struct splitter *splitter, struct run *run)
{
    const cap_rt_construct *construct = construct_of(run);
    struct envelope *input = run->input;
    layout_was_counted = false;
    if (construct->kind == cap_rt_indexed && !has_next_index(splitter, run))
        return;
    struct free_slot slot = {0};
    if (splitter->window.has_slots) {
        slot = window_next_slot(&splitter->window);
        *slot_in(input, construct) = slot.number;
    }

    const struct branch *branch = &input->step->branches[splitter->next_branch];
    void *token = NULL;
    int again = 1;
    function_begin(branch->split, input);
    bool has_part = call_split(&branch->source, scope_of(input), input->token, splitter->previous, &token, &again);
    run->depends_on_counts |= layout_was_counted;
    if (UNLIKELY(observing))
        input->cause = splitter->last_split =
            function_observe((struct event){.flow_control = splitter->window.has_slots,
                                            .bytes = token_measure(token).bytes,
                                            .cause = splitter->last_split,
                                            .second_cause = slot.freed_by});
    if (UNLIKELY(!function_end())) {
        cap_delete(token);
        run->has_failed = true;
        return;
    }

    if (token && construct->flags & cap_rt_wants_previous)
        token_copy_without_arrays(&splitter->previous, token);
    if (has_part) {
        struct envelope *part = run_new_part(run, branch->first, token);
        part->cause = splitter->last_split;
        send_part(splitter, run, part, 0);
    }
    if (construct->kind == cap_rt_indexed) {
        layout_was_counted = false;
        construct->advance(scope_of(input), input->token);
        run->depends_on_counts |= layout_was_counted;
        run->has_failed |= expression_has_failed(input);
    } else {
        splitter->is_exhausted =
            construct->kind == cap_rt_parallel ? ++splitter->next_branch == construct->branch_count : !again;
    }
}

enum run_state splitter_split(struct splitter *splitter, struct run *run)
{
    enum run_state state = splitter_state(splitter, run);
    while (state == RUN_CAN_SPLIT) {
        if (UNLIKELY(splitter->backlog))
            send_again(splitter, run);
        else
            split_new_part(splitter, run);
        state = splitter_state(splitter, run);
        if (state == RUN_CAN_SPLIT && !run_may_split_again(run))
            break;
    }
    return state;
}

void splitter_release(struct splitter *splitter, struct run *run, struct envelope *part)
{
    window_part_returned(&splitter->window, part);
    if (UNLIKELY(part->peak_kib > run->input->peak_kib))
        run->input->peak_kib = part->peak_kib;
    if (splitter->window.has_slots && !run->has_failed)
        window_free_slot(&splitter->window, (struct free_slot){*slot_in(part, construct_of(run)), part->cause});
    struct envelope *copy = UNLIKELY(run->tries) ? places_take(&splitter->kept, part->place) : NULL;
    if (copy)
        envelope_free(copy);
    envelope_free(part);
}

static uint32_t oldest_place(const struct splitter *splitter, const struct run *run)
{
    return is_ordered(run) ? splitter->next_place - splitter->kept.count : 0;
}

void splitter_restart(struct splitter *splitter, struct run *run)
{
    splitter->next_place = oldest_place(splitter, run);
    struct envelope *again = places_take_all(&splitter->kept, splitter->next_place), **end = &again;
    for (; *end; end = &(*end)->next)
        run_count_loss(run, &(*end)->losses);
    *end = splitter->backlog;
    splitter->backlog = again;
    window_empty(&splitter->window);
}

static const cap_rt_type *part_type(const struct run *run)
{
    return run->input->step->branches->first->source.type;
}

void splitter_save(struct splitter *splitter, struct run *run, struct writer *out)
{
    put_token(out, run->input->token);
    put_bytes(out, scope_of(run->input), run->input->step->owner->scope_size);
    put_token(out, splitter->previous);
    put_number(out, splitter->is_exhausted);
    for (uint32_t i = 0, first = oldest_place(splitter, run); i < splitter->kept.capacity; i++) {
        if (*places_at(&splitter->kept, first + i)) {
            put_number(out, true);
            save_part(out, *places_at(&splitter->kept, first + i));
        }
    }
    for (struct envelope *part = splitter->backlog; part; part = part->next) {
        put_number(out, true);
        save_part(out, part);
    }
    put_number(out, false);
}

void splitter_load(struct splitter *splitter, struct run *run, struct reader *in)
{
    get_bytes(in, scope_of(run->input), run->input->step->owner->scope_size);
    splitter->previous = get_token(in, part_type(run));
    splitter->is_exhausted = get_below(in, 2);
    for (struct envelope **end = &splitter->backlog; get_below(in, 2) && (*end = load_part(in, run));)
        end = &(*end)->next;
    run_check_loaded(run, in);
}
