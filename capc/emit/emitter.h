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
int last_line_of(const struct lexeme *lexeme);
// As a C string literal.
char *quote(struct arena *arena, const char *text);

// emit_source.c. Copies the program's text, translating the constructs in it.
void emit_span(struct emitter *emitter, struct span span);

// emit_declarations.c
void emit_token(struct emitter *emitter, const struct item *item);
void emit_process(struct emitter *emitter, const struct item *item);
void emit_instances(struct emitter *emitter, const struct item *item);

// emit_operations.c
void emit_leaf(struct emitter *emitter, const struct item *item);
void emit_parallel_operation(struct emitter *emitter, const struct item *item);
// "FarmT__Run", from which the names of an operation's generated parts are made.
const char *symbol_of(struct emitter *emitter, const struct operation *operation);
// "&cap_type_ItemT", or "0" for void.
const char *descriptor_of(struct emitter *emitter, token_type type);

// emit_schedule.c. Writes the table `cap_steps_SYMBOL` with all that it needs, and returns its length.
int emit_schedule(struct emitter *emitter, const struct definition *definition, bool *has_scope);

// emit_statements.c
void emit_call(struct emitter *emitter, const struct item *item);
void emit_count(struct emitter *emitter, const struct item *item);
void emit_start_of_main(struct emitter *emitter, const struct item *item);
// "cap_member_FarmT__Worker, cap_rt_index"
const char *describe_hop(struct emitter *emitter, const struct hop *hop);
