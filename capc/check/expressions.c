// What the C expressions in a schedule may name and do.
#include "check/schedule.h"

#include <stdlib.h>
#include <string.h>

const struct scope *scope_of(const struct scope *scope, const char *name)
{
    while (scope && !(scope->loop && scope->loop->variable && is(scope->loop->variable, name)))
        scope = scope->outer;
    return scope;
}

bool is_parameter(const struct checker *checker, const char *name)
{
    for (struct declaration *at = checker->definition->signature.parameters; at; at = at->next)
        if (at->declarators->name && is(at->declarators->name, name))
            return true;
    return false;
}

static bool is_visible(const struct checker *checker, const struct scope *scope, const char *name)
{
    return scope_of(scope, name) || is_parameter(checker, name);
}

void reject_name(struct unit *unit, struct span text, const char *name, const char *where, const char *advice)
{
    struct lexeme *use = find_name(text, name);
    if (!use)
        return;
    error_at(unit, only(use), "%s cannot use '%s'", where, name);
    hint(unit, "%s", advice);
}

static void check_slot_exists(struct unit *unit, const struct scope *scope, struct lexeme *word)
{
    char *end;
    const char *digits = word->text + strlen("cap_fcindex");
    long slot = strtol(digits, &end, 10);
    int available = next_slot(scope);
    if (*end || end == digits) {
        error_at(unit, only(word), "'%s' is not a slot; did you mean 'cap_fcindex0'?", word->text);
    } else if (available == 0) {
        error_at(unit, only(word), "'%s' is used outside any construct with flow_control", word->text);
        hint(unit, "put 'flow_control(n)' before the enclosing construct, or let '[*]' choose a free thread");
    } else if (slot >= available) {
        error_at(unit, only(word), "'%s' needs %ld nested constructs with flow_control, but there %s only %d",
                 word->text, slot + (slot < INT32_MAX), available == 1 ? "is" : "are", available);
        hint(unit, "the innermost slot here is 'cap_fcindex%d'", available - 1);
    }
}

static void check_port_is_not_named(const struct checker *checker, const struct scope *scope, struct lexeme *word)
{
    const struct signature *signature = &checker->definition->signature;
    bool is_input = signature->in.name && is(word, signature->in.name->text);
    bool is_output = signature->out.name && is(word, signature->out.name->text);
    if ((!is_input && !is_output) || !is(word + 1, "->") || is_visible(checker, scope, word->text) ||
        table_get(&checker->unit->globals, word->text) || table_get(&checker->unit->shared, word->text) ||
        table_get(&checker->unit->macros, word->text))
        return;
    error_at(checker->unit, only(word), "a schedule cannot see '%s', the operation's %s", word->text,
             is_input ? "input" : "output");
    hint(checker->unit, "write 'thisTokenP' for the token that arrives at this step, or pass the value as a parameter");
}

static void check_token_has_members(struct unit *unit, token_type type, struct lexeme *word)
{
    if (is_void(type) && is(word + 1, "->")) {
        error_at(unit, only(word), "no token arrives here, so 'thisTokenP' has no members");
        hint(unit, "pass the value as a parameter of the operation");
    }
}

// Each expression works on copies, so a change would be lost without a sign.
static void check_is_not_changed(const struct checker *checker, const struct scope *scope, struct lexeme *word)
{
    bool is_changed = is_any(word - 1, "++ --") || (is_any(word + 1, "++ -- = += -= *= /= %= <<= >>= &= |= ^=") &&
                                                    !is_word(word - 1) && !is(word - 1, "*"));
    if (!is_changed || !is_visible(checker, scope, word->text))
        return;
    const struct loop *loop = scope ? scope->loop : NULL;
    if (loop && loop->variable && is(word, loop->variable->text) && word >= loop->advance.first &&
        word < loop->advance.end)
        return;
    error_at(checker->unit, only(word), "an expression in a schedule cannot change '%s'", word->text);
    hint(checker->unit, is(word + 1, "=")
                            ? "to compare, write '=='"
                            : "only a loop's own step changes its variable; keep other state in the token");
}

void check_expression(const struct checker *checker, const struct scope *scope, token_type type, struct span text)
{
    for (struct lexeme *at = text.first; at < text.end; at++) {
        if (!is_word(at) || is_any(at - 1, ". ->"))
            continue;
        if (starts_with(at->text, "cap_fcindex"))
            check_slot_exists(checker->unit, scope, at);
        else if (is(at, "thisTokenP"))
            check_token_has_members(checker->unit, type, at);
        else
            check_port_is_not_named(checker, scope, at);
        check_is_not_changed(checker, scope, at);
    }
}

void check_path_expressions(const struct checker *checker, const struct scope *scope, token_type type,
                            const struct path *path)
{
    for (const struct hop *hop = path->hops; hop; hop = hop->next)
        check_expression(checker, scope, type, inside(hop->index));
}

bool check_loop(const struct checker *checker, const struct scope *inner, struct loop *loop, token_type type)
{
    if (!read_loop(checker->unit, loop))
        return false;
    check_expression(checker, inner->outer, type, loop->start);
    check_expression(checker, inner, type, (struct span){loop->test.first, loop->advance.end});
    return true;
}
