// The parts that a schedule's table points to: a small function for each expression, split and merge, and the
// constants for its paths and constructs.
#include "emit/schedule.h"

// Where an expression stands: the row that names its function, what it sees, and the type of thisTokenP.
struct site {
    int number;
    const struct scope *scope;
    token_type type;
};

const char *member_name(const struct writer *writer, const struct step *step, bool is_slot)
{
    return arena_format(writer->arena, is_slot ? "cap_slot%d" : "cap_loop%d", step->number);
}

const char *part_name(const struct writer *writer, const char *role, int number)
{
    return arena_format(writer->arena, "cap_%s%d_%s", role, number, writer->symbol);
}

static bool is_hidden(const struct scope *innermost, const struct scope *end, const struct lexeme *name)
{
    for (const struct scope *scope = innermost; scope != end; scope = scope->outer)
        if (scope->slot < 0 && is(scope->step->loop->variable, name->text))
            return true;
    return false;
}

// A macro may use any visible name, so each function declares them all. The optimiser drops the unused.
static void emit_visible_names(const struct writer *writer, struct site site)
{
    struct emitter *emitter = writer->emitter;
    const struct declaration *parameter = writer->definition->signature.parameters;
    if (parameter || site.scope)
        emit_own_line(emitter, "    cap_scope_%s *cap_in = cap_scope;", writer->symbol);
    for (int position = 0; parameter; parameter = parameter->next, position++)
        if (!is_hidden(site.scope, NULL, parameter->declarators->name))
            emit_own_line(emitter, "    cap_rt_let(%s, cap_in->cap_all.cap_%d);", parameter->declarators->name->text,
                          position);
    for (const struct scope *scope = site.scope; scope; scope = scope->outer) {
        const char *member = member_name(writer, scope->step, scope->slot >= 0);
        if (scope->slot >= 0)
            emit_own_line(emitter, "    cap_rt_let(cap_fcindex%d, cap_in->%s);", scope->slot, member);
        else if (!is_hidden(site.scope, scope, scope->step->loop->variable))
            emit_own_line(emitter, "    cap_rt_let(%s, cap_in->%s);", scope->step->loop->variable->text, member);
    }
    emit_own_line(emitter, "    cap_rt_let(thisTokenP, (%s *)cap_token);", site.type);
}

static void open_function(const struct writer *writer, struct site site, const char *result, const char *role,
                          const char *more_parameters)
{
    emit_own_line(writer->emitter, "static %s%s(cap_rt_context%s)\n{", result, part_name(writer, role, site.number),
                  more_parameters);
    emit_visible_names(writer, site);
}

// The function's one statement: `before`, the program's text, and `behind`.
static void close_function(const struct writer *writer, const struct lexeme *place, const char *before,
                           struct span text, const char *behind)
{
    emit_line_for(writer->emitter, place, "    %s", before);
    emit_span(writer->emitter, text);
    emit(writer->emitter, "%s }", behind);
}

static void emit_integer(const struct writer *writer, struct site site, const char *role, struct span text)
{
    open_function(writer, site, "long long ", role, "");
    close_function(writer, text.first, "return (long long)+(", text, ");");
}

static void emit_test(const struct writer *writer, struct site site, struct span text)
{
    open_function(writer, site, "long long ", "test", "");
    close_function(writer, text.first, is_empty(text) ? "return (1" : "return (", text, ") ? 1 : 0;");
}

static void emit_loop(const struct writer *writer, const struct step *step, const struct scope *inner)
{
    const struct loop *loop = step->loop;
    const char *member = member_name(writer, step, false);
    struct site site = {step->number, inner, step->input_type};
    open_function(writer, (struct site){step->number, inner->outer, step->input_type}, "void ", "begin", "");
    emit_line_for(writer->emitter, loop->variable, "    cap_rt_check_integer(%s);",
                  spell_type(writer->arena, loop->type));
    emit(writer->emitter, " ((cap_scope_%s *)cap_scope)->%s = (", writer->symbol, member);
    emit_span(writer->emitter, loop->start);
    emit(writer->emitter, "); }");
    emit_test(writer, site, loop->test);
    open_function(writer, site, "void ", "advance", "");
    close_function(writer, loop->advance.first, "", loop->advance,
                   arena_format(writer->arena, "; cap_in->%s = %s;", member, loop->variable->text));
}

static void emit_hops(const struct writer *writer, struct site site, const struct path *path)
{
    struct text rows = {0};
    int position = 0;
    for (const struct hop *hop = path->hops; hop; hop = hop->next, position++) {
        const char *role = position ? arena_format(writer->arena, "index%d_", position) : "index";
        bool has_expression = hop->index && !is_any_index(hop->index);
        if (has_expression)
            emit_integer(writer, site, role, inside(hop->index));
        text_format(&rows, "    {%s, %s},\n", describe_hop(writer->emitter, hop),
                    has_expression ? part_name(writer, role, site.number) : "0");
    }
    const char *table = text_finish(&rows, writer->arena);
    if (path->hops)
        emit_own_line(writer->emitter, "static const cap_rt_hop %s[] = {\n%s};", part_name(writer, "path", site.number),
                      table);
}

static void emit_arguments(const struct writer *writer, struct site site, const struct invocation *invocation)
{
    const char *callee = symbol_of(writer->emitter, invocation->operation);
    open_function(writer, site, "void ", "arguments", ", void *cap_to");
    close_function(writer, invocation->name,
                   arena_format(writer->arena, "cap_parameters_%s cap_all = cap_pack_%s(", callee, callee),
                   inside(invocation->arguments), "); __builtin_memcpy(cap_to, &cap_all, sizeof cap_all);");
}

// The standard arguments are followed by the index and by those that the schedule gives.
static void emit_helper_call(const struct writer *writer, const struct step *step, const struct helper *helper,
                             const char *before, const char *standard, const char *behind)
{
    struct span extra = inside(helper->arguments);
    const char *index = step->loop ? arena_format(writer->arena, ", cap_in->%s", member_name(writer, step, false)) : "";
    close_function(writer, helper->name,
                   arena_format(writer->arena, "%s%s(%s%s%s", before, helper->name->text, standard, index,
                                is_empty(extra) ? "" : ", "),
                   extra, behind);
}

static void emit_split(const struct writer *writer, struct site site, const struct step *step,
                       const struct branch *branch)
{
    open_function(writer, site, "int ", "split", ", cap_rt_split_parameters");
    emit_own_line(writer->emitter, "    %s%s *cap_made = 0;", branch->part_is_const ? "const " : "", branch->part_type);
    if (step->construct->kind == CONSTRUCT_WHILE)
        emit_helper_call(writer, step, &branch->split, "int cap_more = ", "thisTokenP, cap_previous, &cap_made",
                         ") != 0; cap_rt_give(cap_made); return cap_more;");
    else
        emit_helper_call(writer, step, &branch->split, "", "thisTokenP, &cap_made",
                         "); cap_rt_give(cap_made); return 0;");
}

static void emit_branches(const struct writer *writer, const struct scope *scope, const struct step *step)
{
    struct text rows = {0};
    for (const struct branch *branch = step->construct->branches; branch; branch = branch->next) {
        const struct helper *split = &branch->split, *merge = &branch->merge;
        struct site site = {branch->join_number, scope, step->input_type};
        if (split->function)
            emit_split(writer, site, step, branch);
        emit_functions(writer, scope, branch->body);
        if (merge->function) {
            open_function(writer, site, "void ", "merge", ", void *cap_result, void *cap_part");
            emit_helper_call(writer, step, merge, "", "cap_result, cap_part", ");");
        }
        bool is_empty_part = is_void(branch->part_type);
        const char *kind = split->function               ? "function"
                           : is_empty_part               ? "void"
                           : is(split->name, "cap_copy") ? "copy"
                                                         : "share";
        text_format(&rows, "    {cap_rt_split_%s, %s, %s, %s, %s, %d},\n", kind,
                    split->function ? quote(writer->arena, split->name->text) : "0",
                    merge->function ? quote(writer->arena, merge->name->text) : "0",
                    split->function ? part_name(writer, "split", site.number) : "0",
                    merge->function ? part_name(writer, "merge", site.number) : "0", branch->body->number);
    }
    emit_own_line(writer->emitter, "static const cap_rt_branch %s[] = {\n%s};",
                  part_name(writer, "branches", step->number), text_finish(&rows, writer->arena));
}

static bool sets_members(struct result result)
{
    return !is_empty(inside(result.initialiser)) && !is_copy_of_input(result);
}

static void emit_result(const struct writer *writer, struct site site, struct result result)
{
    open_function(writer, site, "void *", "result", "");
    emit_line_for(writer->emitter, result.initialiser, "    return cap_new(%s, ", result.type->text);
    writer->emitter->no_directives++;
    emit_span(writer->emitter, inside(result.initialiser));
    writer->emitter->no_directives--;
    emit(writer->emitter, "); }");
}

static void emit_construct_table(const struct writer *writer, const struct step *step)
{
    static const char *const kinds[] = {"cap_rt_parallel_while", "cap_rt_indexed", "cap_rt_parallel"};
    struct emitter *emitter = writer->emitter;
    const struct construct *construct = step->construct;
    int number = step->number, branch_count = 0;
    for (const struct branch *branch = construct->branches; branch; branch = branch->next)
        branch_count++;
    emit_own_line(emitter, "static const cap_rt_construct %s = {", part_name(writer, "construct", number));
    emit_own_line(emitter, "    %s, 0%s%s%s%s,", kinds[construct->kind],
                  construct->is_ordered ? " | cap_rt_ordered" : "", construct->is_here ? " | cap_rt_home_here" : "",
                  construct->branches->wants_previous ? " | cap_rt_wants_previous" : "",
                  is_copy_of_input(construct->result) ? " | cap_rt_result_is_copy" : "");
    if (construct->window)
        emit_own_line(emitter, "    %s, __builtin_offsetof(cap_scope_%s, %s),", part_name(writer, "window", number),
                      writer->symbol, member_name(writer, step, true));
    else
        emit(emitter, " 0, 0,");
    emit_own_line(emitter, "    %s, %s,", descriptor_of(emitter, construct->result.type->text),
                  sets_members(construct->result) ? part_name(writer, "result", number) : "0");
    if (step->loop)
        emit_own_line(emitter, "    %s, %s, %s,", part_name(writer, "begin", number), part_name(writer, "test", number),
                      part_name(writer, "advance", number));
    else
        emit(emitter, " 0, 0, 0,");
    emit_own_line(emitter, "    %d, %s, 0, 0, 0, 0, 0};", branch_count, part_name(writer, "branches", number));
}

static void emit_construct(const struct writer *writer, const struct scope *scope, const struct step *step)
{
    const struct construct *construct = step->construct;
    struct site site = {step->number, scope, step->input_type};
    struct scope with_variable = {scope, step, -1},
                 with_slot = {step->loop ? &with_variable : scope, step, next_slot(scope)};
    if (construct->window)
        emit_integer(writer, site, "window", inside(construct->window));
    if (step->loop)
        emit_loop(writer, step, &with_variable);
    if (!construct->is_here)
        emit_hops(writer, site, &construct->home);
    if (sets_members(construct->result))
        emit_result(writer, site, construct->result);
    emit_branches(writer, construct->window ? &with_slot : with_slot.outer, step);
    emit_construct_table(writer, step);
}

void emit_functions(const struct writer *writer, const struct scope *scope, const struct step *schedule)
{
    for (const struct step *step = schedule; step; step = step->next) {
        struct site site = {step->number, scope, step->input_type};
        struct scope with_variable = {scope, step, -1};
        if (step->kind == STEP_INVOKE)
            emit_hops(writer, site, &step->invocation.path);
        if (step->kind == STEP_INVOKE && step->invocation.operation->signature.parameters)
            emit_arguments(writer, site, &step->invocation);
        if (step->condition)
            emit_test(writer, site, inside(step->condition));
        if (step->kind == STEP_FOR)
            emit_loop(writer, step, &with_variable);
        if (step->kind == STEP_PARALLEL)
            emit_construct(writer, scope, step);
        emit_functions(writer, step->kind == STEP_FOR ? &with_variable : scope, step->body);
        emit_functions(writer, scope, step->otherwise);
    }
}
