// Follows the preprocessor's directives as far as that can be done without running it: which lines are surely
// skipped, which stand under a condition, which headers are included, and how lines are numbered.
#include "base/diagnostics.h"
#include "scan/scanner.h"

#include <stdlib.h>
#include <string.h>

enum truth { NEVER, MAYBE, ALWAYS };

struct conditional {
    struct conditional *outer;
    int outer_branch;
    bool outer_is_skipping;
    enum truth taken; // whether an earlier branch was
};

static enum truth negate(enum truth truth)
{
    return truth == NEVER ? ALWAYS : truth == ALWAYS ? NEVER : MAYBE;
}

// Knows 0, 1 and __cplusplus, whose blocks hold `extern "C" {` and other things that are not C.
static enum truth evaluate(struct span words)
{
    bool is_negated = is(words.first, "ifndef");
    enum truth truth = MAYBE;
    if (is(words.first, "else"))
        return ALWAYS;
    for (struct lexeme *at = words.first + 1; at < words.end; at++) {
        if (truth == MAYBE && is(at, "!"))
            is_negated = !is_negated;
        else if (truth == MAYBE && is_any(at, "0 1 __cplusplus"))
            truth = is(at, "1") ? ALWAYS : NEVER;
        else if (is(at, "&&") && truth == NEVER && !is_negated)
            return find_outside_brackets(words, "||") == words.end && find_outside_brackets(words, "?") == words.end &&
                           !is(words.first + 1, "(")
                       ? NEVER
                       : MAYBE;
        else if (!is_any(at, "( ) defined"))
            return MAYBE;
    }
    return is_negated ? negate(truth) : truth;
}

static void enter_branch(struct scanner *scanner, struct span words)
{
    struct conditional *conditional = scanner->conditional;
    enum truth truth = evaluate(words);
    bool is_certain = truth == ALWAYS && conditional->taken == NEVER;
    scanner->is_skipping = conditional->outer_is_skipping || truth == NEVER || conditional->taken == ALWAYS;
    scanner->branch = is_certain ? conditional->outer_branch : ++scanner->branch_count;
    if (truth > conditional->taken)
        conditional->taken = truth;
}

static void follow_conditional(struct scanner *scanner, const struct directive *directive)
{
    if (directive->kind == DIRECTIVE_IF) {
        struct conditional *inner = NEW(&scanner->unit->arena, struct conditional);
        *inner = (struct conditional){scanner->conditional, scanner->branch, scanner->is_skipping, NEVER};
        scanner->conditional = inner;
    }
    if (!scanner->conditional)
        return;
    if (directive->kind == DIRECTIVE_ENDIF) {
        scanner->branch = scanner->conditional->outer_branch;
        scanner->is_skipping = scanner->conditional->outer_is_skipping;
        scanner->conditional = scanner->conditional->outer;
    } else {
        enter_branch(scanner, directive->words);
    }
}

static void read_include(struct arena *arena, struct directive *directive)
{
    struct lexeme *name = directive->words.first + 1;
    directive->is_quoted = *name->text == '"';
    if (!directive->is_quoted && !is(name, "<"))
        return;
    const char *first = name->source->text + name->offset + 1;
    size_t length = strcspn(first, directive->is_quoted ? "\"\n" : ">\n");
    if (first[length] == '"' || first[length] == '>') {
        directive->kind = is(directive->words.first, "embed") ? DIRECTIVE_EMBED : DIRECTIVE_INCLUDE;
        directive->file_name = arena_copy(arena, first, length);
    }
}

// Pairs a macro's own brackets. While one is open, its partner is the one round it.
static bool pair_brackets(struct span words)
{
    struct lexeme *open = NULL;
    int depth = 0;
    for (struct lexeme *at = words.first; at < words.end; at++) {
        depth += is_opener(at) - is_closer(at);
        if (is_opener(at)) {
            at->partner = open;
            open = at;
        } else if (is_closer(at) && open) {
            at->partner = open;
            open = open->partner;
            at->partner->partner = at;
        }
    }
    for (struct lexeme *outer; open; open = outer) {
        outer = open->partner;
        open->partner = NULL;
    }
    return depth == 0;
}

static void read_line_mark(struct scanner *scanner, struct lexeme *number)
{
    long line = strtol(number->text, NULL, 10);
    if (number->kind != LEXEME_NUMBER || line > INT32_MAX - LARGEST_SOURCE || scanner->branch)
        return;
    struct line_mark *last = scanner->source->last_mark, *mark = NEW(&scanner->unit->arena, struct line_mark);
    const char *name = *number[1].text == '"' ? number[1].text : last ? last->name : NULL;
    *mark = (struct line_mark){scanner->line + 1, (int)line, name, last, NULL};
    if (last)
        last->next = mark;
    scanner->source->last_mark = mark;
}

static void follow_active_directive(struct scanner *scanner, struct directive *directive)
{
    struct lexeme *name = directive->words.first;
    if (is_any(name, "include embed")) {
        read_include(&scanner->unit->arena, directive);
    } else if (is(name, "define")) {
        directive->kind = DIRECTIVE_DEFINE;
        table_set(&scanner->unit->macros, &scanner->unit->arena, name[1].text, directive);
        if (!pair_brackets(directive->words))
            table_set(&scanner->unit->bracket_macros, &scanner->unit->arena, name[1].text, directive);
    } else if (is(name, "undef")) {
        directive->kind = DIRECTIVE_UNDEF;
    } else if (is(name, "pragma") && is(name + 1, "once")) {
        directive->kind = DIRECTIVE_ONCE;
        scanner->source->is_once = true;
    } else {
        read_line_mark(scanner, is(name, "line") ? name + 1 : name);
    }
}

void follow_directive(struct scanner *scanner, struct lexeme *hash, struct span words)
{
    struct directive *directive = hash->directive = NEW(&scanner->unit->arena, struct directive);
    directive->words = words;
    directive->kind = is_any(words.first, "if ifdef ifndef")              ? DIRECTIVE_IF
                      : is_any(words.first, "else elif elifdef elifndef") ? DIRECTIVE_ELSE
                      : is(words.first, "endif")                          ? DIRECTIVE_ENDIF
                                                                          : DIRECTIVE_OTHER;
    if (directive->kind != DIRECTIVE_OTHER)
        follow_conditional(scanner, directive);
    else if (!scanner->is_skipping)
        follow_active_directive(scanner, directive);
    directive->starts_skipping = scanner->is_skipping;
}

static void find_guard(struct source *source)
{
    struct lexeme *first = source->lexemes.first, *second = first + 1, *last = source->lexemes.end - 1;
    if (first->kind != LEXEME_DIRECTIVE || second->kind != LEXEME_DIRECTIVE || last->partner != first)
        return;
    struct span test = first->directive->words;
    bool asks_if_undefined = is(test.first, "ifndef") || (is(test.first + 1, "!") && is(test.first + 2, "defined"));
    if (asks_if_undefined && second->directive->kind == DIRECTIVE_DEFINE && last->branch == second->branch &&
        find_outside_brackets(test, second->directive->words.first[1].text) < test.end)
        source->guard_branch = second->branch;
}

void link_conditionals(struct unit *unit, struct source *source)
{
    struct lexeme *open = NULL; // each open #if has the one around it as its partner
    for (struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
        enum directive_kind kind = at->kind == LEXEME_DIRECTIVE ? at->directive->kind : DIRECTIVE_OTHER;
        if (kind != DIRECTIVE_IF && kind != DIRECTIVE_ELSE && kind != DIRECTIVE_ENDIF)
            continue;
        at->partner = open;
        if (kind == DIRECTIVE_IF)
            open = at;
        else if (!open)
            error_at(unit, only(at), "this #%s has no #if", at->directive->words.first->text);
        else if (kind == DIRECTIVE_ENDIF)
            open = open->partner;
    }
    if (open)
        error_at(unit, only(open), "this #%s has no #endif", open->directive->words.first->text);
    find_guard(source);
}
