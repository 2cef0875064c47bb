// Follows the token's type along a schedule, and checks the constructs on the way.
#include "check/check.h"

// The token between two steps, and the place that made it.
struct flow {
    token_type type;
    struct span origin;
    const char *how;
};

// Steps

static struct flow check_steps(const struct checker *checker, const struct scope *scope, struct step *schedule,
                               struct flow flow);

static void note_origin(struct unit *unit, struct flow flow)
{
    note_at(unit, flow.origin, "%s %s", flow.how, describe_type(unit, flow.type));
}

static struct flow check_invoke(const struct checker *checker, const struct scope *scope, struct step *step,
                                struct flow flow)
{
    struct unit *unit = checker->unit;
    const struct invocation *invocation = &step->invocation;
    check_invocation(unit, invocation);
    check_path_expressions(checker, scope, flow.type, &invocation->path);
    check_expression(checker, scope, flow.type, inside(invocation->arguments));
    if (!invocation->operation)
        return (struct flow){0};
    const struct signature *signature = &invocation->operation->signature;
    token_type wanted = known_type(unit, port_type(signature->in));
    if (types_differ(wanted, flow.type)) {
        error_at(unit, step->head, "'%s' takes %s, but is given %s", invocation->name->text,
                 describe_type(unit, wanted), describe_type(unit, flow.type));
        label(unit, "expected %s, found %s", wanted, flow.type);
        note_origin(unit, flow);
        note_at(unit, signature->text, "'%s' is declared here", invocation->name->text);
    }
    return (struct flow){known_type(unit, port_type(signature->out)), step->head, "the step before gives"};
}

static struct flow check_optional_body(const struct checker *checker, const struct scope *scope, struct step *step,
                                       struct flow flow)
{
    struct unit *unit = checker->unit;
    struct flow end = check_steps(checker, scope, step->body, flow);
    if (!types_differ(end.type, flow.type))
        return flow;
    error_at(unit, end.origin, "the body of '%s' must give the type that it takes, %s, but gives %s",
             step->head.first->text, describe_type(unit, flow.type), describe_type(unit, end.type));
    note_at(unit, step->head,
            step->kind == STEP_IF ? "a token that skips the body goes on as it is; 'ifelse' can change the type"
                                  : "the body's output is its input the next time round");
    return (struct flow){0};
}

static struct flow check_alternatives(const struct checker *checker, const struct scope *scope, struct step *step,
                                      struct flow flow)
{
    struct unit *unit = checker->unit;
    struct flow first = check_steps(checker, scope, step->body, flow);
    struct flow second = check_steps(checker, scope, step->otherwise, flow);
    if (!types_differ(first.type, second.type))
        return first.type ? first : second;
    error_at(unit, second.origin, "the branches of 'ifelse' must give one type, but this gives %s and the first %s",
             describe_type(unit, second.type), describe_type(unit, first.type));
    first.how = "the first branch gives";
    note_origin(unit, first);
    return (struct flow){0};
}

// Parallel constructs

static void check_modifiers(struct unit *unit, struct construct *construct)
{
    for (const struct modifier *modifier = construct->modifiers; modifier; modifier = modifier->next) {
        struct lexeme *keyword = modifier->keyword;
        bool is_ordered = is(keyword, "ordered");
        if (construct->kind == CONSTRUCT_PARALLEL)
            error_at(unit, only(keyword), "'%s' applies only to 'parallel while' and 'indexed ... parallel'",
                     keyword->text);
        else if (is_ordered ? construct->is_ordered : construct->window != NULL)
            error_at(unit, only(keyword), "'%s' is given twice", keyword->text);
        if (is_ordered)
            construct->is_ordered = true;
        else
            construct->window = keyword + 1;
    }
}

static void check_home_is_real(struct unit *unit, const struct path *home)
{
    if (!home->target || !home->target->members)
        return;
    const struct member *below = home->target->members;
    error_at(unit, home->text, "the home of a construct must be a real thread, but '%s' has subprocesses",
             home->target->name->text);
    hint(unit, "the split and the merge run there: name a thread inside it, as in '%s.%s%s'",
         spell(&unit->arena, home->text), below->name->text, below->size ? "[0]" : "");
}

static void check_result(struct unit *unit, struct result result, token_type input)
{
    token_type type = known_type(unit, result.type->text);
    struct span members = inside(result.initialiser);
    if (type && !is_void(type))
        check_initialisers(unit, table_get(&unit->tokens, type), members);
    if (!result.name && types_differ(type, VOID_TYPE)) {
        error_at(unit, only(result.type), "the result needs a name: write '%s Result'", type);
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

static void check_branch(const struct checker *checker, const struct scope *scope, const struct step *step,
                         struct branch *branch)
{
    check_split(checker->unit, step, branch);
    check_expression(checker, scope, step->input_type, inside(branch->split.arguments));
    struct flow part = {branch->part_type, only(branch->split.name), "the split gives"};
    branch->output_type = check_steps(checker, scope, branch->body, part).type;
    check_merge(checker->unit, step, branch);
    check_expression(checker, scope, step->input_type, inside(branch->merge.arguments));
}

static struct flow check_construct(const struct checker *checker, const struct scope *scope, struct step *step)
{
    struct unit *unit = checker->unit;
    struct construct *construct = step->construct;
    check_modifiers(unit, construct);
    check_indices(unit, &construct->home);
    check_home_is_real(unit, &construct->home);
    check_result(unit, construct->result, step->input_type);
    check_path_expressions(checker, scope, step->input_type, &construct->home);
    check_expression(checker, scope, step->input_type, inside(construct->result.initialiser));

    struct scope with_variable = {scope, step, -1},
                 with_slot = {step->loop ? &with_variable : scope, step, next_slot(scope)};
    if (construct->window)
        check_condition(checker, scope, step->input_type, construct->window);
    if (step->loop)
        check_loop(checker, &with_variable, step->input_type);
    for (struct branch *branch = construct->branches; branch; branch = branch->next)
        check_branch(checker, construct->window ? &with_slot : with_slot.outer, step, branch);
    return (struct flow){known_type(unit, construct->result.type->text), only(construct->result.type),
                         "the construct before gives"};
}

static struct flow check_step(const struct checker *checker, const struct scope *scope, struct step *step,
                              struct flow flow)
{
    struct scope with_variable = {scope, step, -1};
    if (step->condition)
        check_condition(checker, scope, flow.type, step->condition);
    switch (step->kind) {
    case STEP_INVOKE:
        return check_invoke(checker, scope, step, flow);
    case STEP_IFELSE:
        return check_alternatives(checker, scope, step, flow);
    case STEP_FOR:
        check_loop(checker, &with_variable, flow.type);
        return check_optional_body(checker, &with_variable, step, flow);
    case STEP_PARALLEL:
        return check_construct(checker, scope, step);
    default:
        return check_optional_body(checker, scope, step, flow);
    }
}

static struct flow check_steps(const struct checker *checker, const struct scope *scope, struct step *schedule,
                               struct flow flow)
{
    for (struct step *step = schedule; step; step = step->next) {
        step->input_type = flow.type;
        flow = check_step(checker, scope, step, flow);
        step->output_type = flow.type;
    }
    return flow;
}

void check_schedule(struct unit *unit, struct definition *definition)
{
    const struct signature *signature = &definition->signature;
    struct checker checker = {unit, definition};
    struct flow flow = {known_type(unit, port_type(signature->in)),
                        only(signature->in.type ? signature->in.type : signature->name), "the operation's input is"};
    flow = check_steps(&checker, NULL, definition->schedule, flow);
    token_type wanted = known_type(unit, port_type(signature->out));
    if (types_differ(flow.type, wanted)) {
        error_at(unit, flow.origin, "the schedule ends with %s, but '%s' must give %s", describe_type(unit, flow.type),
                 signature->name->text, describe_type(unit, wanted));
        label(unit, "expected %s, found %s", wanted, flow.type);
        note_at(unit, only(signature->out.type ? signature->out.type : signature->name), "its output is declared here");
    }
}
