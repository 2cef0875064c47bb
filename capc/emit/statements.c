// What capc writes inside the program's functions: calls, counts, and the start of main.
#include "emit/emitter.h"

const char *describe_hop(struct emitter *emitter, const struct hop *hop)
{
    const char *indexing = !hop->index                ? "cap_rt_no_index"
                           : is_any_index(hop->index) ? "cap_rt_any"
                           : is_all_index(hop->index) ? "cap_rt_all"
                                                      : "cap_rt_index";
    return arena_format(&emitter->unit->arena, "cap_member_%s__%s, %s", hop->owner->name->text, hop->name->text,
                        indexing);
}

// The number of picks, and their array.
static void emit_picks(struct emitter *emitter, const struct path *path)
{
    int count = count_hops(path);
    emit(emitter, count ? "%d, (const cap_rt_pick[]){" : "%d, 0", count);
    for (const struct hop *hop = path->hops; hop; hop = hop->next) {
        emit(emitter, "{%s, ", describe_hop(emitter, hop));
        if (has_expression(hop->index)) {
            emit(emitter, "(long long)+(");
            emit_span(emitter, inside(hop->index));
            emit(emitter, ")");
        } else {
            emit(emitter, "0");
        }
        emit(emitter, hop->next ? "}, " : "}}");
    }
}

void emit_count(struct emitter *emitter, const struct item *item)
{
    const struct path *path = &item->count->path;
    if (path->instance)
        emit(emitter, "cap_rt_%s(&cap_instance_%s, ", item->kind == ITEM_COUNT ? "count" : "set_count",
             path->instance->name->text);
    else
        emit(emitter, "cap_rt_count_within(cap_scope, ");
    emit_picks(emitter, path);
    if (item->kind == ITEM_SET_COUNT) {
        emit(emitter, ", (long long)+(");
        emit_span(emitter, item->count->value);
        emit(emitter, ")");
    }
    emit(emitter, ")");
}

// Calls

// The check stands at the expression's own column, so that the C compiler's caret points there.
static void emit_checked(struct emitter *emitter, const char *before, struct span expression, const char *check,
                         const struct operation *operation, struct port port)
{
    emit_line_for(emitter, expression.first, "    cap_rt_auto %s(", before);
    emit_span(emitter, expression);
    emit(emitter, ");");
    move_to(emitter, expression.first);
    emit(emitter, "%s(%s, \"%s\");", check, port_type(port), operation->signature.name->text);
}

static void emit_input(struct emitter *emitter, const struct call *call)
{
    const struct operation *operation = call->invocation.operation;
    if (is_empty(call->input) || (is_any(call->input.first, "0 nullptr") && call->input.first + 1 == call->input.end))
        emit(emitter, " void *cap_sent = 0;");
    else
        emit_checked(emitter, "cap_sent = ", call->input, "cap_rt_check_input", operation, operation->signature.in);
}

void emit_wait(struct emitter *emitter, const struct item *item, struct ending ending, const char *run,
               const char *begin, const char *output)
{
    if (!ending.every_block) {
        emit_line_for(emitter, item->text.first, "    cap_rt_unused int cap_failed_here = %s%s%s);", run,
                      output ? ", " : "", output ? output : "");
        return;
    }
    emit_line_for(emitter, item->text.first, "    cap_rt_watch *cap_watch = %s, (", begin);
    emit_span(emitter, inside(ending.interval));
    emit(emitter, ")); while (cap_rt_wait(cap_watch))");
    emit_span(emitter, group(ending.every_block));
    emit_line_for(emitter, item->text.first, "    cap_rt_unused int cap_failed_here = cap_rt_end(cap_watch, %s);",
                  output ? output : "0");
}

void emit_call(struct emitter *emitter, const struct item *item)
{
    const struct call *call = item->call;
    const struct invocation *invocation = &call->invocation;
    const char *symbol = symbol_of(emitter, invocation->operation);
    bool has_parameters = invocation->operation->signature.parameters;
    move_to(emitter, item->text.first);
    bool hides_commas = item->is_in_parentheses && !call->ending.else_block; // from a macro whose argument this is
    emit(emitter, "%s{ void *cap_received;",
         call->ending.else_block ? "{ if (__extension__("
         : hides_commas          ? "__extension__("
                                 : "");
    if (has_parameters) {
        emit(emitter, " cap_parameters_%s cap_all = cap_pack_%s(", symbol, symbol);
        emit_span(emitter, inside(invocation->arguments));
        emit(emitter, ");");
    }
    emit_line_for(
        emitter, item->text.first, "    const cap_rt_call_site cap_site = {__FILE__, %d, %d, &cap_instance_%s, ",
        presumed_line(item->text.first), call->ending.else_block != NULL, invocation->path.instance->name->text);
    emit_picks(emitter, &invocation->path);
    emit(emitter, ", &cap_operation_%s, %s};", symbol, has_parameters ? "&cap_all" : "0");
    emit_input(emitter, call);
    emit_wait(emitter, item, call->ending, "cap_rt_call(&cap_site, cap_sent", "cap_rt_begin_call(&cap_site, cap_sent",
              "&cap_received");
    if (!is_empty(call->output))
        emit_checked(emitter, "cap_place = &", call->output, "cap_rt_receive", invocation->operation,
                     invocation->operation->signature.out);
    if (call->ending.else_block) {
        emit(emitter, " cap_failed_here; }))");
        emit_span(emitter, group(call->ending.else_block));
    }
    emit(emitter, hides_commas ? " (void)0; });" : " }");
}

// main

static bool is_named(const struct declaration *parameter)
{
    return parameter && parameter->declarators->name;
}

// The names of argc and argv, if main has them and cap_start can take its options out of them.
static bool find_arguments(struct emitter *emitter, const struct item *item, const char **count, const char **vector)
{
    struct lexeme *parenthesis = item->main->name + 1;
    if (after(parenthesis)->kind == LEXEME_DIRECTIVE)
        return false; // conditionals may give this body several heads
    if (is_word(parenthesis + 1) && is(parenthesis + 2, ",")) {
        *count = parenthesis[1].text;
        *vector = parenthesis[3].text;
        return true;
    }
    const struct declaration *first = read_parameters(&emitter->unit->arena, parenthesis);
    for (struct lexeme *at = parenthesis; at < item->text.first; at++)
        if (at->kind == LEXEME_DIRECTIVE)
            return false;
    if (!is_named(first) || !is_named(first->next))
        return false;
    *count = first->declarators->name->text;
    *vector = first->next->declarators->name->text;
    return true;
}

void emit_start_of_main(struct emitter *emitter, const struct item *item)
{
    const char *count, *vector;
    move_to(emitter, item->text.first);
    emit(emitter, "%s", spell(&emitter->unit->arena, item->text));
    if (find_arguments(emitter, item, &count, &vector))
        emit(emitter, " cap_rt_start(&%s, &%s);", count, vector);
    else
        emit(emitter, " cap_rt_start(0, 0);");
}
