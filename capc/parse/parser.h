// What parse.y, the grammar, shares with feed.c, which gives it lexemes, and syntax_errors.c.
#pragma once

#include "base/unit.h"

struct parser {
    struct unit *unit;
    struct item *item;
    struct lexeme *next, *current; // `current` was given last
    int previous_symbol;           // as what; 0 at the start
    bool has_failed;
    enum { NO_SECTION, IN_SUBPROCESSES, IN_VARIABLES, IN_OPERATIONS } section;
    bool is_in_schedule;

    // The ends of the lists of the process being read, whose sections may come in any order.
    struct member **last_member;
    struct declaration **last_variable;
    struct operation **last_operation;
};

// A list under construction, of nodes that have a `next`.
struct list {
    void *first, *last;
};

// Returns the grammar's symbol for the next lexeme or group, and sets its place.
int next_symbol(struct parser *parser, struct span *place);
// `expected` holds the names of the symbols that could have come instead.
void report_syntax_error(struct parser *parser, const char *const *expected, int expected_count);
