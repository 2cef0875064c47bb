// Pairs brackets, so that later passes can step over any C text, and explains the ones that have no partner.
//
// The branches of a conditional may each open the same block, so each branch starts from the brackets that were open
// at its #if, and the text after #endif goes on from the end of the first branch.
#include "base/diagnostics.h"

#include <string.h>

// In lexemes. The indentation of a longer line says nothing about its braces.
enum { LONGEST_LINE = 100 };

struct open_bracket {
    struct lexeme *lexeme;
    struct open_bracket *outer;
};

struct open_conditional {
    struct open_bracket *at_if, *after_first_branch;
    bool has_first_branch;
    struct open_conditional *outer;
};

struct matcher {
    struct unit *unit;
    struct source *source;
    struct open_bracket *open;
    struct open_conditional *conditional;
    struct lexeme *unclosed, *stray; // the first fault: one or both
};

static const char *closer_of(const struct lexeme *opener)
{
    return is(opener, "(") ? ")" : is(opener, "[") ? "]" : "}";
}

static void follow_conditional(struct matcher *matcher, struct lexeme *directive)
{
    enum directive_kind kind = directive->directive->kind;
    struct open_conditional *conditional = matcher->conditional;
    if (kind == DIRECTIVE_IF) {
        matcher->conditional = NEW(&matcher->unit->arena, struct open_conditional);
        *matcher->conditional = (struct open_conditional){.at_if = matcher->open, .outer = conditional};
    }
    if (!conditional || (kind != DIRECTIVE_ELSE && kind != DIRECTIVE_ENDIF))
        return;
    if (matcher->open != conditional->at_if && !conditional->has_first_branch) {
        matcher->source->hides_brackets |= is_conditional(directive);
        conditional->has_first_branch = true;
        conditional->after_first_branch = matcher->open;
    }
    bool ends = kind == DIRECTIVE_ENDIF;
    matcher->open = ends && conditional->has_first_branch ? conditional->after_first_branch : conditional->at_if;
    if (ends)
        matcher->conditional = conditional->outer;
}

static void close_bracket(struct matcher *matcher, struct lexeme *closer)
{
    struct open_bracket *open = matcher->open;
    if (open && is(closer, closer_of(open->lexeme))) {
        open->lexeme->partner = closer;
        closer->partner = open->lexeme;
        closer->depth--;
        matcher->open = open->outer;
    } else if (!matcher->stray) {
        matcher->stray = closer;
        matcher->unclosed = open ? open->lexeme : NULL;
    }
}

static bool starts_line(const struct lexeme *lexeme)
{
    return lexeme[-1].line < lexeme->line || lexeme[-1].kind == LEXEME_EDGE;
}

// Of the statement that a brace belongs to, whose condition may take several lines.
static size_t indentation(struct lexeme *brace)
{
    struct lexeme *at = brace;
    for (int steps = 0; !starts_line(at); steps++) {
        if (steps == LONGEST_LINE)
            return 0;
        at = is(at, ")") && at->partner ? at->partner : at - 1;
    }
    return strspn(at->source->text + line_start(at), " \t");
}

// A block that lacks its brace takes the next one, and so on outwards. Indentation shows where that began.
static struct lexeme *first_misaligned_brace(struct span span, bool closes_further_left)
{
    for (struct lexeme *at = span.first; at < span.end; at++) {
        if (!is(at, "}") || !at->partner || !starts_line(at))
            continue;
        size_t closing = indentation(at), opening = indentation(at->partner);
        if (closes_further_left ? closing < opening : closing > opening)
            return at;
    }
    return NULL;
}

static void report_unclosed_brace(struct unit *unit, struct lexeme *brace)
{
    struct lexeme *misaligned = first_misaligned_brace((struct span){brace, brace->source->lexemes.end}, true);
    error_at(unit, only(misaligned ? misaligned->partner : brace), "this '{' is never closed");
    label(unit, "unclosed brace");
    if (misaligned) {
        note_at(unit, only(misaligned), "by its indentation, this '}' belongs to an outer block: add a '}' before it");
        note_at(unit, only(brace), "as it stands, this block runs to the end of the file");
    } else {
        hint(unit, "add the missing '}'");
    }
}

static void report(struct matcher *matcher)
{
    struct unit *unit = matcher->unit;
    struct lexeme *unclosed = matcher->unclosed, *stray = matcher->stray;
    if (!stray && is(unclosed, "{")) {
        report_unclosed_brace(unit, unclosed);
    } else if (unclosed && (!stray || !is(unclosed, "{") || unclosed->line == stray->line)) {
        error_at(unit, only(unclosed), "this '%s' is never closed", unclosed->text);
        if (stray)
            note_at(unit, only(stray), "expected '%s' before this '%s'", closer_of(unclosed), stray->text);
    } else {
        error_at(unit, only(stray), "this '%s' closes nothing", stray->text);
        struct lexeme *early = first_misaligned_brace((struct span){stray->source->lexemes.first, stray}, false);
        if (early && is(stray, "}"))
            note_at(unit, only(early), "by its indentation, this '}' belongs to a block that lacks its '{'");
        else
            hint(unit, "remove it, or add the bracket that it should close");
    }
}

bool match_brackets(struct unit *unit, struct source *source)
{
    struct matcher matcher = {.unit = unit, .source = source};
    for (struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
        at->depth = matcher.open ? matcher.open->lexeme->depth + 1 : 0;
        if (at->kind == LEXEME_DIRECTIVE) {
            follow_conditional(&matcher, at);
        } else if (is_opener(at)) {
            struct open_bracket *open = NEW(&unit->arena, struct open_bracket);
            *open = (struct open_bracket){at, matcher.open};
            matcher.open = open;
        } else if (is_closer(at)) {
            close_bracket(&matcher, at);
        } else if (is_word(at) && table_get(&unit->bracket_macros, at->text)) {
            source->hides_brackets = true;
        }
    }
    for (struct open_bracket *open = matcher.open; open && !matcher.stray; open = open->outer)
        matcher.unclosed = open->lexeme;
    if (!matcher.unclosed && !matcher.stray)
        return true;
    if (!source->hides_brackets)
        report(&matcher);
    return source->hides_brackets;
}
