// What the checks of a schedule share: schedule.c for its steps, constructs.c, teams.c and expressions.c.
#pragma once

#include "check/check.h"

// The headers and plain tests round a step, within its construct, innermost first.
struct branching {
    const struct branching *outer;
    struct step *step;
    const struct scope *scope;
};

struct checker {
    struct unit *unit;
    const struct definition *definition;
    const struct step *construct, *team; // the innermost of each round the step at hand
    const struct branching *branching;
};

// The token between two steps, and the place that made it.
struct flow {
    token_type type;
    struct span origin;
    const char *how;
    bool is_dropped; // on every way here, so that none arrives
};

struct flow check_steps(const struct checker *checker, const struct scope *scope, struct step *schedule,
                        struct flow flow);
struct flow check_construct(const struct checker *checker, const struct scope *scope, struct step *step);

void check_team_header(struct unit *unit, struct loop *loop);
void check_collective(const struct checker *checker, const struct scope *scope, struct step *step);

// `type` is that of thisTokenP.
void check_expression(const struct checker *checker, const struct scope *scope, token_type type, struct span text);
void check_path_expressions(const struct checker *checker, const struct scope *scope, token_type type,
                            const struct path *path);
// Takes the header apart, and says whether it could. `inner` has its variable.
bool check_loop(const struct checker *checker, const struct scope *inner, struct loop *loop, token_type type);
// The scope of the loop whose variable has this name, or NULL.
const struct scope *scope_of(const struct scope *scope, const char *name);
bool is_parameter(const struct checker *checker, const char *name);
void reject_name(struct unit *unit, struct span text, const char *name, const char *where, const char *advice);
