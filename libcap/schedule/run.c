#include "run.h"

#include "map/options.h"
#include "saving.h"

const struct construct_kind *construct_kinds[FORM_COUNT];
void *call_attachments[MAX_CALLS];

enum { GUEST_BUCKETS = 64 };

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

static bool have_one_run(const struct envelope *a, const struct envelope *b)
{
    return a->run == b->run && a->home == b->home && a->call == b->call;
}

// Where the guest that works for that envelope's run is linked, or would be.
static struct run **find_guest(struct station *station, const struct envelope *envelope)
{
    if (UNLIKELY(!station->guests))
        station->guests = allocate_zeroed(GUEST_BUCKETS, sizeof *station->guests);
    struct run **link = &station->guests[(envelope->run + 7 * envelope->home) % GUEST_BUCKETS];
    while (*link && !have_one_run((*link)->input, envelope))
        link = &(*link)->next_guest;
    return link;
}

// Only a run that is all of its call.
static bool is_savable(const struct run *run)
{
    return run->tries && run->input->home == NO_NODE && options.checkpoint;
}

static OUT_OF_LINE void finish_run(struct run *run)
{
    struct station *home = run->station;
    struct envelope *envelope = run->input;
    bool has_failed = run->has_failed || is_abandoned(stamp_of(envelope));
    if (is_savable(run))
        count_savable_run(envelope->call, -1);
    if (run->kind->close)
        run->kind->close(run);
    if (run->kind->gets_letters)
        *find_guest(home, envelope) = run->next_guest;
    cap_delete(envelope->token);
    envelope->token = run->result;
    home->runs[run->number].next_free = (uintptr_t)home->free_run << 1 | 1;
    home->free_run = run->number;
    block_free(run, run->kind->size);

    if (has_failed) {
        bury(envelope);
    } else if (envelope->kind == ENVELOPE_COMMISSION) {
        envelope->kind = ENVELOPE_REPORT;
        send_home(envelope);
    } else {
        envelope->step = envelope->step->next;
        advance(envelope);
    }
}

// After anything has happened to a run: queues it for another split, leaves it parked, or ends it.
static void settle(struct run *run, enum run_state state)
{
    struct station *home = run->station;
    if (run->is_ready || state == RUN_WAITS)
        return;
    if (state == RUN_DONE) {
        finish_run(run);
        return;
    }
    run->is_ready = true;
    run->next_ready = NULL;
    *(home->first_ready ? &home->last_ready->next_ready : &home->first_ready) = run;
    home->last_ready = run;
}

OUT_OF_LINE void run_start(struct station *station, struct envelope *input)
{
    const struct construct_kind *kind = construct_kinds[input->step->form];
    kind = input->kind == ENVELOPE_COMMISSION ? kind->guest : kind;
    struct run *run = block_allocate(kind->size);
    memset(run + 1, 0, kind->size - sizeof *run);
    *run = (struct run){.construct = input->step->source.construct,
                        .call = input->call,
                        .kind = kind,
                        .station = station,
                        .input = input,
                        .round = input->round,
                        .depth = input->depth};
    run->number = enrol(station, run);
    if (kind->gets_letters)
        *find_guest(station, input) = run;
    settle(run, UNLIKELY(input->kind == ENVELOPE_RESUMED) ? start_from_saved(run) : kind->start(run, NULL));
}

void station_split(struct station *station)
{
    struct run *run = station->first_ready;
    pace_adopt_float_mode(run->input->float_mode);
    bool is_troubled = may_be_troubled(run->call);
    if (is_troubled && call_has_failed(run->call))
        run->has_failed = true;
    enum run_state state = is_troubled && is_abandoned(stamp_of(run->input)) ? RUN_DONE : run->kind->split(run);

    // Alone in the queue, it may as well stay there.
    if (state == RUN_CAN_SPLIT && !run->next_ready)
        return;
    station->first_ready = run->next_ready;
    run->is_ready = false;
    settle(run, state);
}

void run_take(struct station *station, struct envelope *envelope)
{
    struct run *run = find_run(station, envelope->run);
    if (UNLIKELY(!run || run->call != envelope->call || envelope->kind == ENVELOPE_NOTICE)) {
        if (envelope->kind != ENVELOPE_NOTICE)
            die(STATUS_FAILED, "a part came back to %s, where no construct waits for it",
                layout.nodes[station->node].name);
        if (!run || run->call != envelope->call || run->input->step->form != FORM_TEAM) {
            envelope_free(envelope);
            return;
        }
    }
    if (UNLIKELY(envelope->kind == ENVELOPE_TOMBSTONE || call_has_failed(envelope->call) ||
                 (envelope->kind == ENVELOPE_REPORT && note_of(envelope)->has_failed)))
        run->has_failed = true;
    settle(run, run->kind->take(run, envelope));
}

void guest_take(struct station *station, struct envelope *envelope)
{
    struct run *run = *find_guest(station, envelope);
    if (LIKELY(run)) {
        if (call_has_failed(envelope->call))
            run->has_failed = true;
        settle(run, run->kind->take(run, envelope));
    } else if (envelope->kind == ENVELOPE_TOKEN) { // A guest leaves before its members only if the call has failed.
        bury(envelope);
    } else if (envelope->kind == ENVELOPE_LETTER && note_of(envelope)->must_arrive &&
               !call_has_failed(envelope->call)) {
        envelope->kind = ENVELOPE_NOTICE;
        send_home(envelope);
    } else {
        envelope_free(envelope);
    }
}

// Visits

static void for_each_run(struct station *station, enum run_state (*visit)(struct run *run))
{
    for (uint32_t number = 0; number < station->run_capacity; number++) {
        struct run *run = find_run(station, number);
        if (run) {
            pace_adopt_float_mode(run->input->float_mode);
            settle(run, visit(run));
        }
    }
}

static enum run_state sweep_run(struct run *run)
{
    return is_abandoned(stamp_of(run->input)) ? RUN_DONE : RUN_WAITS;
}

void station_sweep(struct station *station)
{
    // A queued run ends now too, so that the next round finds no guest of the last.
    struct run *queue = station->first_ready;
    station->first_ready = NULL;
    for (struct run *next; queue; queue = next) {
        next = queue->next_ready;
        queue->is_ready = false;
        settle(queue, is_abandoned(stamp_of(queue->input)) ? RUN_DONE : RUN_CAN_SPLIT);
    }
    for_each_run(station, sweep_run);
}

static enum run_state restart_run(struct run *run)
{
    call_id call = run->call;
    if (!run->tries || run->input->kind == ENVELOPE_COMMISSION || is_abandoned(stamp_of(run->input)) ||
        !is_abandoned((struct stamp){call, run->round, run->depth}) || run->round == resumed_round(call))
        return RUN_WAITS;
    run->round = resumed_round(call);
    run->has_failed |= call_has_failed(call);
    return run->kind->restart(run);
}

void station_restart(struct station *station)
{
    for_each_run(station, restart_run);
}

static enum run_state cancel_run(struct run *run)
{
    if (!run->kind->cancel || !call_has_failed(run->call) || is_abandoned(stamp_of(run->input)))
        return RUN_WAITS;
    run->has_failed = true;
    return run->kind->cancel(run);
}

void station_free_waiters(struct station *station)
{
    for_each_run(station, cancel_run);
}

static enum run_state tick_run(struct run *run)
{
    return run->kind->tick && !run->has_failed ? run->kind->tick(run) : RUN_WAITS;
}

void station_tick(struct station *station)
{
    station->awaits_tick = false;
    for_each_run(station, tick_run);
}

void run_request_tick(struct run *run)
{
    if (!run->station->awaits_tick)
        request_tick(run->station);
    run->station->awaits_tick = true;
}

static enum run_state save_run(struct run *run)
{
    if (is_savable(run) && !run->has_failed && !call_has_failed(run->call) && take_wish_to_save(run->call))
        run->kind->save(run);
    return RUN_WAITS;
}

void station_save(struct station *station)
{
    for_each_run(station, save_run);
}

void station_list_envelopes(struct station *station, void (*see)(struct envelope *envelope))
{
    for (uint32_t number = 0; number < station->run_capacity; number++)
        if (find_run(station, number))
            see(find_run(station, number)->input);
}

// For the kinds

bool run_make_result(struct run *run)
{
    const cap_rt_construct *construct = construct_of(run);
    if (construct->make_result)
        run->result = construct->make_result(scope_of(run->input), run->input->token);
    else if (construct->flags & cap_rt_result_is_copy)
        run->result = token_copy(run->input->token);
    else if (construct->result_type)
        run->result = cap_rt_new(construct->result_type);
    return !expression_has_failed(run->input);
}

bool run_read_range(struct run *run, cap_rt_range *range)
{
    layout_was_counted = false;
    construct_of(run)->range(scope_of(run->input), run->input->token, range);
    run->depends_on_counts = layout_was_counted;
    if (expression_has_failed(run->input))
        return false;
    if (range->step < 1)
        fail_call_at(run->input, cap_failed, "the loop's step is %lld: it needs 1 or more", range->step);
    return range->step >= 1;
}

bool run_allow_retries(struct run *run, long long retries)
{
    if (retries < 0) {
        fail_call_at(run->input, cap_failed, "retry(%lld) needs 0 or more", retries);
        return false;
    }
    if (run->depth < MAX_RETRY_DEPTH) {
        run->tries = (uint32_t)MIN(retries, UINT16_MAX - 1) + 1;
        run->depth++;
        run->round = resumed_round(run->call);
    }
    if (is_savable(run))
        count_savable_run(run->call, 1);
    return true;
}

bool run_read_retry(struct run *run)
{
    if (LIKELY(!construct_of(run)->retry))
        return true;
    long long retries = construct_of(run)->retry(scope_of(run->input), run->input->token);
    return !expression_has_failed(run->input) && run_allow_retries(run, retries);
}

bool run_count_loss(struct run *run, uint16_t *losses)
{
    if (++*losses < run->tries)
        return true;
    if (!run->has_failed)
        fail_call_at(run->input, cap_lost, "%s; a part has been under way during %u loss%s, more than retry(%u) allows",
                     atomic_load(&latest_loss), *losses, *losses == 1 ? "" : "es", run->tries - 1);
    run->has_failed = true;
    return false;
}

static struct envelope *bind_to_run(struct envelope *envelope, const struct run *run, uint32_t thread)
{
    envelope->to = thread;
    envelope->holder = envelope->home = run->station->node;
    envelope->run = run->number;
    envelope->round = run->round;
    envelope->depth = run->depth;
    return envelope;
}

// This is envelope_like and bind_to_run in one store, which saves an empty farm 2% of its time.
struct envelope *run_new_part(struct run *run, const struct step *step, void *token)
{
    uint32_t frame_bytes = frame_size(step->owner), size = envelope_size(frame_bytes), node = run->station->node;
    struct envelope *part = block_allocate(size);
    *part = (struct envelope){.token = token,
                              .step = step,
                              .call = run->call,
                              .to = NO_NODE,
                              .holder = node,
                              .home = node,
                              .run = run->number,
                              .size = size,
                              .float_mode = run->input->float_mode,
                              .depth = run->depth,
                              .round = run->round};
    copy_top_frame(part, run->input, frame_bytes);
    return part;
}

struct envelope *run_new_commission(struct run *run, uint32_t thread)
{
    return bind_to_run(envelope_with_note(run->input, ENVELOPE_COMMISSION, 0, true), run, thread);
}

struct envelope *run_new_letter(struct run *run, uint32_t thread, int topic)
{
    return bind_to_run(envelope_with_note(run->input, ENVELOPE_LETTER, topic, false), run, thread);
}
