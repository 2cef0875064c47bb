// What a mention of a variable does to it, as far as the words round it show.
#include "check/check.h"

enum { FURTHEST = 200 }; // lexemes to look back

static bool is_assignment(const struct lexeme *at)
{
    return is_any(at, "++ -- = += -= *= /= %= <<= >>= &= |= ^=");
}

static bool ends_operand(const struct lexeme *at)
{
    if (is(at, ")") && at->partner) // not after a cast, or the head of a statement
        return !is(at - 1, "*") && !is_basic_type(at - 1) && !is_any(at->partner - 1, "if while for");
    return is(at, "]") ||
           (at->kind != LEXEME_SIGN && at->kind != LEXEME_DIRECTIVE && !is_any(at, "return else do in out"));
}

static bool has_prefix(const struct lexeme *first, const char *sign)
{
    return is(first - 1, sign) && !ends_operand(first - 2);
}

static int count_dimensions(struct lexeme *bracket)
{
    int count = 0;
    for (; bracket && is(bracket, "["); bracket = after(bracket))
        count++;
    return count;
}

// The start of the statement or argument that `at` stands in. `position` counts the arguments before it.
static struct lexeme *enclosing(struct lexeme *at, int *position)
{
    for (int looked = 0; looked < FURTHEST && at->kind != LEXEME_EDGE && !is_any(at, "( [ { } ;"); looked++, at--) {
        *position += is(at, ",");
        if (is_closer(at) && at->partner)
            at = at->partner;
    }
    return at;
}

static bool takes_const(struct unit *unit, const struct lexeme *callee, int position)
{
    const struct function *function = table_get(&unit->functions, callee->text);
    if (function) {
        const struct declaration *parameter = read_parameters(&unit->arena, function->name + 1);
        for (; parameter && position; position--)
            parameter = parameter->next;
        return parameter && has_word(parameter->specifiers, "const");
    }
    return is_any(callee,
                  "printf fprintf puts fputs fwrite write pwrite strlen strcmp strncmp strcasecmp memcmp strdup "
                  "strchr strstr atoi atol atof fopen open opendir access system getenv atomic_load cap_fail "
                  "cap_async_write") ||
           (position > 0 &&
            is_any(callee, "sprintf snprintf strcpy strncpy strcat memcpy memmove cap_assign cap_extend"));
}

static bool macro_may_change(const struct unit *unit, const struct lexeme *name)
{
    const struct directive *macro = table_get(&unit->macros, name->text);
    for (const struct lexeme *at = macro ? macro->words.first : NULL; at && at < macro->words.end; at++)
        if (is_assignment(at) || has_prefix(at + 1, "&"))
            return true;
    return false;
}

// `text` is the variable or a part of it, with no operator that assigns.
static enum access access_by_use(struct unit *unit, struct span text, bool is_address, bool may_be_array)
{
    int position = 0;
    struct lexeme *start = enclosing(text.first - 1, &position);
    bool is_argument = is(start, "(") && is_word(start - 1) && !is_any(start - 1, "if while for switch return");
    if (is_argument && macro_may_change(unit, start - 1) && is_any(text.first - 1, "( ,") && is_any(text.end, ", )"))
        return ACCESS_ESCAPE;
    if (!is_address && !(may_be_array && is_argument && is_any(text.end, ", )")))
        return ACCESS_READ;
    if (is_argument ? takes_const(unit, start - 1, position) : is(start + 1, "const") || is(start + 2, "const"))
        return ACCESS_READ;
    return is_address ? ACCESS_ESCAPE : ACCESS_UNCLEAR;
}

enum access access_at(struct unit *unit, struct lexeme *word, const struct declaration *declaration, int dimensions)
{
    struct span text = only(word);
    bool may_be_array = declaration->type_name != NULL; // by a typedef
    for (;;) {
        struct lexeme *next = text.end;
        if (is(next, "[") && (dimensions > 0 || may_be_array)) {
            dimensions -= dimensions > 0;
            text.end = after(next);
        } else if (is(next, ".") || (is(next, "->") && dimensions > 0)) {
            dimensions = count_dimensions(table_get(&unit->array_members, next[1].text));
            may_be_array = true;
            text.end += 2;
        } else if (is_any(next, "[ -> (")) {
            return ACCESS_READ; // of a pointer
        } else if (is_any(next, "++ --")) {
            return ACCESS_CHANGE;
        } else if (has_prefix(text.first, "*")) {
            if (dimensions-- == 0)
                return ACCESS_READ;
            text.first--;
        } else if (is_any(text.first - 1, "sizeof typeof __typeof__") ||
                   (is(text.first - 1, "(") && is_any(text.first - 2, "sizeof typeof __typeof__"))) {
            return ACCESS_NONE;
        } else if (is(next, ")") && has_prefix(text.first, "(")) {
            text = (struct span){text.first - 1, next + 1};
        } else {
            break;
        }
    }
    if (is_assignment(text.end) || is_any(text.first - 1, "++ -- out"))
        return ACCESS_CHANGE;
    bool takes_address = has_prefix(text.first, "&");
    text.first -= takes_address;
    return access_by_use(unit, text, takes_address || dimensions > 0, may_be_array);
}

int dimensions_of(const struct declarator *declarator)
{
    return declarator->bracket == declarator->name + 1 ? count_dimensions(declarator->bracket) : 0;
}

void note_array_members(struct unit *unit)
{
    for (const struct source *source = unit->source; source; source = source->next) {
        for (struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
            if (is(at, "{") && is(at - 1, ")"))
                at = after(at) - 1;
            else if (at->depth > 0 && is_word(at) && is(at + 1, "[") && (is_word(at - 1) || is_any(at - 1, ", *")))
                table_set(&unit->array_members, &unit->arena, at->text, at + 1);
        }
    }
}
