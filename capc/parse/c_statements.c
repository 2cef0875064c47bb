// As much of C's statements as capc needs: where one ends, and whether it is a declaration.
#include "parse/c_statements.h"

static struct lexeme *end_of(struct lexeme *at, int depth)
{
    for (;;) {
        if (is_word(at) && at->item && (at->item->kind == ITEM_CALL || at->item->kind == ITEM_LOOP))
            return at->item->text.end;
        if (is(at, "{"))
            return after(at);
        if (at->kind == LEXEME_DIRECTIVE) {
            at++;
        } else if (is(at, "if") && depth < NESTING_LIMIT) {
            at = end_of(after(at + 1), depth + 1);
            if (!is(at, "else"))
                return at;
            at++;
        } else if (is(at, "do") && depth < NESTING_LIMIT) {
            at = end_of(at + 1, depth + 1);
            break;
        } else if (is_word(at) && is(at + 1, "(") && (is_any(at, "for while switch") || is(after(at + 1), "{"))) {
            at = after(at + 1); // the last is a macro that starts a loop
        } else if (is_word(at) && is(at + 1, ":")) {
            at += 2;
        } else {
            break;
        }
    }
    while (at->kind != LEXEME_EDGE && !is_closer(at) && !is(at, ";"))
        at = after(at);
    return at + is(at, ";");
}

struct lexeme *end_of_statement(struct lexeme *first)
{
    return end_of(first, 0);
}

static bool is_known_type(const struct unit *unit, const struct lexeme *word)
{
    return table_get(&unit->typedefs, word->text) || table_get(&unit->tokens, word->text) ||
           ends_with(word->text, "_t");
}

// Without the headers' typedefs, this goes by shape: nobody writes `a * b;` to multiply.
static bool starts_declaration_of_c(const struct unit *unit, struct lexeme *at)
{
    while (after_attribute(at) && !is_any(at, "asm __asm__"))
        at = after_attribute(at);
    if (!is_word(at) || is_any(at, "return goto case else do sizeof asm __asm__"))
        return false;
    if (is_qualifier(at) || is_basic_type(at) ||
        is_any(at, "struct union enum typeof __typeof__ typeof_unqual _Atomic _BitInt"))
        return true;
    struct lexeme *name = at + 1;
    while (is(name, "*") || is_qualifier(name))
        name++;
    if (is(name, "(") && is(name + 1, "*"))
        return is_known_type(unit, at);
    return is_word(name) && !is_any(name, "for while if do switch return") &&
           (name == at + 1 || is_any(name + 1, "= ; , ["));
}

struct span declaration_at(const struct unit *unit, struct lexeme *first)
{
    bool starts_statement = is_any(first - 1, "; { } : #") || (is(first - 1, "(") && is(first - 2, "for"));
    if (!starts_statement || !starts_declaration_of_c(unit, first))
        return (struct span){0};
    struct lexeme *end = first;
    while (end->kind != LEXEME_EDGE && !is_closer(end) && !is(end, ";"))
        end = after(end);
    return is(end, ";") ? (struct span){first, end} : (struct span){0};
}
