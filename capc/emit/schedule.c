// A schedule becomes a constant table of steps, which the runtime interprets.
#include "emit/schedule.h"

// Numbering the rows, and declaring the scope on the way

static void open_scope(struct writer *writer)
{
    if (!writer->has_scope)
        emit_own_line(writer->emitter, "typedef struct {");
    writer->has_scope = true;
}

static void declare_variables(struct writer *writer, const struct step *step)
{
    if (step->loop) {
        open_scope(writer);
        emit_line_for(writer->emitter, step->loop->variable, "    %s %s;", spell_type(writer->arena, step->loop->type),
                      member_name(writer, step, false));
    }
    if (step->construct && step->construct->window) {
        open_scope(writer);
        emit_own_line(writer->emitter, "    int %s;", member_name(writer, step, true));
    }
}

// A `for` takes three rows: one starts its variable, one tests it, and one after the body steps it.
static void number_steps(struct writer *writer, struct step *schedule)
{
    for (struct step *step = schedule; step; step = step->next) {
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
    }
}

// The table

static void start_row(const struct writer *writer, const char *kind, int number, const struct lexeme *place,
                      token_type type)
{
    emit_own_line(writer->emitter, "    [%d] = cap_rt_%s_row(%d, %s", number, kind, presumed_line(place),
                  descriptor_of(writer->emitter, type));
}

static void emit_path_columns(const struct writer *writer, const struct step *step, const struct path *path)
{
    int count = path ? count_hops(path) : 0;
    emit(writer->emitter, ", %d, %s", count, count ? part_name(writer, "path", step->number) : "0");
}

static void emit_rows(const struct writer *writer, const struct step *schedule, int last_goes_to);

static void emit_invoke_row(const struct writer *writer, const struct step *step, int next)
{
    const struct operation *callee = step->invocation.operation;
    start_row(writer, "invoke", step->number, step->invocation.name, step->input_type);
    emit(writer->emitter, ", %d", next);
    emit_path_columns(writer, step, &step->invocation.path);
    emit(writer->emitter, ", &cap_operation_%s, %s),", symbol_of(writer->emitter, callee),
         callee->signature.parameters ? part_name(writer, "arguments", step->number) : "0");
}

static void emit_test_row(const struct writer *writer, const struct step *step, int number, int if_false)
{
    start_row(writer, "test", number, step->head.first, step->input_type);
    emit(writer->emitter, ", %d, %d, %s),", step->body->number, if_false, part_name(writer, "test", step->number));
}

static void emit_act_row(const struct writer *writer, const struct step *step, int number, const char *role)
{
    start_row(writer, "act", number, step->head.first, step->input_type);
    emit(writer->emitter, ", %d, %s),", step->number + 1, part_name(writer, role, step->number));
}

static void emit_fork_rows(const struct writer *writer, const struct step *step, int next)
{
    const struct construct *construct = step->construct;
    start_row(writer, "fork", step->number, step->head.first, step->input_type);
    emit(writer->emitter, ", %d", next);
    emit_path_columns(writer, step, construct->is_here ? NULL : &construct->home);
    emit(writer->emitter, ", &%s),", part_name(writer, "construct", step->number));
    int position = 0;
    for (const struct branch *branch = construct->branches; branch; branch = branch->next) {
        emit_rows(writer, branch->body, branch->join_number);
        start_row(writer, "join", branch->join_number, branch->merge.name, branch->output_type);
        emit(writer->emitter, ", %d, %d),", step->number, position++);
    }
}

static void emit_rows(const struct writer *writer, const struct step *schedule, int last_goes_to)
{
    for (const struct step *step = schedule; step; step = step->next) {
        int next = step->next ? step->next->number : last_goes_to;
        if (step->kind == STEP_INVOKE) {
            emit_invoke_row(writer, step, next);
        } else if (step->kind == STEP_PARALLEL) {
            emit_fork_rows(writer, step, next);
        } else if (step->kind == STEP_FOR) {
            emit_act_row(writer, step, step->number, "begin");
            emit_test_row(writer, step, step->number + 1, next);
            emit_rows(writer, step->body, step->advance_number);
            emit_act_row(writer, step, step->advance_number, "advance");
        } else {
            emit_test_row(writer, step, step->number, step->otherwise ? step->otherwise->number : next);
            emit_rows(writer, step->body, step->kind == STEP_WHILE ? step->number : next);
            emit_rows(writer, step->otherwise, next);
        }
    }
}

int emit_schedule(struct emitter *emitter, const struct definition *definition, bool *has_scope)
{
    struct writer writer = {
        emitter, &emitter->unit->arena, definition, symbol_of(emitter, definition->operation), false, 0};
    if (definition->signature.parameters) {
        open_scope(&writer);
        emit_own_line(emitter, "    cap_parameters_%s cap_all;", writer.symbol);
    }
    number_steps(&writer, definition->schedule);
    if (writer.has_scope)
        emit_own_line(emitter, "} cap_scope_%s;", writer.symbol);
    *has_scope = writer.has_scope;
    emit_functions(&writer, NULL, definition->schedule);
    emit_own_line(emitter, "static const cap_rt_step cap_steps_%s[] = {", writer.symbol);
    emit_rows(&writer, definition->schedule, writer.step_count);
    start_row(&writer, "return", writer.step_count, definition->brace->partner, port_type(definition->signature.out));
    emit(emitter, ")};");
    return writer.step_count + 1;
}
