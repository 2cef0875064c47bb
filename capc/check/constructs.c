// The rules for the parallel constructs of a schedule.
#include "check/schedule.h"

static void reject_together(struct unit *unit, struct lexeme *first, struct lexeme *second, const char *reason)
{
    if (!first || !second)
        return;
    error_at(unit, only(second), "'%s' does not go with '%s'", second->text, first->text);
    hint(unit, "remove it: %s", reason);
}

static void check_modifiers(struct unit *unit, struct construct *construct)
{
    static const char *const allowed[] = {"flow_control ordered retry", "flow_control ordered retry reduce team", ""};
    static const char *const names[] = {"this 'parallel while'", "this 'indexed'", "this 'parallel'"};
    struct modifiers *modifiers = &construct->modifiers;
    struct lexeme *on = construct->split_thread ? construct->split_thread->text.first - 1 : NULL;
    read_modifiers(unit, modifiers, allowed[construct->kind], names[construct->kind]);
    reject_together(unit, modifiers->reduce, modifiers->flow_control, "the runtime sizes the ranges that it hands out");
    reject_together(unit, modifiers->reduce, on, "the splits run wherever the work is");
    reject_together(unit, modifiers->team, modifiers->reduce,
                    "the members of a team combine their values with 'allreduce'");
    reject_together(unit, modifiers->team, modifiers->flow_control, "all the members of a team are alive at once");
    reject_together(unit, modifiers->team, on, "a team is split on its home");
}

static void check_is_real(struct unit *unit, const struct path *path, const char *role, const char *reason)
{
    check_indices(unit, path, false);
    if (!path->target || !path->target->members)
        return;
    const struct member *below = path->target->members;
    error_at(unit, path->text, "%s must be a real thread, but '%s' has subprocesses", role, path->target->name->text);
    hint(unit, "%s there: name a thread inside it, as in '%s.%s%s'", reason, spell(&unit->arena, path->text),
         below->name->text, below->size ? "[0]" : "");
}

static void check_result(struct unit *unit, struct result result, token_type input)
{
    token_type type = known_type(unit, result.type->text);
    struct span members = inside(result.initialiser);
    if (type && !is_void(type))
        check_initialisers(unit, table_get(&unit->tokens, type), members);
    if (!result.name && types_differ(type, VOID_TYPE)) {
        error_at(unit, only(result.type), "the result needs a name: write '%s Result'", type);
        fix(unit, only(result.type), "%s Result", type);
    } else if (!result.name || is_empty(members)) {
        return;
    } else if (is_void(type)) {
        error_at(unit, members, "a void result has no members to set");
    } else if (is_copy_of_input(result) && types_differ(type, input)) {
        error_at(unit, members, "the result is '%s', so it cannot start as a copy of the input, which is %s", type,
                 describe_type(unit, input));
        hint(unit, "set its members instead: '%s %s(.member = thisTokenP->member)'", type, result.name->text);
    } else if (!is_copy_of_input(result) && !is(members.first, ".") && !table_get(&unit->macros, members.first->text)) {
        error_at(unit, members, "C has no constructors: name the members of the result");
        hint(unit, "write '%s %s(.member = value, ...)', or '%s(thisTokenP)' for a copy of the input",
             result.type->text, result.name->text, result.name->text);
    }
}

static void check_runs_anywhere(struct unit *unit, const struct helper *helper)
{
    const struct function *function = helper->function ? table_get(&unit->functions, helper->name->text) : NULL;
    while (function && !function->body)
        function = function->earlier;
    struct lexeme *use = function ? find_name(inside(function->body), "cap_self") : NULL;
    if (!use)
        return;
    error_at(unit, only(helper->name), "in a 'reduce', '%s' runs on no thread in particular, so it cannot use cap_self",
             helper->name->text);
    note_at(unit, only(use), "it does so here");
    hint(unit, "keep that state in the tokens, or leave out 'reduce'");
}

static void check_merge_arguments(const struct checker *checker, const struct step *step, const struct helper *merge)
{
    const struct construct *construct = step->construct;
    struct span arguments = inside(merge->arguments);
    if (construct->modifiers.reduce && step->loop->variable)
        reject_name(checker->unit, arguments, step->loop->variable->text, "the arguments of a 'reduce' merge",
                    "a merge may join two partial results: put the index in the part");
    if (construct->modifiers.reduce || construct->split_thread)
        reject_name(
            checker->unit, arguments, "thisTokenP", "the arguments of this merge",
            "the input is on another thread: set a member of the result from it, as in 'Result(.n = thisTokenP->n)'");
}

static void check_reduction(struct unit *unit, const struct step *step, struct branch *branch, struct flow end)
{
    token_type result = known_type(unit, step->construct->result.type->text);
    check_runs_anywhere(unit, &branch->split);
    check_runs_anywhere(unit, &branch->merge);
    if (branch->merge.function && types_differ(end.type, result)) {
        error_at(unit, end.origin, "the schedule of a 'reduce' must give the result's type, %s, but gives %s",
                 describe_type(unit, result), describe_type(unit, end.type));
        hint(unit, "its merge joins parts and partial results alike: let the last step make a %s", result);
    } else {
        check_merge(unit, step, branch);
    }
}

static void check_branch(const struct checker *outer, const struct scope *scope, const struct step *step,
                         struct branch *branch)
{
    struct checker checker = *outer;
    checker.construct = step;
    checker.team = step->construct->modifiers.team ? step : outer->team;
    checker.branching = NULL;
    check_split(checker.unit, step, branch);
    check_expression(&checker, scope, step->input_type, inside(branch->split.arguments));
    struct flow part = {branch->part_type, only(branch->split.name), "the split gives", false};
    struct flow end = check_steps(&checker, scope, branch->body, part);
    branch->output_type = end.type;
    if (step->construct->modifiers.reduce)
        check_reduction(checker.unit, step, branch, end);
    else
        check_merge(checker.unit, step, branch);
    check_merge_arguments(&checker, step, &branch->merge);
    check_expression(&checker, scope, step->input_type, inside(branch->merge.arguments));
}

static void check_header(const struct checker *checker, const struct scope *inner, struct step *step)
{
    const struct construct *construct = step->construct;
    if (!check_loop(checker, inner, step->loop, step->input_type))
        return;
    if (construct->modifiers.team)
        check_team_header(checker->unit, step->loop);
    else if (construct->modifiers.reduce)
        read_counted_loop(checker->unit, step->loop, "a 'reduce'");
}

struct flow check_construct(const struct checker *checker, const struct scope *scope, struct step *step)
{
    struct unit *unit = checker->unit;
    struct construct *construct = step->construct;
    const struct modifiers *modifiers = &construct->modifiers;
    struct scope with_variable = {scope, step, step->loop, 0},
                 with_slot = {step->loop ? &with_variable : scope, step, NULL, next_slot(scope)};
    token_type type = step->input_type;
    check_modifiers(unit, construct);
    check_is_real(unit, &construct->home, "the home of a construct", "the split and the merge run");
    check_path_expressions(checker, scope, type, &construct->home);
    check_result(unit, construct->result, type);
    check_expression(checker, scope, type, inside(construct->result.initialiser));
    check_expression(checker, scope, type, argument_of(modifiers->flow_control));
    check_expression(checker, scope, type, argument_of(modifiers->retry));
    if (step->loop)
        check_header(checker, &with_variable, step);
    if (construct->split_thread) {
        check_is_real(unit, construct->split_thread, "the thread after 'on'", "the split runs");
        check_path_expressions(checker, scope, type, construct->split_thread);
    }
    if (modifiers->team) {
        check_is_real(unit, construct->members, "the thread of a member", "its functions run");
        check_path_expressions(checker, &with_variable, type, construct->members);
    }
    for (struct branch *branch = construct->branches; branch; branch = branch->next)
        check_branch(checker, modifiers->flow_control ? &with_slot : with_slot.outer, step, branch);
    return (struct flow){known_type(unit, construct->result.type->text), only(construct->result.type),
                         "the construct before gives", false};
}
