// The parts that a schedule's table points to: a small function for each expression, and the constants for its paths.
#include "emit/schedule.h"

const char *part_name(const struct writer *writer, const char *role, int number)
{
    return arena_format(writer->arena, "cap_%s%d_%s", role, number, writer->symbol);
}

const char *part_if(const struct writer *writer, bool exists, const char *role, int number)
{
    return exists ? part_name(writer, role, number) : "0";
}

static bool is_hidden(const struct scope *innermost, const struct scope *end, const struct lexeme *name)
{
    for (const struct scope *scope = innermost; scope != end; scope = scope->outer)
        if (scope->loop && is(scope->loop->variable, name->text))
            return true;
    return false;
}

// A macro may use any visible name, so each function declares them all. The optimiser drops the unused.
static void emit_visible_names(const struct writer *writer, struct site site)
{
    struct emitter *emitter = writer->emitter;
    const struct declaration *parameter = writer->definition->signature.parameters;
    if (parameter || site.scope)
        emit_own_line(emitter, "    cap_rt_unused cap_scope_%s *cap_in = cap_scope;", writer->symbol);
    for (int position = 0; parameter; parameter = parameter->next, position++)
        if (!is_hidden(site.scope, NULL, parameter->declarators->name))
            emit_own_line(emitter, "    cap_rt_let(%s, cap_in->cap_all.cap_%d);", parameter->declarators->name->text,
                          position);
    for (const struct scope *scope = site.scope; scope; scope = scope->outer) {
        if (!scope->loop)
            emit_own_line(emitter, "    cap_rt_let(cap_fcindex%d, cap_in->cap_slot%d);", scope->slot,
                          scope->step->number);
        else if (!is_hidden(site.scope, scope, scope->loop->variable))
            emit_own_line(emitter, "    cap_rt_let(%s, cap_in->cap_loop%d);", scope->loop->variable->text,
                          scope->loop->number);
    }
    if (site.type)
        emit_own_line(emitter, "    cap_rt_let(thisTokenP, (%s *)cap_token);", site.type);
}

void open_function(const struct writer *writer, struct site site, const char *result, const char *role,
                   const char *more_parameters)
{
    emit_own_line(writer->emitter, "static %s%s(cap_rt_context%s)\n{", result, part_name(writer, role, site.number),
                  more_parameters);
    emit_visible_names(writer, site);
}

void close_function(const struct writer *writer, const struct lexeme *place, const char *before, struct span text,
                    const char *behind)
{
    emit_line_for(writer->emitter, place, "    %s", before);
    emit_span(writer->emitter, text);
    emit(writer->emitter, "%s }", behind);
}

void emit_integer(const struct writer *writer, struct site site, const char *role, struct span text)
{
    open_function(writer, site, "long long ", role, "");
    close_function(writer, text.first, "return (long long)+(", text, ");");
}

static void emit_test(const struct writer *writer, struct site site, const char *role, struct span text)
{
    open_function(writer, site, "long long ", role, "");
    close_function(writer, text.first, is_empty(text) ? "return (1" : "return (", text, ") ? 1 : 0;");
}

void emit_loop_functions(const struct writer *writer, struct site site, const struct loop *loop)
{
    site.number = loop->number;
    open_function(writer, (struct site){site.number, site.scope->outer, site.type}, "void ", "begin", "");
    close_function(
        writer, loop->variable,
        arena_format(writer->arena, "((cap_scope_%s *)cap_scope)->cap_loop%d = (", writer->symbol, loop->number),
        loop->start, ");");
    emit_test(writer, site, "more", loop->test);
    open_function(writer, site, "void ", "advance", "");
    close_function(writer, loop->advance.first, "", loop->advance,
                   arena_format(writer->arena, "; cap_in->cap_loop%d = %s;", loop->number, loop->variable->text));
}

const char *describe_path(const struct writer *writer, const char *role, int number, const struct path *path)
{
    int count = !path || path->kind == PATH_HERE ? 0 : path->kind == PATH_OF_HOPS ? count_hops(path) : 1;
    return arena_format(writer->arena, "%d, %s", count, part_if(writer, count, role, number));
}

void emit_hops(const struct writer *writer, struct site site, const char *role, const struct path *path)
{
    struct text rows = {0};
    int position = 0;
    if (path->kind == PATH_CALLER)
        text_format(&rows, "    {cap_rt_hop_caller, cap_rt_no_index, 0},\n");
    if (path->kind == PATH_MEMBER) {
        const char *function = part_name(writer, arena_format(writer->arena, "%s_member", role), site.number);
        emit_own_line(writer->emitter,
                      "static long long %s(cap_rt_context) { return cap_rt_thread_of(cap_scope_%s, cap_team%d); }",
                      function, writer->symbol, path->team->team_number);
        text_format(&rows, "    {cap_rt_hop_member, cap_rt_index, %s},\n", function);
    }
    for (const struct hop *hop = path->hops; hop; hop = hop->next) {
        const char *index = arena_format(writer->arena, "%s_index%d_", role, position++);
        if (has_expression(hop->index))
            emit_integer(writer, site, index, inside(hop->index));
        text_format(&rows, "    {%s, %s},\n", describe_hop(writer->emitter, hop),
                    part_if(writer, has_expression(hop->index), index, site.number));
    }
    if (rows.length)
        emit_own_line(writer->emitter, "static const cap_rt_hop %s[] = {\n%s};", part_name(writer, role, site.number),
                      text_finish(&rows, writer->arena));
}

static void emit_arguments(const struct writer *writer, struct site site, const struct invocation *invocation)
{
    const char *callee = symbol_of(writer->emitter, invocation->operation);
    open_function(writer, site, "void ", "arguments", ", void *cap_to");
    close_function(writer, invocation->name,
                   arena_format(writer->arena, "cap_parameters_%s cap_all = cap_pack_%s(", callee, callee),
                   inside(invocation->arguments), "); __builtin_memcpy(cap_to, &cap_all, sizeof cap_all);");
}

void emit_functions(const struct writer *writer, const struct scope *scope, const struct step *schedule)
{
    for (const struct step *step = schedule; step; step = step->next) {
        struct site site = {step->number, scope, step->input_type};
        struct scope with_variable = {scope, step, step->loop, 0};
        if (step->kind == STEP_INVOKE)
            emit_hops(writer, site, "path", &step->invocation.path);
        if (step->kind == STEP_INVOKE && step->invocation.operation->signature.parameters)
            emit_arguments(writer, site, &step->invocation);
        if (step->condition)
            emit_test(writer, site, "test", inside(step->condition));
        if (step->kind == STEP_FOR)
            emit_loop_functions(writer, (struct site){0, &with_variable, step->input_type}, step->loop);
        if (step->collective)
            emit_collective(writer, scope, step);
        if (step->kind == STEP_PARALLEL)
            emit_construct(writer, scope, step);
        emit_functions(writer, step->kind == STEP_FOR ? &with_variable : scope, step->body);
        emit_functions(writer, scope, step->otherwise);
    }
}
