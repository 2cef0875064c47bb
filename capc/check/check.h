// The rules of the language, one function each.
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

// openmp.c
bool hint_for_openmp_clause(struct unit *unit, struct lexeme *word);
void reject_openmp_pragmas(struct unit *unit, const struct item *loop);

// locals.c
void bind_locals(struct unit *unit, const struct routine *routine);
// Whether a word could name a variable, unlike a member, a tag or a label.
bool is_plain_name(const struct lexeme *word);

// access.c
enum access {
    ACCESS_NONE,
    ACCESS_READ,
    ACCESS_UNCLEAR, // it is passed on, and may be an array
    ACCESS_ESCAPE,  // its address is taken, and not as a pointer to const
    ACCESS_CHANGE,
};
void note_array_members(struct unit *unit);
int dimensions_of(const struct declarator *declarator);
enum access access_at(struct unit *unit, struct lexeme *word, const struct declaration *declaration, int dimensions);

// shared.c
void check_shared(struct unit *unit, const struct shared *list);
// `word` is cap_publish or cap_improve.
void check_publishing(struct unit *unit, struct lexeme *word);

// headers.c. `construct` names it in messages. Those that return false have reported why.
void read_modifiers(struct unit *unit, struct modifiers *modifiers, const char *allowed, const char *construct);
bool read_loop(struct unit *unit, struct loop *loop);
bool read_counted_loop(struct unit *unit, struct loop *loop, const char *construct);
struct lexeme *find_name(struct span text, const char *name);

// parallel_for.c, clauses.c and jumps.c. A loop is read before the names of its function are bound, and checked after.
void read_parallel_for(struct unit *unit, struct parallel_for *loop);
void check_parallel_for(struct unit *unit, const struct item *item);
bool read_clauses(struct unit *unit, struct parallel_for *loop);
void check_clauses(struct unit *unit, const struct parallel_for *loop);
// The clause that would give the loop a variable, going by what the body does with it.
const char *clause_for(struct unit *unit, const struct parallel_for *loop, const struct lexeme *name,
                       const struct declaration *declaration, const struct declarator *declarator);
void check_loop_jumps(struct unit *unit, struct lexeme *body);
void check_ending(struct unit *unit, const struct item *item, struct ending ending);

// data.c: what tokens, variables and parameters may hold
void check_token(struct unit *unit, struct token *token);
void check_variables(struct unit *unit, struct process *process);
void check_parameters(struct unit *unit, struct signature *signature);
// "holds a pointer" or "holds an open array" if the type is not plain data, or NULL.
const char *flaw_in(struct unit *unit, const struct declaration *declaration);
// The token that a member of this type is, or NULL.
struct token *token_named_by(const struct unit *unit, const struct declaration *declaration);

// paths.c: indices, arguments, calls and counts
void check_indices(struct unit *unit, const struct path *path, bool may_name_all);
void check_invocation(struct unit *unit, const struct invocation *invocation);
void check_call(struct unit *unit, const struct item *item);
void check_count(struct unit *unit, const struct item *item);

// schedule.c: types along a schedule
void check_schedule(struct unit *unit, struct definition *definition);

// helpers.c: the signatures of splits and merges. The first sets the branch's `part_type`.
void check_split(struct unit *unit, const struct step *step, struct branch *branch);
void check_merge(struct unit *unit, const struct step *step, struct branch *branch);
void check_source_helpers(struct unit *unit, const struct step *step, struct branch *source);

// The type itself, or NULL if it names no token, which has been reported.
token_type known_type(const struct unit *unit, const char *name);
bool types_differ(token_type left, token_type right);
// "'ItemT'" or "no token"
const char *describe_type(struct unit *unit, token_type type);
