// What parse.y, the grammar, shares with feed.c, which gives it lexemes, and syntax_errors.c.
#pragma once

#include "base/unit.h"

enum { SYMBOL_LIMIT = 320 };

struct parser {
    struct unit *unit;
    struct item *item;
    struct lexeme *next, *current; // `current` was given last
    int previous_symbol;           // as what; 0 at the start
    struct grammar_pstate *state;
    bool takeable[SYMBOL_LIMIT], knows_takeable; // which symbols the grammar could take next
    bool has_failed;
    enum { NO_SECTION, IN_SUBPROCESSES, IN_VARIABLES, IN_OPERATIONS } section;
    bool is_in_schedule;

    // The ends of the lists of the process being read, whose sections may come in any order.
    struct member **last_member;
    struct declaration **last_variable;
    struct operation **last_operation;
    struct hook **last_hook;
};

// A list under construction, of nodes that have a `next`.
struct list {
    void *first, *last;
};

void list_takeable(const struct grammar_pstate *state, bool takeable[SYMBOL_LIMIT]);
bool can_take(struct parser *parser, int symbol);
// The symbol of the keyword that this word is where it stands, or that of a name.
int word_symbol(struct parser *parser, struct lexeme *word);
// Offers the keywords of schedules.
void offer_step_keywords(struct guess *guess);
bool starts_section(const struct lexeme *at);
// The name of the process whose declaration or operation is being read.
struct lexeme *owner_name(const struct item *item);
// `expected` holds the names of the symbols that could have come instead.
void report_syntax_error(struct parser *parser, const char *const *expected, int expected_count);
