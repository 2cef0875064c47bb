// What stands before a construct: its modifiers, and the header of its loop.
#include "check/check.h"

// Modifiers

static struct lexeme **place_for(struct modifiers *modifiers, const struct lexeme *keyword)
{
    return is(keyword, "ordered")  ? &modifiers->ordered
           : is(keyword, "reduce") ? &modifiers->reduce
           : is(keyword, "retry")  ? &modifiers->retry
           : is(keyword, "team")   ? &modifiers->team
                                   : &modifiers->flow_control;
}

static const char *range_of(const struct lexeme *keyword)
{
    return is_any(keyword, "reduce team") ? "'indexed ... parallel'"
           : is(keyword, "flow_control")  ? "'parallel while' and 'indexed ... parallel'"
           : is(keyword, "retry")         ? "'parallel while', 'indexed ... parallel' and 'parallel for'"
                                          : "'parallel while', 'indexed ... parallel', 'parallel for' and 'allreduce'";
}

void read_modifiers(struct unit *unit, struct modifiers *modifiers, const char *allowed, const char *construct)
{
    for (const struct modifier *modifier = modifiers->list; modifier; modifier = modifier->next) {
        struct lexeme *keyword = modifier->keyword, **place = place_for(modifiers, keyword);
        if (!is_any(keyword, allowed)) {
            error_at(unit, only(keyword), "'%s' applies only to %s", keyword->text, range_of(keyword));
            hint(unit, "remove it from %s", construct);
        } else if (*place) {
            error_at(unit, only(keyword), "'%s' is given twice", keyword->text);
        } else if (is_any(keyword, "retry flow_control") && is_empty(inside(keyword + 1))) {
            error_at(unit, group(keyword + 1), "'%s' needs an expression here", keyword->text);
        } else {
            *place = keyword;
        }
    }
}

// Loops

static void check_loop_variable(struct unit *unit, struct loop *loop, struct span text)
{
    struct declaration *declaration = read_declaration(&unit->arena, text);
    struct declarator *declarator = declaration->declarators;
    if (is_any(text.first, "auto __auto_type") && is(text.first + 2, "=")) { // the word is all of its type
        declaration->specifiers = only(text.first);
        declarator->name = text.first + 1;
    }
    if (!declarator->name || !declarator->equals || is_empty(declaration->specifiers) ||
        declarator->name == text.first || declarator->equals + 1 == declarator->text.end) {
        error_at(unit, is_empty(text) ? only(text.first) : text, "a loop declares its own variable and starts it");
        hint(unit, "write 'int %s = 0'", is(text.first + 1, "=") ? text.first->text : "i");
        return;
    }
    loop->variable = declarator->name;
    loop->type = declaration->specifiers;
    loop->start = (struct span){declarator->equals + 1, declarator->text.end};
    if (is(loop->variable, "thisTokenP")) {
        error_at(unit, only(loop->variable), "'thisTokenP' already has a meaning in a schedule: choose another name");
    } else if (declarator->next) {
        error_at(unit, declarator->next->text, "this loop has one variable");
        hint(unit, "compute the others from '%s' where they are needed", loop->variable->text);
    } else if (declarator->star || declarator->bracket || has_word(loop->type, "float double struct union")) {
        error_at(unit, (struct span){text.first, declarator->equals}, "a loop's variable must be an integer");
    }
}

bool read_loop(struct unit *unit, struct loop *loop)
{
    struct span rest = inside(loop->parenthesis), declaration = take_until(&rest, ";");
    loop->test = take_until(&rest, ";");
    loop->advance = rest;
    if (!is(loop->test.end, ";") || find_outside_brackets(rest, ";") < rest.end) {
        error_at(unit, group(loop->parenthesis), "a loop's header has three parts");
        hint(unit, "write '%s (int i = 0; i < n; i++)'", loop->parenthesis[-1].text);
        return false;
    }
    int errors_before = unit->error_count;
    check_loop_variable(unit, loop, declaration);
    return unit->error_count == errors_before;
}

struct lexeme *find_name(struct span text, const char *name)
{
    for (struct lexeme *at = text.first; at < text.end; at++)
        if (is(at, name) && !is_any(at - 1, ". ->"))
            return at;
    return NULL;
}

static bool read_bound(struct loop *loop)
{
    struct lexeme *first = loop->test.first;
    loop->bound = (struct span){first + 2, loop->test.end};
    loop->includes_bound = is(first + 1, "<=");
    return is(first, loop->variable->text) && is_any(first + 1, "< <=") && !is_empty(loop->bound) &&
           !has_word(loop->bound, "< > <= >= == != & ^ | && || ? , =") && !find_name(loop->bound, first->text);
}

static bool read_stride(struct loop *loop)
{
    const char *name = loop->variable->text;
    struct lexeme *first = loop->advance.first;
    if (first + 2 == loop->advance.end)
        return (is(first, name) && is(first + 1, "++")) || (is(first, "++") && is(first + 1, name));
    loop->stride = (struct span){first + 2, loop->advance.end};
    return !is_empty(loop->stride) && is(first, name) && is(first + 1, "+=") && !has_word(loop->stride, ",") &&
           !find_name(loop->stride, name);
}

bool read_counted_loop(struct unit *unit, struct loop *loop, const char *construct)
{
    const char *name = loop->variable->text;
    if (!read_bound(loop)) {
        error_at(unit, is_empty(loop->test) ? only(loop->test.end) : loop->test,
                 "%s counts its turns in advance, so its test is '%s < bound' or '%s <= bound'", construct, name, name);
        hint(unit, "count upwards to a bound that does not use '%s', and compute other values from it", name);
    } else if (!read_stride(loop)) {
        error_at(unit, is_empty(loop->advance) ? only(loop->advance.end) : loop->advance,
                 "%s counts its turns in advance, so its step is '%s++' or '%s += stride'", construct, name, name);
        hint(unit, "count upwards by a stride that does not use '%s', and compute other values from it", name);
    } else {
        return true;
    }
    return false;
}
