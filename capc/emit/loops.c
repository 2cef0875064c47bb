// What stands in the place of a `parallel for`: a block that gathers its values, counts its turns and calls the
// runtime.
#include "emit/emitter.h"

const char *type_of_capture(struct emitter *emitter, const struct capture *capture)
{
    return spell_type(&emitter->unit->arena, capture->declaration->specifiers);
}

const char *type_of_index(struct emitter *emitter, const struct loop *loop)
{
    struct arena *arena = &emitter->unit->arena;
    return is_auto(loop) ? arena_format(arena, "cap_rt_value_type(%s)", spell(arena, loop->start))
                         : spell_type(arena, loop->type);
}

// The function and the body's each have their own definition, since its types may be declared anywhere before.
void emit_values_type(struct emitter *emitter, const struct parallel_for *loop)
{
    emit(emitter, "typedef struct __attribute__((__may_alias__)) {%s", loop->captures ? "" : " char cap_empty;");
    int position = 0;
    for (const struct capture *capture = loop->captures; capture; capture = capture->next)
        emit_line_for(emitter, capture->name, "    %s cap_%d;",
                      is_value(capture) ? type_of_capture(emitter, capture) : "void *", position++);
    emit(emitter, " } cap_values%d;", loop->number);
}

void emit_turns(struct emitter *emitter, const struct loop *loop, const char *type, const char *range,
                const char *fault)
{
    const struct span parts[] = {loop->start, loop->bound, loop->stride};
    static const char *const names[] = {"from", "bound", "stride"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        emit_line_for(emitter, is_empty(parts[i]) ? loop->variable : parts[i].first, "    cap_rt_auto cap_%s = +(%s",
                      names[i], is_empty(parts[i]) ? "1" : "");
        emit_span(emitter, parts[i]);
        emit(emitter, ");");
    }
    emit_line_for(emitter, loop->variable, "    cap_rt_count_turns(%s, %s, %s, %d, \"%s\");", range, fault, type,
                  loop->includes_bound, loop->variable->text);
}

static void emit_capture(struct emitter *emitter, const struct capture *capture, int position)
{
    struct arena *arena = &emitter->unit->arena;
    const char *type = type_of_capture(emitter, capture), *name = capture->name->text;
    move_to(emitter, capture->name);
    if (!capture->section) {
        emit(emitter, "cap_rt_take_%s(cap_%d, %s, %s);", is_value(capture) ? "value" : "total", position, type, name);
        return;
    }
    struct text element = {0};
    text_format(&element, "(%s)[0]", name);
    for (struct lexeme *at = capture->columns.first; at < capture->columns.end; at = after(at))
        text_format(&element, "[0]");
    emit(emitter, "cap_rt_take_section(cap_%d, %s, %s, %d, %s, %s);", position, type, name, capture->use != USE_IN,
         text_finish(&element, arena), spell(arena, capture->columns));
}

void emit_parallel_for(struct emitter *emitter, const struct item *item)
{
    const struct parallel_for *loop = item->loop;
    struct span retry = argument_of(loop->modifiers.retry);
    move_to(emitter, item->text.first);
    emit(emitter, "{ if (__extension__({ ");
    emit_values_type(emitter, loop);
    emit_line_for(emitter, item->text.first,
                  "    cap_rt_zeroed(cap_values%d, cap_values); cap_rt_loop_site cap_site = {&cap_loop%d, %d, {0, 0, "
                  "0}, &cap_values, (long long)+(%s",
                  loop->number, loop->number, loop->ending.else_block != NULL, is_empty(retry) ? "0" : "");
    emit_span(emitter, retry);
    emit(emitter, "), 0};");
    emit_turns(emitter, loop->loop, type_of_index(emitter, loop->loop), "cap_site.range", "cap_site.fault");
    int position = 0;
    for (const struct capture *capture = loop->captures; capture; capture = capture->next)
        emit_capture(emitter, capture, position++);
    repeat_macros(emitter, group(loop->body));
    emit_wait(emitter, item, loop->ending, "cap_rt_run_loop(&cap_site", "cap_rt_begin_loop(&cap_site", NULL);
    emit(emitter, " cap_failed_here; }))");
    if (loop->ending.else_block)
        emit_span(emitter, group(loop->ending.else_block));
    emit(emitter, loop->ending.else_block ? " }" : " {} }");
}
