// Which code of a unit may run in another process, and what each piece does with the variables at file scope.
#pragma once

#include "check/check.h"

// A function, a macro, a loop's body, or what one step of a schedule evaluates.
struct code {
    struct code *next;
    struct link *callers, *callees;
    struct reading reading; // if the runtime starts it; otherwise it has no owner
    const char *role;       // likewise, or if it is a hook: "a leaf", "a split" and so on
    const struct parallel_for *loop;
    bool is_parallel;  // it has a role, or is reached from code that has
    const void *visit; // marks it during a search
};

struct link {
    struct link *next;
    struct code *code;
};

struct mention {
    struct mention *next;
    struct lexeme *word;
    struct code *code;
    enum access access;
};

struct reach {
    struct unit *unit;
    struct code *all;
    struct table functions, macros; // their code
    struct table mentions;          // of each global and shared value, last first
};

void map_reach(struct reach *reach);
// Calls `visit` for `start` and for all the code that reaches it, once for each `mark`.
void visit_callers(struct reach *reach, struct code *start, const void *mark, void (*visit)(struct code *, void *),
                   void *context);

void check_shared_mentions(struct reach *reach);
void check_globals(struct reach *reach);
