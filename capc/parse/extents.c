// Where CAP's constructs start and end.
//
// No word is reserved, so a construct is known by a few lexemes that could not stand together in C: `token Name {`,
// `operation Type ::`, `call Name .`, `parallel for`.
#include "parse/extents.h"

#include "base/diagnostics.h"

// Where brackets cannot be counted, a line that is not indented is taken to be at file scope.
bool is_at_file_scope(const struct lexeme *at)
{
    if (at->depth == 0 || !at->source->hides_brackets)
        return at->depth == 0;
    while (at[-1].line == at->line && (is_word(at - 1) || is(at - 1, "*")))
        at--;
    return at->offset == 0 || at->source->text[at->offset - 1] == '\n';
}

static bool starts_type_declaration(struct lexeme *at)
{
    return is_word(at + 1) && is(at + 2, "{") && !is_any(at - 1, "struct union enum");
}

static bool starts_definition(struct lexeme *at)
{
    if (is(at, "leaf") && is(at + 1, "operation") && is_word(at + 2) && !is_any(at + 2, "__attribute__ asm __asm__"))
        return true;
    bool lacks_owner = is_any(at + 2, "in out") && is_word(at + 3) && is(at + 4, "*");
    return (is(at, "operation") || is(at, "leaf")) && is_word(at + 1) && (is_any(at + 2, ":: . {") || lacks_owner) &&
           !is_any(at - 1, "struct union enum");
}

static bool starts_instances(struct unit *unit, struct lexeme *at)
{
    struct lexeme *type = is_any(at, "static extern") ? at + 1 : at;
    struct process *process = table_get(&unit->processes, type->text);
    if (!process || !is_word(type + 1) || is_any(at - 1, "typedef struct const _Thread_local"))
        return false;
    if (process->members)
        return true;
    return is_at_file_scope(at) && is_any(type + 2, "; ,"); // a real thread's type is a C type too
}

static bool starts_call(struct unit *unit, struct lexeme *at)
{
    if (!is_word(at + 1) || is_any(at - 1, "struct union enum"))
        return false;
    bool could_be_declaration = is_any(at + 2, "; , = [ ( ) : __attribute__ asm __asm__") || is_qualifier(at + 1) ||
                                table_get(&unit->macros, at->text);
    struct lexeme *following = is_any(at + 2, "( [") ? after(at + 2) : at + 2;
    if (following > at + 2 && is_any(following, ". in out") && at->depth > 0)
        return true;
    return is_any(at + 2, ". :: ->") || (!could_be_declaration && (is_any(at + 2, "in out") || unit->processes.count));
}

static bool starts_shared(struct unit *unit, struct lexeme *at)
{
    struct lexeme *keyword = is_any(at, "static extern") ? at + 1 : at, *type = keyword + 1;
    if (!is(keyword, "shared") || !(is_any(at - 1, "; { } #") || at[-1].kind == LEXEME_EDGE) ||
        table_get(&unit->macros, "shared"))
        return false;
    while (is_qualifier(type) || after_attribute(type))
        type = is_qualifier(type) ? type + 1 : after_attribute(type);
    bool names_something = (is_word(type + 1) && !after_attribute(type + 1)) || is(type + 1, "*");
    return is_word(type) && (names_something || is_basic_type(type) || is_any(type, "struct union enum"));
}

// Past the modifiers, of which the checks allow only some.
static struct lexeme *after_modifiers(struct lexeme *at)
{
    for (int count = 0; count < 8 && is_any(at, "ordered retry reduce flow_control team"); count++)
        at = is(at + 1, "(") ? after(at + 1) : at + 1;
    return at;
}

static bool starts_loop(struct unit *unit, struct lexeme *at)
{
    at = after_modifiers(at);
    return is(at, "parallel") && is(at + 1, "for") && !table_get(&unit->macros, "parallel");
}

bool starts_declaration(struct unit *unit, struct lexeme *at, enum item_kind *kind)
{
    if (is(at, "token") && starts_type_declaration(at))
        *kind = ITEM_TOKEN;
    else if (is(at, "process") && starts_type_declaration(at))
        *kind = ITEM_PROCESS;
    else if (starts_definition(at))
        *kind = ITEM_DEFINITION;
    else if (starts_shared(unit, at))
        *kind = ITEM_SHARED;
    else if (unit->processes.count && starts_instances(unit, at))
        *kind = ITEM_INSTANCES;
    else
        return false;
    return true;
}

bool starts_statement(struct unit *unit, struct lexeme *at, enum item_kind *kind)
{
    *kind = is(at, "call") ? ITEM_CALL : ITEM_LOOP;
    return *kind == ITEM_CALL ? starts_call(unit, at) : starts_loop(unit, at);
}

bool starts_count(struct lexeme *at, enum item_kind *kind)
{
    *kind = is(at, "cap_count") ? ITEM_COUNT : ITEM_SET_COUNT;
    return is(at + 1, "(") && is_any(at, "cap_count cap_set_count");
}

// Runs to the first of `stops`, and takes it, but never leaves the enclosing brackets.
static struct lexeme *end_after(struct lexeme *at, const char *stops)
{
    while (at->kind != LEXEME_EDGE && !is_closer(at) && !is_any(at, stops))
        at = after(at);
    return is_any(at, stops) ? at + 1 : at;
}

// `at` is after the `call`'s own words or the loop's body.
static struct lexeme *after_ending(struct lexeme *at)
{
    if (is(at, "every") && is(at + 1, "(") && is(after(at + 1), "{"))
        at = after(after(at + 1));
    if (is(at, "else"))
        at = is(at + 1, "{") ? after(at + 1) : at + 1;
    return at;
}

static struct lexeme *end_of_call(struct lexeme *at)
{
    while (at->kind != LEXEME_EDGE && !is_closer(at) && !is(at, ";") && after_ending(at) == at)
        at = after(at);
    return is(at, ";") ? at + 1 : after_ending(at);
}

static struct lexeme *end_of_type(struct lexeme *first, enum item_kind kind)
{
    struct lexeme *end = after(first + 2);
    if (kind == ITEM_PROCESS && is_word(end) && is_any(end + 1, "; , ["))
        return end_after(end, ";");
    return is(end, ";") ? end + 1 : end;
}

struct lexeme *end_of_construct(struct lexeme *first, enum item_kind kind)
{
    struct lexeme *end;
    switch (kind) {
    case ITEM_TOKEN:
    case ITEM_PROCESS:
        return end_of_type(first, kind);
    case ITEM_DEFINITION:
        end = end_after(first, "{ ;");
        return is(first, "leaf") ? end : after(end - 1);
    case ITEM_CALL:
        return end_of_call(first);
    case ITEM_LOOP:
        end = end_after(first, "{ ;");
        return is(end - 1, "{") ? after_ending(after(end - 1)) : end;
    case ITEM_INSTANCES:
    case ITEM_SHARED:
        return end_after(first, ";");
    default:
        return after(first + 1);
    }
}

// Blocks of C may hold directives: the bodies of leaves, hooks and loops, and those after `every` and `else`.
static bool opens_c_block(struct span text, const struct lexeme *at)
{
    if (!is(at, "{") || at == text.first)
        return false;
    if (is(text.first, "process"))
        return at->depth == text.first->depth + 1 && !is_any(at - 1, "struct union enum") &&
               !is_any(at - 2, "struct union enum");
    return at->depth == text.first->depth && !is_any(text.first, "token operation shared static extern");
}

bool reject_directives(struct unit *unit, struct span text)
{
    for (struct lexeme *at = text.first; at < text.end; at = opens_c_block(text, at) ? after(at) : at + 1) {
        if (at->kind != LEXEME_DIRECTIVE)
            continue;
        error_at(unit, only(at), "a directive cannot stand inside a CAP construct");
        hint(unit, "put the whole declaration or statement under the conditional, or use a macro in its C text");
        unit->is_incomplete = true;
        return true;
    }
    return false;
}
