// Follows the token's type along a schedule.
#include "check/schedule.h"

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
    return (struct flow){known_type(unit, port_type(signature->out)), step->head, "the step before gives", false};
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
        return first.type || second.is_dropped ? first : second;
    error_at(unit, second.origin, "the branches of 'ifelse' must give one type, but this gives %s and the first %s",
             describe_type(unit, second.type), describe_type(unit, first.type));
    first.how = "the first branch gives";
    note_origin(unit, first);
    return (struct flow){0};
}

static struct flow check_drop(const struct checker *checker, const struct step *step)
{
    if (!checker->construct) {
        error_at(checker->unit, step->head,
                 "'drop' ends a part, so it stands inside a construct of the same operation");
        hint(checker->unit, "give the token a flag, and write 'if (thisTokenP->flag) (drop)' in the construct");
    } else if (checker->construct == checker->team) {
        error_at(checker->unit, step->head, "a member of a team cannot 'drop' out, since the others may wait for it");
        hint(checker->unit, "let it go on to the end, and have the merge ignore it");
    }
    return (struct flow){.origin = step->head, .is_dropped = true};
}

static struct flow check_step(const struct checker *outer, const struct scope *scope, struct step *step,
                              struct flow flow)
{
    struct scope with_variable = {scope, step, step->loop, 0};
    struct branching branching = {outer->branching, step, step->loop ? &with_variable : scope};
    struct checker inner = *outer, *checker = &inner;
    if (step->condition && is_empty(inside(step->condition)))
        error_at(checker->unit, group(step->condition), "'%s' needs an expression here", step->condition[-1].text);
    check_expression(checker, scope, flow.type, inside(step->condition));
    if (step->collective)
        check_collective(checker, scope, step);
    else
        inner.branching = &branching;
    switch (step->kind) {
    case STEP_INVOKE:
        return check_invoke(checker, scope, step, flow);
    case STEP_IFELSE:
        return check_alternatives(checker, scope, step, flow);
    case STEP_FOR:
        check_loop(checker, &with_variable, step->loop, flow.type);
        return check_optional_body(checker, &with_variable, step, flow);
    case STEP_PARALLEL:
        return check_construct(checker, scope, step);
    case STEP_DROP:
        return check_drop(checker, step);
    case STEP_COLLECTIVE:
        return flow;
    default:
        return check_optional_body(checker, scope, step, flow);
    }
}

struct flow check_steps(const struct checker *checker, const struct scope *scope, struct step *schedule,
                        struct flow flow)
{
    for (struct step *step = schedule; step; step = step->next) {
        if (flow.is_dropped) {
            error_at(checker->unit, step->head, "no token comes to this step");
            note_at(checker->unit, flow.origin,
                    "each is dropped here; to drop only some, write 'if (condition) (drop)'");
            flow.is_dropped = false;
        }
        step->input_type = flow.type;
        flow = check_step(checker, scope, step, flow);
        step->output_type = flow.type;
    }
    return flow;
}

void check_schedule(struct unit *unit, struct definition *definition)
{
    const struct signature *signature = &definition->signature;
    struct checker checker = {.unit = unit, .definition = definition};
    struct flow flow = {known_type(unit, port_type(signature->in)),
                        only(signature->in.type ? signature->in.type : signature->name), "the operation's input is",
                        false};
    flow = check_steps(&checker, NULL, definition->schedule, flow);
    token_type wanted = known_type(unit, port_type(signature->out));
    if (types_differ(flow.type, wanted)) {
        error_at(unit, flow.origin, "the schedule ends with %s, but '%s' must give %s", describe_type(unit, flow.type),
                 signature->name->text, describe_type(unit, wanted));
        label(unit, "expected %s, found %s", wanted, flow.type);
        note_at(unit, only(signature->out.type ? signature->out.type : signature->name), "its output is declared here");
    }
}
