// All generated text goes through here. The emitter knows which line the C compiler believes it is on, and writes
// #line wherever that would be wrong: the program's text keeps its file, line and column, and capc's own lines are
// counted as lines of the generated file.
#pragma once

#include "base/unit.h"

struct emitter {
    struct unit *unit;
    const struct emit_options *options;
    struct text *output;
    int output_line, column;
    struct source *source; // whose line the compiler believes this to be; NULL for the generated file's own
    int line;              // 0 if what it believes is unknown
    int no_directives;     // above 0 within what may be a macro's arguments
    bool is_adrift;        // the line is right and the column is not, and that may stand until the line ends
    const struct lexeme *last_replaced; // in the source being copied
    bool is_in_loop_bodies;
    int include_depth, conditional_includes;
};

void emit(struct emitter *emitter, const char *format, ...) PRINTF(2);
// Starts a line of capc's own.
void emit_own_line(struct emitter *emitter, const char *format, ...) PRINTF(2);
// Starts a line that counts as the lexeme's, so that errors and the debugger point there.
void emit_line_for(struct emitter *emitter, const struct lexeme *lexeme, const char *format, ...) PRINTF(3);
// Goes to the lexeme's line and column.
void move_to(struct emitter *emitter, const struct lexeme *lexeme);
// Copies the source between two offsets. `line` is that of the first.
void copy_source(struct emitter *emitter, struct source *source, int from, int to, int line);
// What __LINE__ would be there.
int presumed_line(const struct lexeme *lexeme);
// As a C string literal.
char *quote(struct arena *arena, const char *text);

// source.c. Copies the program's text, translating the constructs in it.
void emit_span(struct emitter *emitter, struct span span);

// declarations.c
void emit_token(struct emitter *emitter, const struct item *item);
void emit_process(struct emitter *emitter, const struct item *item);
void emit_instances(struct emitter *emitter, const struct instance *list);
// Lets cap_copy and cap_append know a token inside another by its C type.
void emit_token_list(struct emitter *emitter);
// `object` with [0] for each of the declarator's dimensions.
const char *spell_element(struct emitter *emitter, const char *object, const struct declarator *declarator);

// shared.c
void emit_shared(struct emitter *emitter, const struct item *item);
// Tells the table of watched globals that the preprocessor has kept this item.
void emit_presence(struct emitter *emitter, const struct item *item);
void emit_watched_globals(struct emitter *emitter);

// loops.c
void emit_parallel_for(struct emitter *emitter, const struct item *item);
void emit_values_type(struct emitter *emitter, const struct parallel_for *loop);
// Evaluates a counted header into `range`, and sets `fault` if the variable's type cannot hold its values.
void emit_turns(struct emitter *emitter, const struct loop *loop, const char *type, const char *range,
                const char *fault);
const char *type_of_capture(struct emitter *emitter, const struct capture *capture);
const char *type_of_index(struct emitter *emitter, const struct loop *loop);

// loop_bodies.c
void emit_loop_bodies(struct emitter *emitter, const struct item *item);
void note_first_directives(struct unit *unit);
// Due before each directive, so that the bodies can start from the macros that their function did.
void save_macros(struct emitter *emitter, const struct lexeme *directive);
// Writes the directives of text that is left out.
void repeat_macros(struct emitter *emitter, struct span text);

// operations.c
void emit_leaf(struct emitter *emitter, const struct item *item);
void emit_parallel_operation(struct emitter *emitter, const struct item *item);
// "FarmT__Run", from which the names of an operation's generated parts are made.
const char *symbol_of(struct emitter *emitter, const struct operation *operation);
// "&cap_type_ItemT", or "0" for void.
const char *descriptor_of(struct emitter *emitter, token_type type);

// schedule.c. Writes the table `cap_steps_SYMBOL` with all that it needs, and returns its length.
int emit_schedule(struct emitter *emitter, const struct definition *definition, bool *has_scope);

// statements.c
void emit_call(struct emitter *emitter, const struct item *item);
// Declares `cap_failed_here`, by `run` or, with an `every` block, by `begin`. Both lack their last argument, if any.
void emit_wait(struct emitter *emitter, const struct item *item, struct ending ending, const char *run,
               const char *begin, const char *output);
void emit_count(struct emitter *emitter, const struct item *item);
void emit_start_of_main(struct emitter *emitter, const struct item *item);
// "cap_member_FarmT__Worker, cap_rt_index"
const char *describe_hop(struct emitter *emitter, const struct hop *hop);
