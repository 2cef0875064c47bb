// The home of a team. Between the splits and the merges it only looks out for a deadlock, which members that disagree
// would cause, and with `retry` keeps the copies that all go back to after a loss.

#include "placement.h"
#include "schedule/saving.h"
#include "team.h"
#include "tokens/array.h"

enum {
    MAX_MEMBERS = 1 << 24,   // every thread of a team goes through the list of them
    TICKS_PER_PROBE = 8,     // at most; the first probes come sooner
    SAVING_NS = 1000000000,  // Members are saved this often,
    SAVING_SHARE = 50,       // or less, so that it takes at most one part in this many of the time,
    BYTES_PER_SAVING_NS = 1, // at the speed of a fast link.
};

struct watched_group {
    uint32_t thread;
    bool has_ended, has_answered;
    struct group_status status;
};

struct team {
    struct run run;
    uint32_t count;
    uint32_t made, sent, back, merged; // members
    struct address *addresses;
    bytes_token *threads; // of each member
    struct watched_group *groups;
    uint32_t group_count, groups_out;
    // Members set out when all groups are there. A letter is then lost only with a group, which the ledger sees.
    uint32_t groups_ready;
    struct envelope **returned;
    event_id last;

    uint32_t ticks, next_probe;
    uint64_t stuck_at; // the groups' counts, added up, when all were last found stuck; or 0

    struct envelope **starts, **saving; // with `retry`: the members to go back to, and those that are to replace them
    uint32_t saved;
    uint16_t losses;
    bool is_saving, wants_checkpoint;
    uint64_t next_saving, saving_bytes;
};

static struct team *as_team(struct run *run)
{
    return (struct team *)run;
}

static void free_members(struct envelope **members, uint32_t count)
{
    for (uint32_t i = 0; members && i < count; i++) {
        if (members[i])
            envelope_free(members[i]);
        members[i] = NULL;
    }
}

static int compare_nodes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void find_groups(struct team *team, const uint32_t *threads)
{
    uint32_t *sorted = allocate_zeroed(team->count, sizeof *sorted), count = 0;
    for (uint32_t i = 0; i < team->count; i++)
        if (i == 0 || threads[i] != threads[i - 1])
            sorted[count++] = threads[i];
    qsort(sorted, count, sizeof *sorted, compare_nodes);
    free(team->groups);
    team->groups = allocate_zeroed(count, sizeof *team->groups);
    team->group_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || sorted[i] != sorted[i - 1])
            team->groups[team->group_count++] = (struct watched_group){.thread = sorted[i], .has_answered = true};
    free(sorted);
}

// Routes may be changing, and all groups must go by the same.
static void list_processes(bytes_token *list, uint32_t count)
{
    array_create(&list->more, &byte_element, count * sizeof(uint16_t));
    for (uint32_t i = 0; i < count; i++)
        ((uint16_t *)list->more.cap_data_)[i] = (uint16_t)process_for_team(((uint32_t *)list->bytes.cap_data_)[i]);
}

static void start_groups(struct team *team)
{
    cap_delete(team->threads);
    team->threads = cap_rt_new(&bytes_type);
    array_create(&team->threads->bytes, &byte_element, team->count * sizeof(uint32_t));
    place_members(team->addresses, team->count, team->threads->bytes.cap_data_);
    find_groups(team, team->threads->bytes.cap_data_);
    list_processes(team->threads, team->count);
    team->groups_out = team->group_count;
    team->sent = team->back = team->saved = team->ticks = team->groups_ready = 0;
    team->next_probe = 2;
    team->stuck_at = 0;
    team->is_saving = false;
    team->next_saving = clock_ns() + SAVING_NS;
    for (uint32_t i = 0; i < team->group_count; i++) {
        struct envelope *commission = run_new_commission(&team->run, team->groups[i].thread);
        note_of(commission)->payload = PAYLOAD_BYTES;
        *NOTE(struct group_order, commission) = (struct group_order){i, team->run.tries > 0};
        commission->token = token_share(team->threads);
        send_to_thread(commission);
    }
    run_request_tick(&team->run);
}

static bool all_are_back(const struct team *team)
{
    return team->back == team->sent && !team->groups_out;
}

static enum run_state team_state(const struct team *team)
{
    if (team->run.has_failed)
        return all_are_back(team) ? RUN_DONE : RUN_WAITS;
    if (team->sent < team->count)
        return team->groups_ready == team->group_count ? RUN_CAN_SPLIT : RUN_WAITS;
    return !all_are_back(team) ? RUN_WAITS : team->merged < team->count ? RUN_CAN_SPLIT : RUN_DONE;
}

static enum run_state start_team(struct run *run, struct reader *saved)
{
    struct team *team = as_team(run);
    cap_rt_range range = {.count = saved ? get_below(saved, MAX_MEMBERS + 1) : 0};
    if (!(saved || (run_read_range(run, &range) && run_make_result(run))) || !run_read_retry(run))
        return run_give_up(run);
    if (range.count > MAX_MEMBERS)
        return run_fail(run, "a team may have at most %d members, not %llu", MAX_MEMBERS, range.count);
    team->count = (uint32_t)range.count;
    team->last = run->input->cause;
    team->returned = allocate_zeroed(team->count, sizeof *team->returned);
    if (run->tries) {
        team->starts = allocate_zeroed(team->count, sizeof *team->starts);
        team->saving = allocate_zeroed(team->count, sizeof *team->saving);
    }
    for (; saved && team->starts && team->made < team->count; team->made++)
        team->starts[team->made] = load_part(saved, run);
    if (saved)
        run_check_loaded(run, saved);
    if (run->has_failed || !(team->addresses = address_members(run, team->count)))
        return run_give_up(run);
    if (team->count)
        start_groups(team);
    return team_state(team);
}

// Splitting and merging

static struct envelope *split_member(struct team *team)
{
    struct envelope *input = team->run.input;
    const struct branch *branch = input->step->branches;
    void *token = NULL;
    int again;
    construct_of(&team->run)->set_index(scope_of(input), team->made);
    function_begin(branch->split, input);
    if (!call_split(&branch->source, scope_of(input), input->token, NULL, &token, &again))
        FAIL_FUNCTION("%s gave member %u no part: each member of a team needs one", branch->split->name, team->made);
    if (observing)
        team->last = function_observe((struct event){.bytes = token_measure(token).bytes, .cause = team->last});
    if (!function_end()) {
        cap_delete(token);
        return NULL;
    }
    struct envelope *member = run_new_part(&team->run, branch->first, token);
    member->cause = team->last;
    team->made++;
    return member;
}

static struct envelope *copy_member(struct team *team, struct envelope *kept)
{
    struct envelope *member = run_new_part(&team->run, kept->step, token_keep(kept->token));
    memcpy(scope_of(member), scope_of(kept), kept->step->owner->scope_size);
    member->cause = kept->cause;
    return member;
}

static void send_member(struct team *team)
{
    bool is_new = team->sent == team->made;
    struct envelope *member = is_new ? split_member(team) : copy_member(team, team->starts[team->sent]);
    team->run.has_failed |= !member;
    if (!member)
        return;
    if (is_new && team->starts)
        team->starts[team->sent] = copy_member(team, member);
    if (observing && !is_new && team->losses)
        member->cause =
            observe_mark(MARK_ROLLBACK, team->run.station->node, member->cause, team->starts[team->sent]->place);
    uint32_t thread = ((const uint32_t *)team->threads->bytes.cap_data_)[team->sent];
    *membership_of(member, team->run.input->step) = (cap_rt_membership){.thread = thread};
    member->place = team->sent++;
    advance(member);
}

static bool have_one_history(struct team *team)
{
    const struct step *fork = team->run.input->step;
    for (uint32_t i = 1; i < team->count && !team->run.has_failed; i++)
        if (memcmp(history_of(team->returned[i], fork), history_of(team->returned[0], fork), sizeof(uint64_t)) != 0)
            run_fail(&team->run,
                     DISAGREEMENT "members 0 and %u did not meet the same collectives, with the same sources", i);
    return !team->run.has_failed;
}

static void merge_member(struct team *team)
{
    struct run *run = &team->run;
    struct envelope *member = team->returned[team->merged];
    const struct branch *branch = member->step->branches;
    size_t bytes = observing ? token_measure(member->token).bytes : 0;
    function_begin(branch->merge, run->input);
    if (branch->source.merge)
        branch->source.merge(scope_of(member), run->input->token, run->result, member->token);
    if (observing)
        run->input->cause = team->last =
            function_observe((struct event){.bytes = bytes, .cause = member->cause, .second_cause = team->last});
    run->has_failed |= !function_end();
    free_members(&team->returned[team->merged++], 1);
}

static enum run_state split_or_merge(struct run *run)
{
    struct team *team = as_team(run);
    if (team_state(team) != RUN_CAN_SPLIT)
        return team_state(team);
    if (team->sent < team->count)
        send_member(team);
    else if (team->merged > 0 || have_one_history(team))
        merge_member(team);
    return team_state(team);
}

// Saving

static void ask_for_saving(struct team *team)
{
    if (team->is_saving || all_are_back(team))
        return;
    team->is_saving = true;
    team->saving_bytes = 0;
    send_to_thread(run_new_letter(&team->run, team->groups[0].thread, TOPIC_SAVE));
}

static void write_checkpoint(struct team *team)
{
    struct writer out;
    save_heading(&out, &team->run);
    put_token(&out, team->run.input->token);
    put_number(&out, team->count);
    for (uint32_t i = 0; i < team->count; i++)
        save_part(&out, team->starts[i]);
    save_ending(&out, &team->run);
    team->wants_checkpoint = false;
}

// The copy's `place` becomes the number of its collective.
static void take_copy(struct team *team, struct envelope *copy)
{
    team->saving[copy->place] = copy;
    team->saving_bytes += token_measure(copy->token).bytes;
    copy->place = *NOTE(uint32_t, copy);
    if (++team->saved < team->count)
        return;
    struct envelope **older = team->starts;
    team->starts = team->saving;
    free_members(team->saving = older, team->count);
    team->saved = 0;
    team->is_saving = false;
    team->next_saving = clock_ns() + MAX(SAVING_NS, SAVING_SHARE * team->saving_bytes / BYTES_PER_SAVING_NS);
    if (observing)
        observe_mark(MARK_SAVE, team->run.station->node, copy->cause, copy->place);
    if (team->wants_checkpoint)
        write_checkpoint(team);
}

static void save_team(struct run *run)
{
    as_team(run)->wants_checkpoint = true;
    ask_for_saving(as_team(run));
}

static enum run_state restart_team(struct run *run)
{
    struct team *team = as_team(run);
    if (team->sent == team->count && all_are_back(team))
        return team_state(team);
    free_members(team->returned, team->count);
    free_members(team->saving, team->count);
    team->sent = team->back = team->groups_out = 0;
    if (run_count_loss(run, &team->losses) && !run->has_failed)
        start_groups(team);
    return team_state(team);
}

// Watching for a deadlock

// 0 unless every group is stuck, and no letter is on its way.
static uint64_t stuck_count(const struct team *team)
{
    uint64_t sent = 0, received = 0, arrivals = 0;
    for (const struct watched_group *group = team->groups; group < team->groups + team->group_count; group++) {
        if (!group->status.is_stuck)
            return 0;
        sent += group->status.letters_sent;
        received += group->status.letters_received;
        arrivals += group->status.arrivals;
    }
    return sent == received ? 1 + sent + arrivals : 0;
}

// The groups answer at different moments, so only the same answers twice prove that nothing moves.
static void probe_groups(struct team *team)
{
    for (uint32_t i = 0; i < team->group_count; i++)
        if (!team->groups[i].has_answered)
            return;
    uint64_t stuck_at = stuck_count(team);
    if (stuck_at && stuck_at == team->stuck_at) {
        run_fail(&team->run, DISAGREEMENT "some wait at a collective, or for a source, that others have not come to");
        return;
    }
    team->stuck_at = stuck_at;
    if (++team->ticks < team->next_probe && !stuck_at)
        return;
    team->next_probe = team->ticks + MIN(team->ticks, TICKS_PER_PROBE);
    for (struct watched_group *group = team->groups; group < team->groups + team->group_count; group++) {
        group->has_answered = group->has_ended;
        if (!group->has_ended)
            send_to_thread(run_new_letter(&team->run, group->thread, TOPIC_PROBE));
    }
}

static enum run_state tick_team(struct run *run)
{
    struct team *team = as_team(run);
    if (!team->groups_out)
        return RUN_WAITS;
    run_request_tick(run);
    bool can_lose = layout.mapped_process_count > 1;
    if (run->tries && ((can_lose && vary(clock_ns() >= team->next_saving, 2)) || team->wants_checkpoint))
        ask_for_saving(team);
    probe_groups(team);
    return RUN_WAITS;
}

static void take_status(struct team *team, struct envelope *envelope)
{
    // A commission that never started still has its order, whose first member is the same.
    struct group_status status = *NOTE(struct group_status, envelope);
    struct watched_group *group = &team->groups[status.group];
    group->status = status;
    group->has_answered = true;
    group->has_ended = envelope->kind == ENVELOPE_REPORT;
    team->groups_out -= group->has_ended;
    envelope_free(envelope);
}

static enum run_state take_for_team(struct run *run, struct envelope *envelope)
{
    struct team *team = as_team(run);
    if (!has_note(envelope)) {
        team->back++;
        if (run->has_failed)
            envelope_free(envelope);
        else
            team->returned[envelope->place] = envelope;
    } else if (envelope->kind == ENVELOPE_NOTICE && note_of(envelope)->topic == TOPIC_SAVE) {
        take_copy(team, envelope);
    } else if (envelope->kind == ENVELOPE_NOTICE && note_of(envelope)->topic == TOPIC_READY) {
        team->groups_ready++;
        envelope_free(envelope);
    } else if (note_of(envelope)->must_arrive) {
        if (!run->has_failed)
            run_fail(run, DISAGREEMENT "one is at a collective that others have ended without");
        envelope_free(envelope);
    } else {
        take_status(team, envelope);
    }
    return team_state(team);
}

static void close_team(struct run *run)
{
    struct team *team = as_team(run);
    struct envelope **tables[] = {team->returned, team->starts, team->saving};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        free_members(tables[i], team->count);
        free(tables[i]);
    }
    cap_delete(team->threads);
    free(team->addresses);
    free(team->groups);
}

const struct construct_kind team_kind = {
    .size = sizeof(struct team),
    .guest = &group_kind,
    .start = start_team,
    .split = split_or_merge,
    .take = take_for_team,
    .restart = restart_team,
    .tick = tick_team,
    .save = save_team,
    .close = close_team,
};
