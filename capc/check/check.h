// The rules of the language, one function each, shared out among the check*.c files.
#pragma once

#include "base/diagnostics.h"

// check.c
void reject_schedule_on_real_thread(struct unit *unit, struct lexeme *keyword);

// habits.c: slips in C text, and the paper's C++. find.c applies the first two as it walks.
void check_word(struct unit *unit, struct lexeme *word);
bool reject_near_declaration(struct unit *unit, struct lexeme *word);
void check_initialisers(struct unit *unit, const struct token *token, struct span initialisers);
void check_is_constant(struct unit *unit, struct span text);
void check_leaf_body(struct unit *unit, const struct definition *definition);

// check_data.c: what tokens, variables and parameters may hold
void check_token(struct unit *unit, struct token *token);
void check_variables(struct unit *unit, struct process *process);
void check_parameters(struct unit *unit, struct signature *signature);
// The token that a member of this type is, or NULL.
struct token *token_named_by(const struct unit *unit, const struct declaration *declaration);

// check_paths.c: indices, arguments, calls and counts
void check_indices(struct unit *unit, const struct path *path);
void check_invocation(struct unit *unit, const struct invocation *invocation);
void check_call(struct unit *unit, const struct item *item);
void check_count(struct unit *unit, const struct item *item);

// check_expressions.c. `type` is that of thisTokenP.
struct checker {
    struct unit *unit;
    const struct definition *definition;
};

void check_expression(const struct checker *checker, const struct scope *scope, token_type type, struct span text);
void check_condition(const struct checker *checker, const struct scope *scope, token_type type,
                     struct lexeme *parenthesis);
void check_path_expressions(const struct checker *checker, const struct scope *scope, token_type type,
                            const struct path *path);
// Takes the header of the scope's loop apart.
void check_loop(const struct checker *checker, const struct scope *inner, token_type type);

// check_schedule.c: types along a schedule
void check_schedule(struct unit *unit, struct definition *definition);

// check_helpers.c: the signatures of splits and merges. The first sets the branch's `part_type`.
void check_split(struct unit *unit, const struct step *step, struct branch *branch);
void check_merge(struct unit *unit, const struct step *step, const struct branch *branch);

// The type itself, or NULL if it names no token, which has been reported.
token_type known_type(const struct unit *unit, const char *name);
bool types_differ(token_type left, token_type right);
// "'ItemT'" or "no token"
const char *describe_type(struct unit *unit, token_type type);
