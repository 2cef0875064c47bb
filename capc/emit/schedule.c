// A schedule becomes a constant table of steps, which the runtime interprets.
#include "emit/schedule.h"

// Numbering the rows, and declaring the scope on the way

// The type of an `auto` variable is needed at file scope, so each name in its start gives way to a value of its type.
static const char *type_of_start(struct writer *writer, const struct loop *loop, token_type token)
{
    struct text text = {0};
    for (struct lexeme *at = loop->start.first; at < loop->start.end; at++) {
        const char *stand_in = is_any(at - 1, ". ->") ? NULL : table_get(&writer->counters, at->text);
        if (at->item || starts_with(at->text, "cap_fcindex"))
            text_format(&text, " 0");
        else if (is(at, "thisTokenP"))
            text_format(&text, " ((%s *)0)", token);
        else
            text_format(&text, " %s", stand_in ? stand_in : at->text);
        at = at->item ? at->item->text.end - 1 : at;
    }
    return arena_format(writer->arena, "cap_rt_value_type(%s)", text_finish(&text, writer->arena));
}

static void declare_loop(struct writer *writer, struct loop *loop, token_type token)
{
    loop->number = writer->loop_count++;
    const char *type = part_name(writer, "counter", loop->number);
    emit_line_for(writer->emitter, loop->variable, "typedef %s %s; cap_rt_check_integer(%s);",
                  is_auto(loop) ? type_of_start(writer, loop, token) : spell_type(writer->arena, loop->type), type,
                  type);
    text_format(&writer->scope, "    %s cap_loop%d;\n", type, loop->number);
}

static void declare_variables(struct writer *writer, const struct step *step)
{
    if (step->loop) {
        declare_loop(writer, step->loop, step->input_type);
        table_set(&writer->counters, writer->arena, step->loop->variable->text,
                  arena_format(writer->arena, "((%s)0)", part_name(writer, "counter", step->loop->number)));
    }
    if (step->construct && step->construct->modifiers.flow_control)
        text_format(&writer->scope, "    int cap_slot%d;\n", step->number);
    if (step->construct && step->construct->members) {
        step->construct->members->team_number = step->number;
        text_format(&writer->scope, "    cap_rt_membership cap_team%d;\n", step->number);
    }
    for (const struct branch *source = step->collective ? step->collective->sources : NULL; source;
         source = source->next)
        if (source->loop)
            declare_loop(writer, source->loop, step->input_type);
}

// A `for` takes three rows: one starts its variable, one tests it, and one after the body steps it.
static void number_steps(struct writer *writer, struct step *schedule)
{
    for (struct step *step = schedule; step; step = step->next) {
        void *hidden = step->loop ? table_get(&writer->counters, step->loop->variable->text) : NULL;
        step->number = writer->step_count;
        writer->step_count += step->kind == STEP_FOR ? 2 : 1;
        declare_variables(writer, step);
        number_steps(writer, step->body);
        number_steps(writer, step->otherwise);
        if (step->kind == STEP_FOR)
            step->advance_number = writer->step_count++;
        for (struct branch *branch = step->construct ? step->construct->branches : NULL; branch;
             branch = branch->next) {
            number_steps(writer, branch->body);
            branch->join_number = writer->step_count++;
        }
        if (step->loop)
            table_set(&writer->counters, writer->arena, step->loop->variable->text, hidden);
    }
}

// The table

static void start_row(const struct writer *writer, const char *kind, int number, const struct lexeme *place,
                      token_type type)
{
    emit_own_line(writer->emitter, "    [%d] = cap_rt_%s_row(%d, %s", number, kind, presumed_line(place),
                  descriptor_of(writer->emitter, type));
}

// The branch that a step stands in.
struct part {
    int fork, position;
};

static void emit_rows(const struct writer *writer, const struct step *schedule, int last_goes_to, struct part part);

static void emit_invoke_row(const struct writer *writer, const struct step *step, int next)
{
    const struct operation *callee = step->invocation.operation;
    start_row(writer, "invoke", step->number, step->invocation.name, step->input_type);
    emit(writer->emitter, ", %d, %s", next, describe_path(writer, "path", step->number, &step->invocation.path));
    emit(writer->emitter, ", &cap_operation_%s, %s),", symbol_of(writer->emitter, callee),
         callee->signature.parameters ? part_name(writer, "arguments", step->number) : "0");
}

static void emit_test_row(const struct writer *writer, const struct step *step, int number, int if_false)
{
    start_row(writer, step->collective ? "collective" : "test", number, step->head.first, step->input_type);
    emit(writer->emitter, ", %d, %d, %s", step->body->number, if_false,
         step->loop ? part_name(writer, "more", step->loop->number) : part_name(writer, "test", step->number));
    emit(writer->emitter, step->collective ? ", &%s)," : "),", part_name(writer, "collective", step->number));
}

static void emit_act_row(const struct writer *writer, const struct step *step, int number, const char *role)
{
    start_row(writer, "act", number, step->head.first, step->input_type);
    emit(writer->emitter, ", %d, %s),", step->number + 1, part_name(writer, role, step->loop->number));
}

static void emit_fork_rows(const struct writer *writer, const struct step *step, int next)
{
    const struct construct *construct = step->construct;
    start_row(writer, "fork", step->number, step->head.first, step->input_type);
    emit(writer->emitter, ", %d, %s", next, describe_path(writer, "path", step->number, &construct->home));
    emit(writer->emitter, ", &%s),", part_name(writer, "construct", step->number));
    int position = 0;
    for (const struct branch *branch = construct->branches; branch; branch = branch->next) {
        emit_rows(writer, branch->body, branch->join_number, (struct part){step->number, position});
        start_row(writer, "join", branch->join_number, branch->merge.name, branch->output_type);
        emit(writer->emitter, ", %d, %d),", step->number, position++);
    }
}

static void emit_rows(const struct writer *writer, const struct step *schedule, int last_goes_to, struct part part)
{
    for (const struct step *step = schedule; step; step = step->next) {
        int next = step->next ? step->next->number : last_goes_to;
        if (step->kind == STEP_INVOKE) {
            emit_invoke_row(writer, step, next);
        } else if (step->kind == STEP_PARALLEL) {
            emit_fork_rows(writer, step, next);
        } else if (step->kind == STEP_DROP) {
            start_row(writer, "drop", step->number, step->head.first, step->input_type);
            emit(writer->emitter, ", %d, %d),", part.fork, part.position);
        } else if (step->kind == STEP_COLLECTIVE) {
            start_row(writer, "collective", step->number, step->head.first, step->input_type);
            emit(writer->emitter, ", %d, 0, 0, &%s),", next, part_name(writer, "collective", step->number));
        } else if (step->kind == STEP_FOR) {
            emit_act_row(writer, step, step->number, "begin");
            emit_test_row(writer, step, step->number + 1, next);
            emit_rows(writer, step->body, step->advance_number, part);
            emit_act_row(writer, step, step->advance_number, "advance");
        } else {
            emit_test_row(writer, step, step->number, step->otherwise ? step->otherwise->number : next);
            emit_rows(writer, step->body, step->kind == STEP_WHILE ? step->number : next, part);
            emit_rows(writer, step->otherwise, next, part);
        }
    }
}

int emit_schedule(struct emitter *emitter, const struct definition *definition, bool *has_scope)
{
    struct arena *arena = &emitter->unit->arena;
    struct writer writer = {emitter, arena, definition, .symbol = symbol_of(emitter, definition->operation)};
    if (definition->signature.parameters)
        text_format(&writer.scope, "    cap_parameters_%s cap_all;\n", writer.symbol);
    int position = 0;
    for (const struct declaration *at = definition->signature.parameters; at; at = at->next)
        table_set(&writer.counters, arena, at->declarators->name->text,
                  arena_format(arena, "((cap_parameters_%s *)0)->cap_%d", writer.symbol, position++));
    number_steps(&writer, definition->schedule);
    *has_scope = writer.scope.length > 0;
    if (*has_scope)
        emit_own_line(emitter, "typedef struct {\n%s} cap_scope_%s;", text_finish(&writer.scope, arena), writer.symbol);
    emit_functions(&writer, NULL, definition->schedule);
    emit_own_line(emitter, "static const cap_rt_step cap_steps_%s[] = {", writer.symbol);
    emit_rows(&writer, definition->schedule, writer.step_count, (struct part){0});
    start_row(&writer, "return", writer.step_count, definition->brace->partner, port_type(definition->signature.out));
    emit(emitter, ")};");
    return writer.step_count + 1;
}
