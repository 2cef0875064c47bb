// The rules for teams. They make every member meet the same collectives in the same order, so none waits for ever.
#include "check/schedule.h"

void check_team_header(struct unit *unit, struct loop *loop)
{
    if (!read_counted_loop(unit, loop, "a team"))
        return;
    const char *name = loop->variable->text;
    if (is(loop->start.first, "0") && loop->start.first + 1 == loop->start.end && !loop->includes_bound &&
        is_empty(loop->stride))
        return;
    error_at(unit, inside(loop->parenthesis), "the members of a team are numbered from 0, one by one");
    hint(unit, "write '(int %s = 0; %s < n; %s++)', and compute other values from '%s'", name, name, name, name);
}

static bool names_hint(const struct checker *checker, const struct scope *scope, const struct lexeme *word)
{
    return is_hint(table_get(&checker->unit->shared, word->text)) && !scope_of(scope, word->text) &&
           !is_parameter(checker, word->text);
}

// The first word whose value may differ from one member to the next, or NULL.
static struct lexeme *word_that_differs(const struct checker *checker, const struct scope *scope, struct span text)
{
    for (struct lexeme *at = text.first; at < text.end; at++) {
        const struct scope *owner = scope_of(scope, at->text);
        if (is_plain_name(at) &&
            (is(at, "thisTokenP") || names_hint(checker, scope, at) || (owner && owner->step == checker->team)))
            return at;
    }
    return NULL;
}

static void check_all_come(const struct checker *checker, const struct collective *collective)
{
    struct unit *unit = checker->unit;
    for (const struct branching *branching = checker->branching; branching; branching = branching->outer) {
        struct step *step = branching->step;
        struct lexeme *word = word_that_differs(checker, branching->scope,
                                                inside(step->loop ? step->loop->parenthesis : step->condition));
        if (!word || step->is_reported)
            continue;
        step->is_reported = true;
        error_at(unit, only(word), "'%s' may differ between members, so some could skip the '%s' that others wait in",
                 word->text, collective->keyword->text);
        note_at(unit, only(collective->keyword), "every member must come here, and as often");
        if (step->loop)
            hint(unit, "give all the same count, as a parameter, or let them vote: 'while any (condition)'");
        else
            hint(unit, "let them vote, with '%s any (...)' or '%s all (...)'", step->head.first->text,
                 step->head.first->text);
    }
}

static bool check_place(const struct checker *checker, const struct collective *collective)
{
    struct unit *unit = checker->unit;
    const char *name = collective->keyword->text;
    if (!checker->team) {
        error_at(unit, only(collective->keyword), "'%s' stands only in the schedule of a team, in the same operation",
                 name);
        hint(unit, "put it inside 'team (Worker[*]) indexed (int i = 0; i < n; i++) parallel (...) ( ... )'");
    } else if (checker->construct != checker->team) {
        error_at(unit, only(collective->keyword),
                 "'%s' stands in the team's own schedule, not in a construct inside it", name);
        note_at(unit, checker->construct->head,
                "each member has any number of parts here: move it before or after this");
    } else {
        check_all_come(checker, collective);
        return true;
    }
    return false;
}

// A word that capc does not know may be a macro that hides a loop's variable.
static bool may_vary(const struct checker *checker, const struct scope *scope, const struct branch *source,
                     struct span text)
{
    bool is_in_loop = false;
    for (const struct branching *branching = checker->branching; branching; branching = branching->outer)
        is_in_loop |= branching->step->loop != NULL;
    for (struct lexeme *at = text.first; at < text.end && is_in_loop; at++) {
        if (!is_plain_name(at) || is_basic_type(at))
            continue;
        const struct scope *owner = scope_of(scope, at->text);
        bool is_known = owner || is_parameter(checker, at->text) || table_get(&checker->unit->shared, at->text) ||
                        table_get(&checker->unit->functions, at->text) || at->item;
        if (owner ? owner->loop != source->loop && owner->step->head.first > checker->team->head.first : !is_known)
            return true;
        if (at->item)
            at = at->item->text.end - 1;
    }
    return false;
}

static void check_same_everywhere(const struct checker *checker, const struct scope *scope, struct span text)
{
    reject_name(checker->unit, text, "thisTokenP", "the expressions of a source",
                "other members work them out too: the split and the merge are given the tokens, and a part left NULL "
                "is not merged");
    for (struct lexeme *at = text.first; at < text.end; at++) {
        if (is_plain_name(at) && names_hint(checker, scope, at)) {
            error_at(checker->unit, only(at), "the expressions of a source cannot use the hint '%s'", at->text);
            hint(checker->unit, "they must give the same in every process: pass the value as a parameter");
        }
    }
}

static void check_source(const struct checker *checker, const struct scope *scope, struct step *step,
                         struct branch *source)
{
    struct collective *collective = step->collective;
    struct scope with_variable = {scope, step, source->loop, 0};
    struct span header = inside(source->loop ? source->loop->parenthesis : NULL);
    if (source->loop) {
        scope = &with_variable;
        check_loop(checker, scope, source->loop, NULL);
    }
    check_source_helpers(checker->unit, step, source);
    const struct span expressions[] = {source->from, inside(source->split.arguments), inside(source->merge.arguments)};
    bool is_exchange = collective->kind == COLLECTIVE_EXCHANGE;
    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        check_expression(checker, scope, is_exchange ? NULL : step->input_type, expressions[i]);
        if (is_exchange)
            check_same_everywhere(checker, scope, expressions[i]);
    }
    check_same_everywhere(checker, scope, header);
    if (collective->team)
        collective->sources_vary |=
            may_vary(checker, scope, source, header) || may_vary(checker, scope, source, source->from);
}

void check_collective(const struct checker *checker, const struct scope *scope, struct step *step)
{
    struct collective *collective = step->collective;
    bool is_allreduce = collective->kind == COLLECTIVE_ALLREDUCE;
    read_modifiers(checker->unit, &collective->modifiers, is_allreduce ? "ordered" : "",
                   is_allreduce ? "this 'allreduce'" : "this 'exchange'");
    if (check_place(checker, collective))
        collective->team = checker->team;
    if (collective->combine.arguments) {
        error_at(checker->unit, group(collective->combine.arguments),
                 "'%s' combines for all the members, so it takes no arguments", collective->combine.name->text);
        hint(checker->unit, "put what it needs in the part");
        collective->combine.function = NULL;
    }
    for (struct branch *source = collective->sources; source; source = source->next)
        check_source(checker, scope, step, source);
}
