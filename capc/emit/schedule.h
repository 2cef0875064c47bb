// What schedule.c, which writes a schedule's table, shares with functions.c and constructs.c.
#pragma once

#include "emit/emitter.h"

struct writer {
    struct emitter *emitter;
    struct arena *arena;
    const struct definition *definition;
    const char *symbol;
    struct text scope;     // the members of a structure of the parameters, loop variables, slots and memberships
    struct table counters; // the loops whose variables are seen, by name, while the steps are numbered
    int step_count, loop_count;
};

// Where an expression stands: the row that names its function, what it sees, and the type of thisTokenP, if it has one.
struct site {
    int number;
    const struct scope *scope;
    token_type type;
};

// "cap_test3_FarmT__Run"
const char *part_name(const struct writer *writer, const char *role, int number);
// The same, or "0" if there is no such part.
const char *part_if(const struct writer *writer, bool exists, const char *role, int number);
// `result` is the function's type. Its first parameters are the scope and the token.
void open_function(const struct writer *writer, struct site site, const char *result, const char *role,
                   const char *more_parameters);
// The function's last statement: `before`, the program's text, and `behind`.
void close_function(const struct writer *writer, const struct lexeme *place, const char *before, struct span text,
                    const char *behind);
void emit_integer(const struct writer *writer, struct site site, const char *role, struct span text);
// "begin", "test" and "advance", by the loop's number. `site` has its variable.
void emit_loop_functions(const struct writer *writer, struct site site, const struct loop *loop);
void emit_hops(const struct writer *writer, struct site site, const char *role, const struct path *path);
// "2, cap_path3_FarmT__Run"
const char *describe_path(const struct writer *writer, const char *role, int number, const struct path *path);

void emit_functions(const struct writer *writer, const struct scope *scope, const struct step *schedule);
void emit_construct(const struct writer *writer, const struct scope *scope, const struct step *step);
void emit_collective(const struct writer *writer, const struct scope *scope, const struct step *step);
