// `allreduce`, votes and fences. Each group folds what its members bring and hands that to its process's *delegate*,
// the group with the process's first member. The delegates double recursively: in each round two swap all that they
// have, and both fold it in the same order, so all end with the same bits. If their number is not a power of two, the
// first few pair up beforehand, and one of each pair is told the outcome afterwards.

#include "constructs/places.h"
#include "constructs/tree.h"
#include "group.h"

// Stages. Round k of the doubling is STAGE_DOUBLING + k.
enum { STAGE_MEMBERS, STAGE_GROUPS, STAGE_PAIRING, STAGE_DOUBLING, STAGE_OUTCOME = 255 };

// What members bring beside parts is OR-ed. At a fence, the lowest bit set is the spacing of the next ones.
enum { VOTE_YES = 1, VOTE_NO = 2, WIDEST_SPACING = 64, FENCE_SAVES = 2 * WIDEST_SPACING };

enum {
    BYTES_BETWEEN_FENCES = 8 << 20, // that a group sends; its readers may have to keep twice this
    NS_BETWEEN_FENCES = 100000000,  // with `retry`, since members are saved at fences
};

struct meeting_place {
    uint32_t *delegates; // their threads, in the order of their first members
    uint32_t delegate_count, rank, pairs;
    uint32_t *groups; // the threads of this process's other groups, if this is the delegate
    uint32_t group_count, members_in_process;
};

struct meeting {
    struct group_run *group;
    uint32_t number;
    const struct step *step; // NULL for a fence
    int stage;
    uint32_t members; // whose parts the tree holds, until the doubling
    uint32_t bits;
    struct tree tree;
    struct envelope *letters; // that are not yet due
    uint32_t letters_taken;   // in this stage
    event_id cause;
    struct meeting *next;
};

struct meeting_note {
    uint32_t number, bits, letters; // so many came together
    uint32_t first, size;           // of the block
    uint8_t stage;
    bool is_fence;
};

static void add_unique(uint32_t *threads, uint32_t *count, uint32_t thread)
{
    for (uint32_t i = *count; i-- > 0;)
        if (threads[i] == thread)
            return;
    threads[(*count)++] = thread;
}

static OUT_OF_LINE struct meeting_place *find_place(const struct group_run *group)
{
    struct meeting_place *place = allocate_zeroed(1, sizeof *place);
    uint32_t here = group->run.station->node;
    int own = group->processes[group->members->index];
    bool *has_delegate = allocate_zeroed((size_t)layout.mapped_process_count, sizeof *has_delegate);
    place->delegates = allocate_zeroed((size_t)layout.mapped_process_count, sizeof *place->delegates);
    place->groups = allocate_zeroed(MIN(group->team_size, layout.node_count), sizeof *place->groups);
    for (uint32_t i = 0; i < group->team_size; i++) {
        uint32_t thread = group->threads[i];
        int process = group->processes[i];
        if (!has_delegate[process]) {
            place->rank = process == own ? place->delegate_count : place->rank;
            place->delegates[place->delegate_count++] = thread;
        }
        has_delegate[process] = true;
        place->members_in_process += process == own;
        if (process == own && thread != here && place->delegates[place->rank] == here)
            add_unique(place->groups, &place->group_count, thread);
    }
    free(has_delegate);
    place->pairs = place->delegate_count - (1U << (31 - __builtin_clz(place->delegate_count)));
    return place;
}

static void combine_parts(void *context, void *left, const void *right)
{
    struct meeting *meeting = context;
    struct run *run = &meeting->group->run;
    if (run->has_failed)
        return;
    function_begin(meeting->step->whole, run->input);
    meeting->step->source.collective->combine(scope_of(run->input), left, (void *)right);
    if (UNLIKELY(observing))
        meeting->cause = function_observe((struct event){.role = ROLE_ALLREDUCE, .cause = meeting->cause});
    run->has_failed |= !function_end();
}

static bool keeps_order(const struct meeting *meeting)
{
    return meeting->step && meeting->step->source.collective->flags & cap_rt_ordered;
}

// NULL if members disagree on its step.
static struct meeting *find_meeting(struct group_run *group, uint32_t number, const struct step *step)
{
    struct meeting *meeting = group->meetings;
    while (meeting && (meeting->number != number || !meeting->step != !step))
        meeting = meeting->next;
    if (meeting && meeting->step != step) {
        group_fail_between(group, step, meeting->step);
        return NULL;
    }
    if (meeting)
        return meeting;
    if (UNLIKELY(!group->place))
        group->place = find_place(group);
    meeting = block_allocate(sizeof *meeting);
    *meeting = (struct meeting){.group = group, .number = number, .step = step, .next = group->meetings};
    meeting->tree = (struct tree){.is_ordered = keeps_order(meeting), .combine = combine_parts, .context = meeting};
    return group->meetings = meeting;
}

static void free_meeting(struct meeting *meeting)
{
    struct meeting **link = &meeting->group->meetings;
    while (*link != meeting)
        link = &(*link)->next;
    *link = meeting->next;
    tree_close(&meeting->tree);
    free_envelopes(meeting->letters);
    block_free(meeting, sizeof *meeting);
}

void meetings_close(struct group_run *group)
{
    while (group->meetings)
        free_meeting(group->meetings);
    if (group->place) {
        free(group->place->delegates);
        free(group->place->groups);
    }
    free(group->place);
}

static void note_cause(struct meeting *meeting, event_id cause)
{
    if (UNLIKELY(observing))
        meeting->cause = observe_join(meeting->group->run.station->node, meeting->cause, cause);
}

// One letter for each block of the tree, which keeps its values unless it `gives` them.
static void send_tree(struct meeting *meeting, uint32_t thread, int stage, bool gives)
{
    struct group_run *group = meeting->group;
    for (struct tree_block *block = meeting->tree.blocks; block < meeting->tree.blocks + meeting->tree.count; block++) {
        struct envelope *letter =
            group_new_letter(group, meeting->step ? meeting->step : group->fork, thread, TOPIC_MEETING);
        note_of(letter)->payload = PAYLOAD_SOURCE;
        *NOTE(struct meeting_note, letter) =
            (struct meeting_note){meeting->number,       meeting->bits,  meeting->tree.count, (uint32_t)block->first,
                                  (uint32_t)block->size, (uint8_t)stage, !meeting->step};
        letter->token = gives ? block->value : token_copy(block->value);
        letter->cause = meeting->cause;
        group_send_letter(group, letter);
    }
    if (gives)
        meeting->tree.count = 0;
    if (layout.nodes[thread].process != layout.self && (meeting->step || stage != STAGE_OUTCOME))
        send_now();
}

// Folds in the letters of this stage. Returns whether that was all of them.
static bool read_letters(struct meeting *meeting)
{
    bool is_all = false;
    for (struct envelope **link = &meeting->letters, *letter; (letter = *link);) {
        struct meeting_note note = *NOTE(struct meeting_note, letter);
        if (note.stage != meeting->stage) {
            link = &letter->next;
            continue;
        }
        *link = letter->next;
        meeting->bits |= note.bits;
        meeting->members += note.size;
        is_all = ++meeting->letters_taken == note.letters;
        note_cause(meeting, letter->cause);
        tree_add(&meeting->tree, (struct tree_block){note.first, note.size, letter->token, false});
        letter->token = NULL;
        envelope_free(letter);
    }
    return is_all;
}

static void enter_stage(struct meeting *meeting, int stage)
{
    meeting->stage = stage;
    meeting->letters_taken = 0;
}

static void tell_members(struct meeting *meeting, void *total)
{
    struct group_run *group = meeting->group;
    const struct step *step = meeting->step;
    int kind = step->source.collective->kind;
    bool is_yes = kind == cap_rt_vote_any ? meeting->bits & VOTE_YES : !(meeting->bits & VOTE_NO);
    for (struct member *member = group->members; member < group->members + group->count && !group->run.has_failed;
         member++) {
        struct envelope *envelope = member->envelope;
        if (kind == cap_rt_allreduce)
            group_merge(group, envelope, 0, total, meeting->cause, ROLE_ALLREDUCE);
        else if (UNLIKELY(observing))
            envelope->cause = observe_mark(MARK_VOTE, group->run.station->node, meeting->cause, is_yes);
        if (!group->run.has_failed)
            member_go_on(group, member, kind == cap_rt_allreduce || is_yes ? step->next : step->other);
    }
}

static void conclude_meeting(struct meeting *meeting)
{
    struct group_run *group = meeting->group;
    const struct meeting_place *place = group->place;
    void *total = tree_collapse(&meeting->tree, NULL);
    tree_add(&meeting->tree, (struct tree_block){.size = 1, .value = total});
    if (place->delegates[place->rank] == group->run.station->node && !group->run.has_failed) {
        if (place->rank < 2 * place->pairs && place->rank % 2)
            send_tree(meeting, place->delegates[place->rank - 1], STAGE_OUTCOME, false);
        for (uint32_t i = 0; i < place->group_count; i++)
            send_tree(meeting, place->groups[i], STAGE_OUTCOME, false);
    }
    if (meeting->step)
        tell_members(meeting, total);
    else
        group_pass_fence(group, meeting->bits & -meeting->bits, meeting->bits & FENCE_SAVES);
    free_meeting(meeting);
}

// A delegate's number among those that double.
static uint32_t doubling_rank(const struct meeting_place *place)
{
    return place->rank < 2 * place->pairs ? place->rank / 2 : place->rank - place->pairs;
}

// Returns false if the doubling is over.
static bool begin_round(struct meeting *meeting, int round)
{
    const struct meeting_place *place = meeting->group->place;
    uint32_t partner = doubling_rank(place) ^ 1U << round;
    if (1U << round >= place->delegate_count - place->pairs)
        return false;
    enter_stage(meeting, STAGE_DOUBLING + round);
    send_tree(meeting, place->delegates[partner < place->pairs ? 2 * partner + 1 : partner + place->pairs],
              meeting->stage, false);
    return true;
}

// Returns false if there is no other process to hear from.
static bool leave_process(struct meeting *meeting)
{
    const struct meeting_place *place = meeting->group->place;
    bool is_paired = place->rank < 2 * place->pairs;
    if (!keeps_order(meeting)) { // From here on the processes are the leaves of the tree.
        meeting->tree.is_ordered = true;
        meeting->tree.blocks->first = 2 * doubling_rank(place) + (is_paired ? place->rank % 2 : 0);
        meeting->tree.blocks->size = is_paired ? 1 : 2;
    }
    if (!is_paired)
        return begin_round(meeting, 0);
    if (place->rank % 2 == 0)
        send_tree(meeting, place->delegates[place->rank + 1], STAGE_PAIRING, true);
    enter_stage(meeting, place->rank % 2 ? STAGE_PAIRING : STAGE_OUTCOME);
    return true;
}

// Goes through as many stages as the letters so far allow. It may free the meeting.
static void continue_meeting(struct meeting *meeting)
{
    struct group_run *group = meeting->group;
    const struct meeting_place *place = group->place;
    for (bool goes_on = true; goes_on && !group->run.has_failed;) {
        int stage = meeting->stage;
        bool has_all = stage != STAGE_MEMBERS && read_letters(meeting);
        if (stage == STAGE_MEMBERS || (stage == STAGE_GROUPS ? meeting->members < place->members_in_process : !has_all))
            return;
        goes_on = stage == STAGE_GROUPS ? leave_process(meeting)
                                        : stage != STAGE_OUTCOME && begin_round(meeting, stage + 1 - STAGE_DOUBLING);
    }
    if (!group->run.has_failed)
        conclude_meeting(meeting);
}

static void add_member(struct meeting *meeting, uint32_t index, void *part)
{
    struct group_run *group = meeting->group;
    uint32_t delegate = group->place->delegates[group->place->rank];
    tree_add(&meeting->tree, (struct tree_block){.first = index, .size = 1, .value = part});
    if (++meeting->members < group->count)
        return;
    if (delegate != group->run.station->node)
        send_tree(meeting, delegate, STAGE_GROUPS, true);
    enter_stage(meeting, delegate == group->run.station->node ? STAGE_GROUPS : STAGE_OUTCOME);
    continue_meeting(meeting);
}

void meeting_arrive(struct group_run *group, struct member *member)
{
    struct envelope *envelope = member->envelope;
    const struct step *step = envelope->step;
    struct meeting *meeting = find_meeting(group, member->met, step);
    if (!meeting)
        return;
    void *part = NULL;
    if (step->source.collective->kind == cap_rt_allreduce) {
        part = group_split(group, envelope, 0, ROLE_ALLREDUCE);
    } else {
        group->run.has_failed |= reads_changed_global(envelope, step, cap_rt_read_en_route, envelope->holder);
        meeting->bits |= step->source.test(scope_of(envelope), envelope->token) ? VOTE_YES : VOTE_NO;
        group->run.has_failed |= expression_has_failed(envelope);
    }
    note_cause(meeting, envelope->cause);
    add_member(meeting, member->index, part);
}

static uint32_t wanted_spacing(struct group_run *group)
{
    uint64_t now = clock_ns(), steps = group->steps_fenced;
    uint64_t spacing = BYTES_BETWEEN_FENCES * steps / (group->bytes_sent + 1);
    if (group->may_be_saved)
        spacing = MIN(spacing, NS_BETWEEN_FENCES * steps / (now - group->fenced_at + 1));
    group->bytes_sent = 0;
    group->fenced_at = now;
    group->steps_fenced = group->fence_spacing;
    spacing = vary(spacing, 5);
    return (uint32_t)tree_block_size(0, MAX(MIN(spacing, WIDEST_SPACING), 1));
}

void fence_arrive(struct group_run *group, uint32_t number)
{
    struct meeting *meeting = find_meeting(group, number, NULL);
    if (meeting->members + 1 == group->count) {
        meeting->bits |= wanted_spacing(group) | (group->wants_saving ? FENCE_SAVES : 0);
        group->wants_saving = false;
    }
    add_member(meeting, 0, NULL);
}

void meeting_take_letter(struct group_run *group, struct envelope *letter)
{
    const struct meeting_note *note = NOTE(struct meeting_note, letter);
    struct meeting *meeting = find_meeting(group, note->number, note->is_fence ? NULL : letter->step);
    if (!meeting) {
        envelope_free(letter);
        return;
    }
    letter->next = meeting->letters;
    meeting->letters = letter;
    continue_meeting(meeting);
}
