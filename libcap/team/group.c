#include "group.h"

#include "constructs/places.h"

// Until the first fence has shown how long a step takes and how much it sends.
enum { FIRST_SPACING = 8, FIRST_SPACING_WITH_RETRY = 1 };

static struct group_run *as_group(struct run *run)
{
    return (struct group_run *)run;
}

static void notify_home(struct envelope *notice)
{
    notice->kind = ENVELOPE_NOTICE;
    notice->holder = activity.station->node;
    send_home(notice);
}

static enum run_state start_group(struct run *run, struct reader *unused)
{
    (void)unused;
    struct group_run *group = as_group(run);
    struct group_order order = *NOTE(struct group_order, run->input);
    const bytes_token *list = run->input->token;
    group->fork = run->input->step;
    group->threads = list->bytes.cap_data_;
    group->processes = list->more.cap_data_;
    group->team_size = (uint32_t)(list->bytes.cap_count_ / sizeof *group->threads);
    group->status.group = order.group;
    group->may_be_saved = order.may_be_saved;
    group->fence_spacing = group->steps_fenced = order.may_be_saved ? FIRST_SPACING_WITH_RETRY : FIRST_SPACING;
    group->fenced_at = clock_ns();
    for (uint32_t i = 0; i < group->team_size; i++)
        group->count += group->threads[i] == run->station->node;
    struct member *member = group->members = allocate_zeroed(group->count, sizeof *member);
    for (uint32_t i = 0; i < group->team_size; i++)
        if (group->threads[i] == run->station->node)
            *member++ = (struct member){.index = i, .next_fence = group->fence_spacing};
    notify_home(envelope_with_note(run->input, ENVELOPE_NOTICE, TOPIC_READY, false));
    return RUN_WAITS;
}

static int compare_with_member(const void *index, const void *member)
{
    uint32_t left = *(const uint32_t *)index, right = ((const struct member *)member)->index;
    return (left > right) - (left < right);
}

// Mostly they are consecutive.
struct member *find_member(const struct group_run *group, uint32_t index)
{
    uint32_t guess = index - group->members->index;
    if (LIKELY(guess < group->count && group->members[guess].index == index))
        return &group->members[guess];
    return bsearch(&index, group->members, group->count, sizeof *group->members, compare_with_member);
}

static enum run_state group_state(const struct group_run *group)
{
    if (UNLIKELY(group->run.has_failed || group->ended == group->count))
        return RUN_DONE;
    return group->first_ready ? RUN_CAN_SPLIT : RUN_WAITS;
}

// Letters

struct envelope *group_new_letter(struct group_run *group, const struct step *step, uint32_t thread, int topic)
{
    struct envelope *letter = envelope_with_note(group->run.input, ENVELOPE_LETTER, topic, false);
    note_of(letter)->must_arrive = true;
    letter->step = step;
    letter->to = thread;
    return letter;
}

void group_send_letter(struct group_run *group, struct envelope *letter)
{
    group->status.letters_sent++;
    send_to_thread(letter);
}

static void answer_probe(struct group_run *group, struct envelope *probe)
{
    group->status.is_stuck = group->waiting + group->ended == group->count && !group->first_ready;
    *NOTE(struct group_status, probe) = group->status;
    notify_home(probe);
}

static void send_copy_home(struct member *member)
{
    struct envelope *copy = envelope_with_note(member->envelope, ENVELOPE_NOTICE, TOPIC_SAVE, true);
    *NOTE(uint32_t, copy) = member->met;
    copy->token = token_keep(member->envelope->token);
    copy->place = member->index;
    copy->cause = member->envelope->cause;
    notify_home(copy);
}

// The program's functions

void group_fail_between(struct group_run *group, const struct step *one, const struct step *other)
{
    if (one == other)
        run_fail(&group->run, DISAGREEMENT "the sources of the exchange at line %d differ between them",
                 one->source.line);
    else
        run_fail(&group->run, DISAGREEMENT "one is at the collective at line %d, and another at that at line %d",
                 MIN(one->source.line, other->source.line), MAX(one->source.line, other->source.line));
}

void *group_split(struct group_run *group, struct envelope *member, int source, enum event_role role)
{
    const cap_rt_source *from = &member->step->source.collective->sources[source];
    void *part = NULL;
    function_begin(member->step->branches[source].split, member);
    if (from->split_kind == cap_rt_split_function) {
        from->split(scope_of(member), member->token, &part);
        check_part_is_new(&part, member->token, NULL);
    } else if (from->split_kind != cap_rt_split_void) {
        part = from->split_kind == cap_rt_split_copy ? token_copy(member->token) : token_share(member->token);
    }
    if (UNLIKELY(observing))
        member->cause =
            function_observe((struct event){.role = role, .bytes = token_measure(part).bytes, .cause = member->cause});
    if (LIKELY(function_end()))
        return part;
    group->run.has_failed = true;
    cap_delete(part);
    return NULL;
}

void group_merge(struct group_run *group, struct envelope *member, int source, void *part, event_id cause,
                 enum event_role role)
{
    const cap_rt_source *from = &member->step->source.collective->sources[source];
    if (UNLIKELY(!part || !from->merge)) {
        if (observing)
            member->cause = observe_join(group->run.station->node, member->cause, cause);
        return;
    }
    function_begin(member->step->branches[source].merge, member);
    from->merge(scope_of(member), member->token, part);
    if (UNLIKELY(observing))
        member->cause = function_observe((struct event){
            .role = role, .bytes = token_measure(part).bytes, .cause = cause, .second_cause = member->cause});
    group->run.has_failed |= !function_end();
}

// Members

static struct envelope *stop_waiting(struct group_run *group, struct member *member)
{
    struct envelope *envelope = member->envelope;
    member->envelope = NULL;
    group->waiting--;
    group->run.station->waiting_members--;
    return envelope;
}

void member_go_on(struct group_run *group, struct member *member, const struct step *step)
{
    struct envelope *envelope = stop_waiting(group, member);
    member->met++;
    envelope->step = step;
    advance(envelope);
}

// A member comes to a fence only when all have passed the one before, and ends only when all have passed its last.
static void proceed(struct group_run *group, struct member *member)
{
    const struct step *step = member->envelope->step;
    const cap_rt_collective *collective = step->source.collective;
    bool is_at_fence = collective && member->met == member->next_fence;
    member->is_held = (is_at_fence || !collective) && member->fences > group->fences_passed;
    if (UNLIKELY(member->is_held))
        return;
    if (UNLIKELY(is_at_fence)) {
        if (group->saves_after_fence)
            send_copy_home(member);
        member->next_fence += group->fence_spacing;
        fence_arrive(group, ++member->fences);
    }
    member->history = (member->history ^ step->number) * 0x100000001b3;
    if (UNLIKELY(group->run.has_failed))
        return;
    if (!collective) {
        memcpy(history_of(member->envelope, group->fork), &member->history, sizeof member->history);
        group->ended++;
        member_go_on(group, member, step->next);
    } else if (collective->kind == cap_rt_exchange) {
        exchange_arrive(group, member);
    } else {
        meeting_arrive(group, member);
    }
}

void member_make_ready(struct group_run *group, struct member *member)
{
    if (member->is_ready)
        return;
    member->is_ready = true;
    member->next_ready = NULL;
    *(group->first_ready ? &group->last_ready->next_ready : &group->first_ready) = member;
    group->last_ready = member;
}

void group_pass_fence(struct group_run *group, uint32_t spacing, bool saves)
{
    group->fences_passed++;
    group->fence_spacing = spacing;
    group->saves_after_fence = saves;
    for (struct member *member = group->members; member < group->members + group->count; member++)
        if (member->is_held)
            member_make_ready(group, member);
}

static void serve_ready_member(struct group_run *group)
{
    struct member *member = group->first_ready;
    group->first_ready = member->next_ready;
    member->is_ready = false;
    if (member->is_held)
        proceed(group, member);
    else
        exchange_finish(group, member);
}

static HOT_LOOP enum run_state serve_group(struct run *run)
{
    if (group_state(as_group(run)) == RUN_CAN_SPLIT)
        serve_ready_member(as_group(run));
    return group_state(as_group(run));
}

static void take_letter(struct group_run *group, struct envelope *letter)
{
    int topic = note_of(letter)->topic;
    group->status.letters_received += topic == TOPIC_PART || topic == TOPIC_MEETING;
    if (LIKELY(topic == TOPIC_PART)) {
        exchange_take_letter(group, letter);
    } else if (topic == TOPIC_MEETING) {
        meeting_take_letter(group, letter);
    } else if (topic == TOPIC_PROBE) {
        answer_probe(group, letter);
    } else {
        group->wants_saving = true;
        envelope_free(letter);
    }
}

static HOT_LOOP enum run_state take_for_group(struct run *run, struct envelope *envelope)
{
    struct group_run *group = as_group(run);
    if (UNLIKELY(run->has_failed)) {
        (envelope->kind == ENVELOPE_TOKEN ? bury : envelope_free)(envelope);
    } else if (envelope->kind == ENVELOPE_LETTER) {
        take_letter(group, envelope);
    } else {
        struct member *member = find_member(group, envelope->place);
        member->envelope = envelope;
        group->waiting++;
        group->status.arrivals++;
        run->station->waiting_members++;
        proceed(group, member);
    }
    // One that has just become ready need not wait for a turn.
    if (group->first_ready && !run->has_failed && !run->is_ready)
        serve_ready_member(group);
    return group_state(group);
}

static enum run_state cancel_group(struct run *run)
{
    return group_state(as_group(run));
}

static void close_group(struct run *run)
{
    struct group_run *group = as_group(run);
    for (struct member *member = group->members; member < group->members + group->count; member++) {
        if (member->envelope)
            bury(stop_waiting(group, member));
        free_envelopes(member->letters);
    }
    exchanges_close(group);
    meetings_close(group);
    free(group->members);
    group->status.is_stuck = true;
    *NOTE(struct group_status, run->input) = group->status;
}

const struct construct_kind group_kind = {
    .size = sizeof(struct group_run),
    .gets_letters = true,
    .start = start_group,
    .split = serve_group,
    .take = take_for_group,
    .cancel = cancel_group,
    .close = close_group,
};
