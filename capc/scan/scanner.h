// What scan.l, which cuts a source into lexemes, shares with directives.c, which follows the preprocessor's lines.
#pragma once

#include "base/unit.h"

struct conditional;

struct scanner {
    struct unit *unit;
    struct source *source;
    struct lexeme *lexemes; // grows, so lexemes are named by position until the end
    int count, room;
    int offset, line;           // of the text just matched
    int next_offset, next_line; // of what follows it
    bool line_has_lexeme;       // then a # starts no directive
    int directive_start;        // the position of the # of an unfinished directive, or 0
    int comment_offset, comment_line;
    struct conditional *conditional;
    int branch, branch_count;
    bool is_skipping; // in an `#if 0` block
};

void scanner_start(struct scanner *scanner);
void scanner_advance(struct scanner *scanner, int length);
// `text` is NULL for a lexeme that reads as it was written.
void scanner_add(struct scanner *scanner, enum lexeme_kind kind, const char *text);
void scanner_end_line(struct scanner *scanner);
void scanner_finish(struct scanner *scanner, bool is_in_comment);

// Fills the lexeme's `directive`, and notes what it does to the lines that follow.
void follow_directive(struct scanner *scanner, struct lexeme *hash, struct span words);
// Gives #elif, #else and #endif their partners, and finds the include guard.
void link_conditionals(struct unit *unit, struct source *source);
