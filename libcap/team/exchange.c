// `exchange`. A group evaluates the sources of every member of the team, which gives its own members both their sources
// and their readers. That plan lasts, unless the sources depend on a loop's variable.

#include "group.h"

// One member reads from another, by one source.
struct edge {
    uint32_t own;     // the position of the group's member at this end
    uint32_t other;   // the index of the member at the other
    uint32_t ordinal; // among all that the reader reads
    uint32_t source;
    uint64_t variable; // the bytes of the source's own
};

struct edges {
    struct edge *all; // by `own`
    size_t count;
    size_t *firsts; // for each of the group's members, and one more
};

struct plan {
    const struct step *step;
    uint32_t collective, users; // these two: if its sources vary
    uint64_t digest;            // of all edges of the team
    struct edges readers, sources;
    struct envelope **sorted; // room for one member's letters
    struct plan *next;
};

struct part_note {
    uint32_t reader, collective, ordinal;
    uint64_t digest;
};

// Planning

static void add_edge(struct edges *edges, struct edge edge)
{
    if ((edges->count & (edges->count - 1)) == 0)
        edges->all = reallocate(edges->all, 2 * edges->count + 1, sizeof *edges->all);
    edges->all[edges->count++] = edge;
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *left = a, *right = b;
    uint32_t lefts[] = {left->own, left->source, left->other, left->ordinal};
    uint32_t rights[] = {right->own, right->source, right->other, right->ordinal};
    for (int i = 0; i < 4; i++)
        if (lefts[i] != rights[i])
            return lefts[i] < rights[i] ? -1 : 1;
    return 0;
}

// Returns the most that one member has.
static size_t index_edges(struct edges *edges, uint32_t members)
{
    size_t most = 0;
    edges->firsts = allocate_zeroed(members + 1, sizeof *edges->firsts);
    for (size_t i = 0; i < edges->count; i++)
        edges->firsts[edges->all[i].own + 1]++;
    for (uint32_t i = 0; i < members; i++) {
        most = MAX(most, edges->firsts[i + 1]);
        edges->firsts[i + 1] += edges->firsts[i];
    }
    return most;
}

static uint32_t position_of(const struct group_run *group, uint32_t index)
{
    return (uint32_t)(find_member(group, index) - group->members);
}

static void plan_reader(struct plan *plan, struct group_run *group, void *scope, uint32_t reader)
{
    const cap_rt_collective *collective = plan->step->source.collective;
    uint32_t here = group->run.station->node, ordinal = 0;
    group->fork->source.construct->set_index(scope, reader);
    for (uint32_t number = 0; number < (uint32_t)collective->source_count; number++) {
        const cap_rt_source *source = &collective->sources[number];
        if (source->begin)
            source->begin(scope, NULL);
        for (bool is_first = true; !activity.failure && (source->begin ? source->more(scope, NULL) : is_first);
             is_first = false) {
            long long from = source->from(scope, NULL);
            uint64_t variable = 0;
            memcpy(&variable, (char *)scope + source->variable_offset, MIN(source->variable_size, sizeof variable));
            if (source->begin)
                source->advance(scope, NULL);
            if (from < 0 || from >= group->team_size)
                continue;
            plan->digest = (plan->digest ^ ((uint64_t)reader << 32 | (uint64_t)from)) * 0x9e3779b97f4a7c15 + number;
            plan->digest ^= plan->digest >> 32;
            if (group->threads[from] == here)
                add_edge(&plan->readers,
                         (struct edge){position_of(group, (uint32_t)from), reader, ordinal, number, variable});
            if (group->threads[reader] == here)
                add_edge(&plan->sources,
                         (struct edge){position_of(group, reader), (uint32_t)from, ordinal, number, variable});
            ordinal++;
        }
    }
}

static OUT_OF_LINE struct plan *make_plan(struct group_run *group, struct member *member)
{
    struct plan *plan = allocate_zeroed(1, sizeof *plan);
    *plan = (struct plan){
        .step = member->envelope->step, .collective = member->met, .users = group->count, .next = group->plans};
    group->plans = plan;
    struct envelope *scratch = envelope_with_note(member->envelope, ENVELOPE_NOTICE, 0, true);
    for (uint32_t reader = 0; reader < group->team_size && !activity.failure; reader++)
        plan_reader(plan, group, scope_of(scratch), reader);
    group->run.has_failed |= expression_has_failed(member->envelope);
    envelope_free(scratch);
    if (plan->readers.count)
        qsort(plan->readers.all, plan->readers.count, sizeof *plan->readers.all, compare_edges);
    index_edges(&plan->readers, group->count);
    plan->sorted = allocate_zeroed(index_edges(&plan->sources, group->count), sizeof *plan->sorted);
    return plan;
}

static bool sources_vary(const struct step *step)
{
    return step->source.collective->flags & cap_rt_sources_vary;
}

static struct plan *find_plan(struct group_run *group, struct member *member)
{
    const struct step *step = member->envelope->step;
    for (struct plan *plan = group->plans; plan; plan = plan->next)
        if (plan->step == step && (!sources_vary(step) || plan->collective == member->met))
            return plan;
    return make_plan(group, member);
}

static OUT_OF_LINE void free_plan(struct group_run *group, struct plan *plan)
{
    struct plan **link = &group->plans;
    while (*link != plan)
        link = &(*link)->next;
    *link = plan->next;
    void *tables[] = {plan->readers.all,    plan->readers.firsts, plan->sources.all,
                      plan->sources.firsts, plan->sorted,         plan};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        free(tables[i]);
}

void exchanges_close(struct group_run *group)
{
    while (group->plans)
        free_plan(group, group->plans);
}

// Exchanging

static void set_variable(struct envelope *member, const struct edge *edge)
{
    const cap_rt_source *source = &member->step->source.collective->sources[edge->source];
    if (source->variable_size)
        memcpy((char *)scope_of(member) + source->variable_offset, &edge->variable,
               MIN(source->variable_size, sizeof edge->variable));
}

// A part left NULL travels too, since the reader cannot know.
static void send_parts(struct group_run *group, struct member *member, const struct plan *plan)
{
    struct envelope *envelope = member->envelope;
    const size_t *firsts = &plan->readers.firsts[member - group->members];
    void (*set_index)(void *, long long) = group->fork->source.construct->set_index;
    bool leaves_process = false;
    for (size_t i = firsts[0]; i < firsts[1] && !group->run.has_failed; i++) {
        const struct edge *edge = &plan->readers.all[i];
        uint32_t thread = group->threads[edge->other];
        set_index(scope_of(envelope), edge->other);
        set_variable(envelope, edge);
        struct envelope *letter = group_new_letter(group, envelope->step, thread, TOPIC_PART);
        letter->token = group_split(group, envelope, (int)edge->source, ROLE_EXCHANGE);
        letter->cause = envelope->cause;
        note_of(letter)->payload = PAYLOAD_SOURCE + edge->source;
        *NOTE(struct part_note, letter) = (struct part_note){edge->other, member->met, edge->ordinal, plan->digest};
        group->bytes_sent += letter->size + token_measure(letter->token).owned;
        leaves_process |= layout.nodes[thread].process != layout.self;
        if (thread == group->run.station->node && vary(1, 2))
            exchange_take_letter(group, letter);
        else
            group_send_letter(group, letter);
    }
    set_index(scope_of(envelope), member->index);
    if (leaves_process)
        send_now();
}

static bool is_due(struct group_run *group, const struct member *member, struct envelope *letter)
{
    const struct part_note *note = NOTE(struct part_note, letter);
    if (note->collective != member->met)
        return false;
    if (UNLIKELY(letter->step != member->plan->step || note->digest != member->plan->digest) && !group->run.has_failed)
        group_fail_between(group, letter->step, member->plan->step);
    return true;
}

void exchange_arrive(struct group_run *group, struct member *member)
{
    struct plan *plan = find_plan(group, member);
    send_parts(group, member, plan);
    const size_t *firsts = &plan->sources.firsts[member - group->members];
    member->plan = plan;
    member->history += plan->digest;
    member->missing = (uint32_t)(firsts[1] - firsts[0]);
    for (struct envelope *letter = member->letters; letter; letter = letter->next)
        member->missing -= is_due(group, member, letter);
    if (!member->missing)
        member_make_ready(group, member);
}

void exchange_take_letter(struct group_run *group, struct envelope *letter)
{
    struct member *member = find_member(group, NOTE(struct part_note, letter)->reader);
    letter->next = member->letters;
    member->letters = letter;
    if (member->plan && is_due(group, member, letter) && --member->missing == 0)
        member_make_ready(group, member);
}

void exchange_finish(struct group_run *group, struct member *member)
{
    struct plan *plan = member->plan;
    struct envelope *envelope = member->envelope;
    member->plan = NULL;
    for (struct envelope **link = &member->letters, *letter; (letter = *link);) {
        if (NOTE(struct part_note, letter)->collective == member->met) {
            plan->sorted[NOTE(struct part_note, letter)->ordinal] = letter;
            *link = letter->next;
        } else {
            link = &letter->next;
        }
    }
    const size_t *firsts = &plan->sources.firsts[member - group->members];
    for (size_t i = firsts[0]; i < firsts[1]; i++) {
        const struct edge *edge = &plan->sources.all[i];
        struct envelope *letter = plan->sorted[edge->ordinal];
        set_variable(envelope, edge);
        if (LIKELY(!group->run.has_failed))
            group_merge(group, envelope, (int)edge->source, letter->token, letter->cause, ROLE_EXCHANGE);
        envelope_free(letter);
    }
    if (sources_vary(plan->step) && --plan->users == 0)
        free_plan(group, plan);
    if (LIKELY(!group->run.has_failed))
        member_go_on(group, member, envelope->step->next);
}
