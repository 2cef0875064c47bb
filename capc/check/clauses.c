// Takes the clauses of a `parallel for` apart, and checks each variable that they name.
#include "check/check.h"

// Each section's function declares all that is named before it, so the generated code grows as the square.
enum { MOST_CAPTURES = 200 };

// A conditional expression has a colon of its own.
static struct lexeme *colon_of(struct span text)
{
    int open = 0;
    for (struct lexeme *at = text.first; at < text.end; at = after(at)) {
        open += is(at, "?");
        if (is(at, ":") && open-- == 0)
            return at;
    }
    return NULL;
}

static bool read_section(struct unit *unit, struct capture *capture)
{
    struct span text = inside(capture->section), whole = capture->declaration->text;
    struct lexeme *colon = colon_of(text);
    capture->first = (struct span){text.first, colon ? colon : text.end};
    capture->count = colon ? (struct span){colon + 1, text.end} : (struct span){0};
    capture->columns = (struct span){after(capture->section), whole.end};
    if (is_empty(capture->first) || (colon && is_empty(capture->count))) {
        error_at(unit, group(capture->section), "a section is '[first : count]', or '[index]' for one element");
        hint(unit, "for the whole of an array of n, write '%s[0 : n]'", capture->name->text);
        return false;
    }
    for (struct lexeme *at = capture->columns.first; at < whole.end; at = after(at)) {
        if (!is(at, "[") || is_empty(inside(at)) || colon_of(inside(at))) {
            error_at(unit, group(at), "only the first dimension of '%s' is a section", capture->name->text);
            hint(unit, "the others give the array's shape, as in '%s[i][COLUMNS]'", capture->name->text);
            return false;
        }
    }
    return true;
}

static struct capture *read_capture(struct unit *unit, const struct clause *clause, struct span text)
{
    struct capture *capture = NEW(&unit->arena, struct capture);
    struct lexeme *keyword = clause->keyword;
    capture->use = is(keyword, "in")      ? USE_IN
                   : is(keyword, "out")   ? USE_OUT
                   : is(keyword, "inout") ? USE_INOUT
                                          : USE_REDUCE;
    if (capture->use == USE_REDUCE && !is_empty(text) && is(text.first + 1, ":")) {
        error_at(unit, only(text.first), "a 'reduce' clause has one operator");
        hint(unit, "add a second clause: 'reduce (%s)'", spell(&unit->arena, text));
        return NULL;
    }
    capture->declaration = read_declaration(&unit->arena, text);
    const struct declarator *declarator = capture->declaration->declarators;
    capture->name = declarator->name;
    if (!capture->name && is_word(text.first) && !is_basic_type(text.first) && !is_qualifier(text.first)) {
        capture->name = text.first; // check_capture knows its declaration, and shows the type
        return capture;
    }
    if (!capture->name || declarator->equals || declarator->parameters || capture->declaration->body) {
        error_at(unit, is_empty(text) ? group(clause->parenthesis) : text,
                 "expected a variable with its type, as in 'int n' or 'double x[i]'");
        return NULL;
    }
    capture->section = declarator->star ? NULL : declarator->bracket;
    return !capture->section || read_section(unit, capture) ? capture : NULL;
}

static struct lexeme *read_operator(struct unit *unit, struct span *rest)
{
    struct lexeme *sign = rest->first;
    if (!is(sign + 1, ":") || !is_any(sign, "+ * & | ^ && || min max")) {
        error_at(unit, only(sign), "a reduction starts with one of + * & | ^ && || min max, and a colon");
        hint(unit,
             is(sign, "-") ? "write '+': the iterations' differences are added up" : "write 'reduce (+: double sum)'");
        return NULL;
    }
    rest->first += 2;
    return sign;
}

bool read_clauses(struct unit *unit, struct parallel_for *loop)
{
    int errors_before = unit->error_count, count = 0;
    struct capture **next = &loop->captures;
    for (const struct clause *clause = loop->clauses; clause; clause = clause->next) {
        struct span rest = inside(clause->parenthesis);
        struct lexeme *sign = is(clause->keyword, "reduce") ? read_operator(unit, &rest) : NULL;
        if (is(clause->keyword, "reduce") && !sign)
            continue;
        do {
            if (++count > MOST_CAPTURES) {
                error_at(unit, only(clause->keyword), "the clauses of one loop name at most %d variables",
                         MOST_CAPTURES);
                hint(unit, "gather the values in a struct");
                return false;
            }
            if ((*next = read_capture(unit, clause, take_until(&rest, ",")))) {
                (*next)->sign = sign;
                next = &(*next)->next;
            }
        } while (!is_empty(rest));
    }
    return unit->error_count == errors_before;
}

// The clause that a word asks for

static const char *columns_of(struct unit *unit, const struct declarator *declarator)
{
    struct lexeme *first = declarator->bracket, *end;
    if (first && first == declarator->name + 1)
        first = after(first);
    for (end = first; end && end < declarator->text.end && is(end, "[");)
        end = after(end);
    return spell(&unit->arena, (struct span){first, end});
}

// The index with which the body uses an array, if that is always the same and depends on the loop's variable alone.
static const char *section_in_use(struct unit *unit, const struct parallel_for *loop, const struct lexeme *name)
{
    const char *variable = loop->loop->variable->text;
    struct span body = inside(loop->body);
    for (struct lexeme *at = body.first; at < body.end; at++)
        if (is(at, name->text) && is_plain_name(at) && !(is(at + 1, "[") && is(at + 2, variable) && is(at + 3, "]")))
            return "[first : count]";
    return arena_format(&unit->arena, "[%s]", variable);
}

// The change of a name that tells most about it, or NULL if the body only reads it.
static struct lexeme *operator_that_changes(struct unit *unit, const struct parallel_for *loop,
                                            const struct lexeme *name, const struct declaration *declaration,
                                            int dimensions, bool *is_read)
{
    struct lexeme *found = NULL;
    struct span body = inside(loop->body);
    for (struct lexeme *at = body.first; at < body.end; at++) {
        if (!is(at, name->text) || !is_plain_name(at))
            continue;
        struct lexeme *sign = at + 1;
        while (is(sign, "["))
            sign = after(sign);
        bool changes = access_at(unit, at, declaration, dimensions) == ACCESS_CHANGE;
        *is_read |= !changes || !is(sign, "=");
        found = changes && !found ? sign : found;
    }
    return found;
}

const char *clause_for(struct unit *unit, const struct parallel_for *loop, const struct lexeme *name,
                       const struct declaration *declaration, const struct declarator *declarator)
{
    struct arena *arena = &unit->arena;
    const char *type = spell_type(arena, declaration->specifiers);
    int dimensions = dimensions_of(declarator) + (declarator->star_count > 0) * (1 + (declarator->bracket != NULL));
    bool is_read = false;
    struct lexeme *sign = operator_that_changes(unit, loop, name, declaration, dimensions, &is_read);
    if (dimensions) {
        const char *keyword = !sign ? "in" : is_read ? "inout" : "out";
        return arena_format(arena, "%s (%s%s %s%s%s)", keyword, sign ? "" : "const ", type, name->text,
                            section_in_use(unit, loop, name), columns_of(unit, declarator));
    }
    if (!sign)
        return arena_format(arena, "in (%s %s)", type, name->text);
    return arena_format(arena, "reduce (%c: %s %s)", is_any(sign, "*= &= |= ^=") ? *sign->text : '+', type, name->text);
}

// The rules

static void reject_missing_type(struct unit *unit, const struct capture *capture)
{
    const struct global *global = table_get(&unit->variables_by_name, capture->name->text);
    const struct local *local = capture->name->local;
    const struct declaration *outside = local ? local->declaration : global ? global->declaration : NULL;
    const char *type = outside ? spell_type(&unit->arena, outside->specifiers) : "TYPE";
    error_at(unit, only(capture->name), "a clause declares '%s' as a function's parameter would, with its type",
             capture->name->text);
    hint(unit, "write '%s %s'", type, spell(&unit->arena, capture->declaration->text));
    if (outside)
        fix(unit, (struct span){capture->name, capture->name}, "%s ", type);
}

static void check_section(struct unit *unit, const struct parallel_for *loop, const struct capture *capture)
{
    const char *name = capture->name->text, *variable = loop->loop->variable->text;
    struct lexeme *use = find_name(inside(capture->section), variable),
                  *in_columns = find_name(capture->columns, variable);
    if (in_columns) {
        error_at(unit, only(in_columns), "the shape of '%s' cannot depend on '%s'", name, variable);
    } else if (capture->use == USE_REDUCE && use) {
        error_at(unit, only(use), "the section of a reduction cannot depend on '%s'", variable);
        hint(unit, "reduce all that any iteration uses, as in '%s[0 : n]', or name it in 'inout'", name);
    } else if (!use && is_empty(capture->count)) {
        error_at(unit, group(capture->section), "'%s%s' would be that one element, whatever '%s' is", name,
                 spell(&unit->arena, group(capture->section)), variable);
        hint(unit, "for so many elements write '%s[0 : %s]', and for that one '%s[%s : 1]'", name,
             spell(&unit->arena, capture->first), name, spell(&unit->arena, capture->first));
    } else if (!use && (capture->use == USE_OUT || capture->use == USE_INOUT)) {
        error_at(unit, group(capture->section),
                 "every iteration would write this whole section, since it does not use '%s'", variable);
        hint(unit, "name the part that iteration '%s' writes, as in '%s[%s]'; to add into the whole, use 'reduce'",
             variable, name, variable);
    }
}

static void check_capture(struct unit *unit, const struct parallel_for *loop, const struct capture *capture)
{
    const struct declaration *declaration = capture->declaration;
    const char *name = capture->name->text, *type = spell_type(&unit->arena, declaration->specifiers);
    const char *flaw = flaw_in(unit, declaration);
    if (!declaration->declarators->name) {
        reject_missing_type(unit, capture);
    } else if (declaration->declarators->star) {
        error_at(unit, declaration->text, "'%s' is a pointer, which would mean nothing in another process", name);
        hint(unit, "name the section that each iteration uses: '%s %s[first : count]'", type, name);
    } else if (flaw) {
        error_at(unit, declaration->text, "'%s' %s", name, flaw);
        hint(unit, "a clause names plain data: name its parts one by one, or publish a 'shared' token");
    } else if (capture->use != USE_IN && has_word(declaration->specifiers, "const")) {
        error_at(unit, declaration->text, "the loop writes '%s', so it cannot be const", name);
    } else if (capture->section) {
        check_section(unit, loop, capture);
    } else if (capture->use == USE_OUT || capture->use == USE_INOUT) {
        error_at(unit, declaration->text, "every iteration would write the one variable '%s'", name);
        hint(unit, "combine their values with 'reduce (+: %s %s)', or give each an element of an array", type, name);
    }
}

void check_clauses(struct unit *unit, const struct parallel_for *loop)
{
    struct table names = {0};
    table_set(&names, &unit->arena, loop->loop->variable->text, loop->loop->variable);
    for (const struct capture *capture = loop->captures; capture; capture = capture->next) {
        struct lexeme *old = table_get(&names, capture->name->text);
        if (old) {
            error_at(unit, only(capture->name), "this loop names '%s' twice", old->text);
            note_at(unit, only(old),
                    old == loop->loop->variable ? "it is the loop's own variable, which the body sees anyway"
                                                : "it is named here; what is both read and written goes in 'inout'");
        }
        table_set(&names, &unit->arena, capture->name->text, capture->name);
        check_capture(unit, loop, capture);
    }
}
