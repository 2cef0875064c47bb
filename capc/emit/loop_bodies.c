// The body of each `parallel for` becomes a function, with a table that describes its sections. They follow the
// function that the loop stands in, whose directives are repeated round them so that macros mean what they did there.
#include "base/files.h"
#include "check/check.h"
#include "emit/emitter.h"

#include <inttypes.h>

// The function's directives

static bool changes_macro(const struct lexeme *at)
{
    return at->kind == LEXEME_DIRECTIVE &&
           (at->directive->kind == DIRECTIVE_DEFINE || at->directive->kind == DIRECTIVE_UNDEF);
}

// `action` is "push" or "pop".
static void emit_macro_pragmas(struct emitter *emitter, const struct routine *routine, const char *action)
{
    struct table done = {0};
    for (struct lexeme *at = routine->brace; at < routine->brace->partner; at++) {
        const char *name = changes_macro(at) ? at->directive->words.first[1].text : NULL;
        if (name && !table_get(&done, name)) {
            table_set(&done, &emitter->unit->arena, name, at);
            emit_own_line(emitter, "#pragma %s_macro(\"%s\")\n", action, name);
        }
    }
}

void save_macros(struct emitter *emitter, const struct lexeme *directive)
{
    if (directive->directive->first_of && !emitter->is_in_loop_bodies)
        emit_macro_pragmas(emitter, directive->directive->first_of, "push");
}

void note_first_directives(struct unit *unit)
{
    for (struct routine *routine = unit->routines; routine; routine = routine->next) {
        struct lexeme *at = routine->brace;
        while (routine->has_loops && at < routine->brace->partner && at->kind != LEXEME_DIRECTIVE)
            at++;
        if (at->kind == LEXEME_DIRECTIVE)
            at->directive->first_of = routine;
    }
}

// Returns how many more conditionals are open.
static int repeat_directive(struct emitter *emitter, struct span text, struct lexeme *at)
{
    enum directive_kind kind = at->directive->kind;
    bool continues = (kind == DIRECTIVE_ELSE || kind == DIRECTIVE_ENDIF) && contains(text, at->partner);
    save_macros(emitter, at);
    if (kind != DIRECTIVE_IF && !continues && !changes_macro(at))
        return 0;
    emit_line_for(emitter, at, "%s", "");
    copy_source(emitter, at->source, at->offset, at->offset + at->length, at->line);
    emit(emitter, "\n");
    emitter->line = 0;
    return (kind == DIRECTIVE_IF) - (kind == DIRECTIVE_ENDIF);
}

static void emit_loop(struct emitter *emitter, const struct item *item, const struct item *previous);

static void repeat_directives(struct emitter *emitter, struct span text, bool with_loops)
{
    const struct item *previous = NULL;
    int open = 0;
    for (struct lexeme *at = text.first; at < text.end; at++) {
        if (at->kind == LEXEME_DIRECTIVE) {
            open += repeat_directive(emitter, text, at);
        } else if (with_loops && at->item && at->item->kind == ITEM_LOOP) {
            emit_loop(emitter, at->item, previous);
            previous = at->item;
        }
    }
    for (; open > 0; open--) {
        emit_own_line(emitter, "#endif\n");
        emitter->line = 0;
    }
}

void repeat_macros(struct emitter *emitter, struct span text)
{
    repeat_directives(emitter, text, false);
}

void emit_loop_bodies(struct emitter *emitter, const struct item *item)
{
    move_to(emitter, item->text.first);
    emit(emitter, "}");
    emit_macro_pragmas(emitter, item->routine, "pop");
    emitter->is_in_loop_bodies = true;
    repeat_directives(emitter, group(item->routine->brace), true);
    emitter->is_in_loop_bodies = false;
}

// The functions

// capc has checked the words that it can see. This stops a macro from taking a global for a local of the same name.
static void hide_locals(struct emitter *emitter, const struct item *item)
{
    struct table hidden = {0};
    for (const struct local *local = item->loop->unseen; local; local = local->previous) {
        const char *name = local->name->text;
        if (local->end <= item->text.first || !is_word(local->name) || table_get(&hidden, name) ||
            table_get(&emitter->unit->macros, name))
            continue;
        table_set(&hidden, &emitter->unit->arena, name, local->name);
        emit(emitter, " cap_rt_hide(%s);", name);
    }
}

// Opens a function, and declares the captures before `end`.
static void declare_captures(struct emitter *emitter, const struct item *item, const struct capture *end)
{
    struct arena *arena = &emitter->unit->arena;
    emit_own_line(emitter, "{ cap_rt_unused const cap_values%d *cap_in = cap_given; cap_rt_begin_shadows",
                  item->loop->number);
    hide_locals(emitter, item);
    emit(emitter, " {");
    int position = 0;
    for (const struct capture *capture = item->loop->captures; capture != end; capture = capture->next, position++) {
        const char *type = type_of_capture(emitter, capture), *name = capture->name->text;
        if (is_value(capture))
            emit_line_for(emitter, capture->name, "    cap_rt_unused const %s %s = cap_in->cap_%d;", type, name,
                          position);
        else if (capture->section)
            emit_line_for(emitter, capture->name, "    cap_rt_unused %s%s (*%s const %s)%s = cap_in->cap_%d;",
                          capture->use == USE_IN ? "const " : "", type, capture->use == USE_REDUCE ? "__restrict" : "",
                          name, spell(arena, capture->columns), position);
        else if (!end)
            emit_line_for(emitter, capture->name, "    %s %s = *(%s *)cap_in->cap_%d;", type, name, type, position);
    }
}

static void emit_span_function(struct emitter *emitter, const struct item *item, const struct capture *capture,
                               int position)
{
    const struct parallel_for *loop = item->loop;
    const char *type = type_of_capture(emitter, capture);
    emit_own_line(emitter, "static cap_rt_span cap_span%d_%d(const void *cap_given, long long cap_at)", loop->number,
                  position);
    declare_captures(emitter, item, capture);
    emit_own_line(emitter, "    cap_rt_let(%s, (cap_index%d)cap_at); cap_rt_end_shadows", loop->loop->variable->text,
                  loop->number);
    emit_line_for(emitter, capture->name, "    cap_rt_auto cap_from = +(%s", capture->section ? "" : "0");
    emit_span(emitter, capture->first);
    emit(emitter, "); cap_rt_auto cap_many = +(%s", is_empty(capture->count) ? "1" : "");
    emit_span(emitter, capture->count);
    emit(emitter, ");");
    emit_line_for(emitter, capture->name, "    cap_rt_return_span(%s, %s); } }", type,
                  spell(&emitter->unit->arena, capture->columns));
}

static const char *reduction_name(const struct lexeme *sign)
{
    static const char *const names[][2] = {{"+", "sum"},     {"*", "product"}, {"&", "bit_and"}, {"|", "bit_or"},
                                           {"^", "bit_xor"}, {"&&", "and"},    {"||", "or"},     {"min", "least"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is(sign, names[i][0]))
            return names[i][1];
    return "greatest";
}

static bool varies(const struct unit *unit, const struct parallel_for *loop, const struct capture *capture)
{
    struct span text = inside(capture->section);
    for (struct lexeme *at = text.first; at < text.end && capture->use != USE_REDUCE; at++) {
        const struct directive *macro = is_word(at) ? table_get(&unit->macros, at->text) : NULL;
        if (is(at, loop->loop->variable->text) || (macro && find_name(macro->words, loop->loop->variable->text)))
            return true;
    }
    return false;
}

static int emit_sections(struct emitter *emitter, const struct item *item)
{
    static const char *const uses[] = {"in", "out", "inout", "reduction"};
    struct arena *arena = &emitter->unit->arena;
    struct text rows = {0};
    int number = item->loop->number, position = 0, count = 0;
    for (const struct capture *capture = item->loop->captures; capture; capture = capture->next, position++) {
        if (is_value(capture))
            continue;
        const char *type = type_of_capture(emitter, capture), *id = arena_format(arena, "%d_%d", number, position);
        emit_span_function(emitter, item, capture, position);
        emit_line_for(emitter, capture->name, "cap_rt_define_clearer(cap_clear_section%s, %s)", id, type);
        if (capture->sign)
            emit_line_for(emitter, capture->name, "cap_rt_reducer(%s, %s, cap_rt_%s)", id, type,
                          reduction_name(capture->sign));
        text_format(&rows,
                    "    {\"%s\", cap_rt_%s, %d, __builtin_offsetof(cap_values%d, cap_%d), sizeof(%s), "
                    "__alignof__(%s), cap_span%s, ",
                    capture->name->text, uses[capture->use], varies(emitter->unit, item->loop, capture), number,
                    position, type, type, id);
        text_format(&rows, capture->sign ? "cap_reset%s, cap_combine%s, " : "0, 0, ", id, id);
        text_format(&rows, "cap_clear_section%s},\n", id);
        count++;
    }
    if (count)
        emit_own_line(emitter, "static const cap_rt_section cap_sections%d[] = {\n%s};", number,
                      text_finish(&rows, arena));
    return count;
}

static bool is_literal(struct span text)
{
    return !is_empty(text) && text.first + 1 == text.end && text.first->kind == LEXEME_NUMBER;
}

// The usual header is written as the program wrote it, which is the form that compilers vectorise best.
static void emit_header(struct emitter *emitter, const struct parallel_for *statement)
{
    const struct loop *loop = statement->loop;
    int number = statement->number;
    if (is_literal(loop->start))
        emit_line_for(emitter, loop->variable, "    cap_rt_starts_from(cap_index%d, %s);", number,
                      loop->start.first->text);
    if (is_empty(loop->stride) && !loop->includes_bound)
        emit_line_for(emitter, loop->variable, "    cap_rt_each_below(cap_index%d)", number);
    else
        emit_line_for(emitter, loop->variable, "    cap_rt_each_turn(cap_index%d, %s)", number,
                      is_empty(loop->stride)     ? "1"
                      : is_literal(loop->stride) ? loop->stride.first->text
                                                 : "cap_step");
    emit(emitter, " { cap_rt_unused const cap_index%d %s = cap_at; cap_rt_end_shadows", number, loop->variable->text);
}

static void emit_body(struct emitter *emitter, const struct item *item, const char *function)
{
    const struct parallel_for *loop = item->loop;
    emit_line_for(emitter, item->text.first, "static void %s(cap_rt_loop_parameters)", function);
    declare_captures(emitter, item, NULL);
    emit_header(emitter, loop);
    emit_span(emitter, group(loop->body));
    emit(emitter, " }");
    int position = 0;
    for (const struct capture *capture = loop->captures; capture; capture = capture->next, position++)
        if (capture->use == USE_REDUCE && !capture->section)
            emit(emitter, " *(%s *)cap_in->cap_%d = %s;", type_of_capture(emitter, capture), position,
                 capture->name->text);
    emit(emitter, " } }");
}

static void emit_loop(struct emitter *emitter, const struct item *item, const struct item *previous)
{
    struct arena *arena = &emitter->unit->arena;
    const struct parallel_for *loop = item->loop;
    int number = loop->number;
    char *function = arena_format(arena, "cap_for%d_in_%s", number, item->routine->name);
    for (char *at = function; *at; at++)
        *at = (char)(*at == ':' || *at == ' ' ? '_' : *at);
    emit_line_for(emitter, item->text.first, "typedef %s cap_index%d; ", type_of_index(emitter, loop->loop), number);
    emit_values_type(emitter, loop);
    int count = emit_sections(emitter, item);
    emit_body(emitter, item, function);
    emit_own_line(emitter, "cap_rt_wrap_body(%s, cap_loop%d)", function, number);
    bool shares_line = previous && previous->text.first->line == item->text.first->line;
    uint64_t digest = hash_span(hash_text(HASH_START, base_name(emitter->unit->source->path)),
                                (struct span){item->text.first, loop->body});
    emit_line_for(emitter, item->text.first,
                  "static cap_rt_loop cap_loop%d = {\"parallel for in %s%s\", __FILE__, __LINE__,", number,
                  item->routine->name, shares_line ? arena_format(arena, " (%d)", number + 1) : "");
    emit_own_line(emitter, "    0x%" PRIx64 "u, 0%s%s, sizeof(cap_values%d), __alignof__(cap_values%d), %d, ", digest,
                  loop->modifiers.ordered ? " | cap_rt_ordered" : "",
                  loop->modifiers.retry ? " | cap_rt_loop_retries" : "", number, number, count);
    emit(emitter, count ? "cap_sections%d" : "0", number);
    emit(emitter, ", cap_rt_body(%s), 0};", function);
    emit_own_line(emitter, "cap_rt_register(a_loop, cap_loop%d)", number);
    emit_presence(emitter, item);
}
