// The constants for a schedule's constructs and collectives, and the functions that call their splits and merges.
#include "emit/schedule.h"

#include <string.h>

// Splits and merges

// The standard arguments are followed by the index and by those that the schedule gives.
static void emit_helper_call(const struct writer *writer, const struct step *step, const struct helper *helper,
                             const char *before, const char *standard, const char *behind)
{
    struct arena *arena = writer->arena;
    struct span extra = inside(helper->arguments);
    const char *index = helper->takes_index ? arena_format(arena, "cap_in->cap_loop%d", step->loop->number) : NULL;
    if (helper->only_reads)
        emit_own_line(writer->emitter, "    cap_rt_guard(%s);",
                      strstr(standard, "cap_part") ? "cap_part"
                      : step->construct            ? "thisTokenP"
                                                   : "cap_token");
    if (helper->index) {
        const char *type = spell_type(arena, helper->index->specifiers);
        emit_line_for(writer->emitter, helper->name, "    cap_rt_check_index(%s, %s, \"%s\", %s);", type, index,
                      helper->name->text, strstr(standard, "&cap_made") ? "0" : "");
        index = arena_format(arena, "(%s)%s", type, index);
    }
    close_function(writer, helper->name,
                   arena_format(arena, "%s%s(%s%s%s%s", before, helper->name->text, standard, index ? ", " : "",
                                index ? index : "", is_empty(extra) ? "" : ", "),
                   extra, behind);
}

static void declare_part(const struct writer *writer, const struct branch *branch)
{
    emit_own_line(writer->emitter, "    %s%s *cap_made = 0;", branch->part_is_const ? "const " : "", branch->part_type);
}

static void emit_split(const struct writer *writer, struct site site, const struct step *step,
                       const struct branch *branch)
{
    open_function(writer, site, "int ", "split", ", cap_rt_split_parameters");
    declare_part(writer, branch);
    if (step->construct->kind == CONSTRUCT_WHILE)
        emit_helper_call(writer, step, &branch->split, "int cap_more = ", "thisTokenP, cap_previous, &cap_made",
                         ") != 0; cap_rt_give(cap_made); return cap_more;");
    else
        emit_helper_call(writer, step, &branch->split, "", "thisTokenP, &cap_made",
                         "); cap_rt_give(cap_made); return 0;");
}

static const char *name_if_function(const struct writer *writer, const struct helper *helper)
{
    return helper->function ? quote(writer->arena, helper->name->text) : "0";
}

// The first three members of a branch or a source.
static const char *describe_helpers(const struct writer *writer, const struct branch *branch)
{
    const struct helper *split = &branch->split;
    const char *kind = split->function               ? "function"
                       : is_void(branch->part_type)  ? "void"
                       : is(split->name, "cap_copy") ? "copy"
                                                     : "share";
    return arena_format(writer->arena, "cap_rt_split_%s, %s, %s", kind, name_if_function(writer, split),
                        name_if_function(writer, &branch->merge));
}

// Constructs

// `scope` is that of the parts, and `outer` that of the construct.
static int emit_branches(const struct writer *writer, const struct scope *outer, const struct scope *scope,
                         const struct step *step)
{
    const struct construct *construct = step->construct;
    bool reduces = construct->modifiers.reduce;
    struct text rows = {0};
    int count = 0;
    for (const struct branch *branch = construct->branches; branch; branch = branch->next, count++) {
        int number = branch->join_number;
        if (branch->split.function)
            emit_split(writer, (struct site){number, scope, step->input_type}, step, branch);
        emit_functions(writer, scope, branch->body);
        if (branch->merge.function) {
            struct site site = {number, reduces ? outer : scope,
                                reduces || construct->split_thread ? NULL : step->input_type};
            open_function(writer, site, "void ", "merge", ", void *cap_result, void *cap_part");
            emit_helper_call(writer, step, &branch->merge, "", "cap_result, cap_part", ");");
        }
        text_format(&rows, "    {%s, %s, %s, %d},\n", describe_helpers(writer, branch),
                    part_if(writer, branch->split.function, "split", number),
                    part_if(writer, branch->merge.function, "merge", number), branch->body->number);
    }
    emit_own_line(writer->emitter, "static const cap_rt_branch %s[] = {\n%s};",
                  part_name(writer, "branches", step->number), text_finish(&rows, writer->arena));
    return count;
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

static void emit_range(const struct writer *writer, struct site site, const struct loop *loop)
{
    const char *type = part_name(writer, "counter", loop->number);
    open_function(writer, site, "void ", "range", ", cap_rt_range *cap_range");
    emit_own_line(writer->emitter, "    const char *cap_fault = 0;");
    emit_turns(writer->emitter, loop, type, "*cap_range", "cap_fault");
    emit(writer->emitter, " if (cap_fault) cap_fail(\"%%s\", cap_fault); }");
    emit_own_line(
        writer->emitter,
        "static void %s(void *cap_scope, long long cap_to) { ((cap_scope_%s *)cap_scope)->cap_loop%d = (%s)cap_to; }",
        part_name(writer, "set_index", site.number), writer->symbol, loop->number, type);
}

static void emit_construct_table(const struct writer *writer, const struct step *step, int branch_count)
{
    static const char *const kinds[] = {"parallel_while", "indexed", "parallel"};
    struct emitter *emitter = writer->emitter;
    const struct construct *construct = step->construct;
    const struct modifiers *modifiers = &construct->modifiers;
    const struct path *on = construct->split_thread;
    bool is_counted = modifiers->reduce || modifiers->team, steps = step->loop && !is_counted;
    int number = step->number, loop = step->loop ? step->loop->number : 0;
    emit_own_line(emitter, "static const cap_rt_construct %s = {", part_name(writer, "construct", number));
    emit_own_line(emitter, "    cap_rt_%s, 0%s%s%s%s%s%s,",
                  modifiers->reduce ? "reduce"
                  : modifiers->team ? "team"
                                    : kinds[construct->kind],
                  modifiers->ordered ? " | cap_rt_ordered" : "",
                  construct->home.kind == PATH_HERE ? " | cap_rt_home_here" : "",
                  construct->branches->wants_previous ? " | cap_rt_wants_previous" : "",
                  is_copy_of_input(construct->result) ? " | cap_rt_result_is_copy" : "",
                  on ? " | cap_rt_split_elsewhere" : "", on && on->kind == PATH_HERE ? " | cap_rt_split_here" : "");
    emit_own_line(emitter, "    %s, ", part_if(writer, modifiers->flow_control, "window", number));
    if (modifiers->flow_control || modifiers->team)
        emit(emitter, "__builtin_offsetof(cap_scope_%s, cap_%s%d),", writer->symbol, modifiers->team ? "team" : "slot",
             number);
    else
        emit(emitter, "0,");
    emit_own_line(emitter, "    %s, %s,", descriptor_of(emitter, construct->result.type->text),
                  part_if(writer, sets_members(construct->result), "result", number));
    emit_own_line(emitter, "    %s, %s, %s,", part_if(writer, steps, "begin", loop),
                  part_if(writer, steps, "more", loop), part_if(writer, steps, "advance", loop));
    emit_own_line(emitter, "    %d, %s, %s,", branch_count, part_name(writer, "branches", number),
                  part_if(writer, modifiers->retry, "retry", number));
    emit_own_line(emitter, "    %s, %s, %s};", part_if(writer, is_counted, "range", number),
                  part_if(writer, is_counted, "set_index", number),
                  describe_path(writer, "threads", number, on ? on : construct->members));
}

void emit_construct(const struct writer *writer, const struct scope *scope, const struct step *step)
{
    const struct construct *construct = step->construct;
    const struct modifiers *modifiers = &construct->modifiers;
    struct scope with_variable = {scope, step, step->loop, 0},
                 with_slot = {step->loop ? &with_variable : scope, step, NULL, next_slot(scope)};
    struct site site = {step->number, scope, step->input_type},
                inner = {step->number, &with_variable, step->input_type};
    if (modifiers->flow_control)
        emit_integer(writer, site, "window", argument_of(modifiers->flow_control));
    if (modifiers->retry)
        emit_integer(writer, site, "retry", argument_of(modifiers->retry));
    if (step->loop && (modifiers->reduce || modifiers->team))
        emit_range(writer, site, step->loop);
    else if (step->loop)
        emit_loop_functions(writer, inner, step->loop);
    emit_hops(writer, site, "path", &construct->home);
    if (construct->split_thread)
        emit_hops(writer, site, "threads", construct->split_thread);
    if (construct->members)
        emit_hops(writer, inner, "threads", construct->members);
    if (sets_members(construct->result))
        emit_result(writer, site, construct->result);
    emit_construct_table(writer, step,
                         emit_branches(writer, scope, modifiers->flow_control ? &with_slot : with_slot.outer, step));
}

// Collectives

static void emit_source(const struct writer *writer, const struct scope *scope, const struct step *step,
                        const struct branch *source, int position, struct text *rows)
{
    const struct loop *loop = source->loop;
    struct scope with_variable = {scope, step, loop, 0};
    bool is_exchange = step->collective->kind == COLLECTIVE_EXCHANGE;
    struct site site = {step->number, loop ? &with_variable : scope, is_exchange ? NULL : step->input_type};
    const char *split = arena_format(writer->arena, "split%d_", position),
               *merge = arena_format(writer->arena, "merge%d_", position);
    const char *from = arena_format(writer->arena, "from%d_", position);
    if (loop)
        emit_loop_functions(writer, site, loop);
    if (is_exchange)
        emit_integer(writer, site, from, source->from);
    if (source->split.function) {
        open_function(writer, site, "void ", split, ", void **cap_part");
        declare_part(writer, source);
        emit_helper_call(writer, step, &source->split, "", "cap_token, &cap_made", "); cap_rt_give(cap_made);");
    }
    if (source->merge.function) {
        open_function(writer, site, "void ", merge, ", void *cap_part");
        emit_helper_call(writer, step, &source->merge, "", "cap_token, cap_part", ");");
    }
    text_format(
        rows, "    {%s, %s, %s, %s, %s,\n", describe_helpers(writer, source),
        descriptor_of(writer->emitter, source->part_type), part_if(writer, source->split.function, split, site.number),
        part_if(writer, source->merge.function, merge, site.number), part_if(writer, is_exchange, from, site.number));
    if (loop)
        text_format(rows, "     %s, %s, %s, __builtin_offsetof(cap_scope_%s, cap_loop%d), sizeof(%s)},\n",
                    part_name(writer, "begin", loop->number), part_name(writer, "more", loop->number),
                    part_name(writer, "advance", loop->number), writer->symbol, loop->number,
                    part_name(writer, "counter", loop->number));
    else
        text_format(rows, "     0, 0, 0, 0, 0},\n");
}

void emit_collective(const struct writer *writer, const struct scope *scope, const struct step *step)
{
    const struct collective *collective = step->collective;
    const struct helper *combine = &collective->combine;
    struct text rows = {0};
    int count = 0, number = step->number;
    for (const struct branch *source = collective->sources; source; source = source->next)
        emit_source(writer, scope, step, source, count++, &rows);
    if (count)
        emit_own_line(writer->emitter, "static const cap_rt_source %s[] = {\n%s};",
                      part_name(writer, "sources", number), text_finish(&rows, writer->arena));
    if (combine->function) {
        open_function(writer, (struct site){.number = number}, "void ", "combine", ", void *cap_part");
        emit_helper_call(writer, step, combine, "", "cap_token, cap_part", ");");
    }
    emit_own_line(writer->emitter, "static const cap_rt_collective %s = {cap_rt_%s%s, 0%s%s, %d, %d, %s, %s, %s};",
                  part_name(writer, "collective", number), collective->kind == COLLECTIVE_VOTE ? "vote_" : "",
                  collective->keyword->text, collective->modifiers.ordered ? " | cap_rt_ordered" : "",
                  collective->sources_vary ? " | cap_rt_sources_vary" : "", collective->team->number, count,
                  part_if(writer, count, "sources", number), name_if_function(writer, combine),
                  part_if(writer, combine->function, "combine", number));
}
