#include "construct.h"

#include "cancel.h"
#include "function.h"
#include "window.h"

#include <limits.h>
#include <stdlib.h>

// The parts of an `ordered` construct that came back before their turn, by place modulo the capacity.
struct early_parts {
    struct envelope **parts;
    uint32_t capacity;
    uint32_t next_split, next_merge;
};

struct run {
    struct envelope *input; // at the fork; it goes on with the result
    const cap_rt_construct *construct;
    void *result, *previous;
    struct run *next_ready;
    uint32_t number, frame_size;
    int next_branch; // stays 0 unless the construct is a plain `parallel`
    bool is_ready, is_exhausted, has_failed;
    struct address first_stop; // of every part, if it is fixed
    struct window window;
    struct early_parts early;
    event_id last_split, last_merge;
};

// An unused entry holds the next unused number, tagged by its lowest bit.
union run_entry {
    struct run *run;
    uintptr_t next_free;
};

static uint32_t enrol(struct station *home, struct run *run)
{
    if (home->free_run == home->run_capacity) {
        home->run_capacity = 2 * home->run_capacity + 4;
        home->runs = reallocate(home->runs, home->run_capacity, sizeof *home->runs);
        for (uintptr_t i = home->free_run; i < home->run_capacity; i++)
            home->runs[i].next_free = (i + 1) << 1 | 1;
    }
    uint32_t number = home->free_run;
    home->free_run = (uint32_t)(home->runs[number].next_free >> 1);
    home->runs[number].run = run;
    return number;
}

static struct run *find_run(const struct station *home, uint32_t number)
{
    return number < home->run_capacity && !(home->runs[number].next_free & 1) ? home->runs[number].run : NULL;
}

static void drop_part(struct run *run, struct envelope *part)
{
    run->window.in_flight--;
    envelope_free(part);
}

// From here on the run only counts its parts home.
static OUT_OF_LINE void give_up(struct run *run)
{
    run->has_failed = run->is_exhausted = true;
    for (uint32_t i = 0; i < run->early.capacity; i++)
        if (run->early.parts[i])
            drop_part(run, run->early.parts[i]);
    run->early.capacity = 0;
}

static OUT_OF_LINE void finish_run(struct station *home, struct run *run)
{
    struct envelope *envelope = run->input;
    bool has_failed = run->has_failed;
    cap_delete(envelope->token);
    envelope->token = run->result;
    envelope->step = envelope->step->next;
    if (UNLIKELY(observing) && run->last_merge && envelope->cause != run->last_merge)
        envelope->cause = observe_join(home->node, envelope->cause, run->last_merge);

    cap_delete(run->previous);
    if (run->early.parts)
        free(run->early.parts);
    window_close(&run->window);
    home->runs[run->number].next_free = (uintptr_t)home->free_run << 1 | 1;
    home->free_run = run->number;
    block_free(run, sizeof *run);

    if (has_failed)
        bury(envelope);
    else
        advance(envelope);
}

// After anything has happened to a run: queues it for another split, leaves it parked, or ends it.
static void settle(struct station *home, struct run *run)
{
    if (run->is_ready)
        return;
    if (run->is_exhausted) {
        if (run->window.in_flight == 0)
            finish_run(home, run);
    } else if (window_has_room(&run->window)) {
        run->is_ready = true;
        run->next_ready = NULL;
        *(home->first_ready ? &home->last_ready->next_ready : &home->first_ready) = run;
        home->last_ready = run;
    }
}

static void *make_result(const cap_rt_construct *construct, struct envelope *input)
{
    if (construct->make_result)
        return construct->make_result(scope_of(input), input->token);
    if (construct->flags & cap_rt_result_is_copy)
        return token_copy(input->token);
    return construct->result_type ? cap_rt_new(construct->result_type) : NULL;
}

OUT_OF_LINE void construct_start(struct station *home, struct envelope *input)
{
    const cap_rt_construct *construct = input->step->source.construct;
    long long slots = construct->window ? construct->window(scope_of(input), input->token) : 0;
    if (construct->window && slots < 1) {
        fail_at_step(input, "flow_control(%lld) leaves no room for a part: it needs 1 or more", slots);
        return;
    }
    struct run *run = block_allocate(sizeof *run);
    *run = (struct run){
        .input = input, .construct = construct, .result = make_result(construct, input), .last_split = input->cause};
    run->frame_size = frame_size(input->step->owner);
    run->number = enrol(home, run);
    run->is_exhausted = construct->branch_count == 0;
    run->first_stop = construct->branch_count == 1 ? fixed_address(input->step->branches->first, top_frame(input)->node)
                                                   : (struct address){.to = NO_NODE};
    window_open(&run->window, (uint32_t)MIN(slots, INT_MAX));
    if (construct->begin)
        construct->begin(scope_of(input), input->token);
    settle(home, run);
}

static int *slot_in(struct envelope *envelope, const cap_rt_construct *construct)
{
    return (int *)((char *)scope_of(envelope) + construct->slot_offset);
}

// Calls the branch's split. Returns whether there is a part to send; `*token` may be NULL even so.
static bool call_split(struct run *run, const cap_rt_branch *branch, void **token)
{
    void *input = run->input->token;
    if (branch->split_kind != cap_rt_split_function) {
        if (branch->split_kind != cap_rt_split_void)
            *token = branch->split_kind == cap_rt_split_copy ? token_copy(input) : token_share(input);
        return true;
    }
    int again = branch->split(scope_of(run->input), input, run->previous, token);
    run->is_exhausted = run->construct->kind == cap_rt_parallel_while && !again;
    if (UNLIKELY(*token && (*token == input || *token == run->previous))) {
        FAIL_FUNCTION("%s gave its %s as a part: a part is a new token, from cap_new or cap_copy", branch->split_name,
                      *token == input ? "input" : "previous part");
        *token = NULL;
    }
    return *token;
}

static void send_part(struct station *home, struct run *run, const struct branch *branch, void *token)
{
    struct envelope *input = run->input;
    uint32_t size = run->frame_size;
    struct envelope *part = envelope_new(size);
    part->token = token;
    part->step = branch->first;
    part->call = input->call;
    part->holder = part->home = home->node;
    part->run = run->number;
    part->cause = run->last_split;
    for (uint32_t i = 0; i < size / sizeof(struct frame); i++) // Mostly two or three, which is no job for memcpy.
        memcpy((struct frame *)part->frames + i, top_frame(input) + i, sizeof(struct frame));
    top_frame(part)->resume = NULL;

    if (run->construct->flags & cap_rt_ordered)
        part->place = run->early.next_split++;
    if (token && run->construct->flags & cap_rt_wants_previous)
        token_copy_without_arrays(&run->previous, token);
    window_part_left(&run->window, token);
    part->to = run->first_stop.to;
    part->to_any = run->first_stop.to_any;
    if (part->to != NO_NODE)
        send_to_thread(part);
    else
        advance(part);
}

static void split(struct station *home, struct run *run)
{
    const cap_rt_construct *construct = run->construct;
    struct envelope *input = run->input;
    if (construct->kind == cap_rt_indexed && !construct->more(scope_of(input), input->token)) {
        run->is_exhausted = true;
        return;
    }
    struct free_slot slot = {0};
    if (run->window.has_slots) {
        slot = window_next_slot(&run->window);
        *slot_in(input, construct) = slot.number;
    }

    const struct branch *branch = &input->step->branches[run->next_branch];
    void *token = NULL;
    function_begin(branch->split, input->call);
    bool has_part = call_split(run, &branch->source, &token);
    if (UNLIKELY(observing))
        input->cause = run->last_split = function_observe((struct event){.flow_control = run->window.has_slots,
                                                                         .bytes = token_measure(token).bytes,
                                                                         .cause = run->last_split,
                                                                         .second_cause = slot.freed_by});
    if (UNLIKELY(!function_end())) {
        cap_delete(token);
        give_up(run);
        return;
    }

    if (has_part)
        send_part(home, run, branch, token);
    if (construct->kind == cap_rt_indexed)
        construct->advance(scope_of(input), input->token);
    else if (construct->kind == cap_rt_parallel)
        run->is_exhausted = ++run->next_branch == construct->branch_count;
}

void station_split(struct station *station)
{
    struct run *run = station->first_ready;
    if (UNLIKELY(call_has_failed(run->input->call)))
        give_up(run);
    else if (LIKELY(!run->is_exhausted && window_has_room(&run->window)))
        split(station, run);

    // Alone in the queue, it may as well stay there.
    if (!run->next_ready && !run->is_exhausted && window_has_room(&run->window))
        return;
    station->first_ready = run->next_ready;
    run->is_ready = false;
    settle(station, run);
}

static void merge(struct run *run, struct envelope *part)
{
    const struct branch *branch = part->step->branches;
    size_t bytes = UNLIKELY(observing) ? token_measure(part->token).bytes : 0;
    window_part_returned(&run->window, part->token);

    function_begin(branch->merge, part->call);
    if (branch->source.merge)
        branch->source.merge(scope_of(part), run->input->token, run->result, part->token);
    if (UNLIKELY(observing))
        run->input->cause = run->last_merge = function_observe((struct event){.flow_control = run->window.has_slots,
                                                                              .bytes = bytes,
                                                                              .cause = part->cause,
                                                                              .second_cause = run->last_merge});
    if (UNLIKELY(!function_end()))
        give_up(run);

    if (run->window.has_slots)
        window_free_slot(&run->window, (struct free_slot){*slot_in(part, run->construct), run->last_merge});
    envelope_free(part);
}

static OUT_OF_LINE void keep_early(struct early_parts *early, struct envelope *part)
{
    if (part->place - early->next_merge >= early->capacity) {
        struct early_parts old = *early;
        for (early->capacity = 8; part->place - early->next_merge >= early->capacity;)
            early->capacity *= 2;
        early->parts = allocate_zeroed(early->capacity, sizeof *early->parts);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.parts[i])
                early->parts[old.parts[i]->place & (early->capacity - 1)] = old.parts[i];
        free(old.parts);
    }
    early->parts[part->place & (early->capacity - 1)] = part;
}

static HOT_LOOP void merge_in_order(struct run *run, struct envelope *part)
{
    struct early_parts *early = &run->early;
    if (part->place != early->next_merge) {
        keep_early(early, part);
        return;
    }
    while (part) {
        early->next_merge++;
        merge(run, part);
        if (early->capacity == 0)
            return;
        struct envelope **next = &early->parts[early->next_merge & (early->capacity - 1)];
        part = *next;
        *next = NULL;
    }
}

void construct_take_part(struct station *home, struct envelope *part)
{
    if (UNLIKELY(call_is_abandoned(part->call))) {
        envelope_free(part);
        return;
    }
    struct run *run = find_run(home, part->run);
    if (UNLIKELY(!run || run->input->call != part->call))
        die(STATUS_FAILED, "a part came back to %s, where no construct waits for it", layout.nodes[home->node].name);

    if (UNLIKELY(part->kind == ENVELOPE_TOMBSTONE || run->has_failed || call_has_failed(part->call))) {
        give_up(run);
        drop_part(run, part);
    } else if (run->construct->flags & cap_rt_ordered) {
        merge_in_order(run, part);
    } else {
        merge(run, part);
    }
    settle(home, run);
}

OUT_OF_LINE void station_sweep(struct station *station)
{
    for (uint32_t number = 0; number < station->run_capacity; number++) {
        struct run *run = find_run(station, number);
        if (run && call_is_abandoned(run->input->call)) {
            give_up(run);
            run->window.in_flight = 0;
            settle(station, run);
        }
    }
}
