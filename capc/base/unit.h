// One .pc file with its .ph headers, on its way through the passes:
//   scan -> match brackets -> find and parse constructs -> resolve names -> check rules -> emit C, or draw
#pragma once

#include "base/names.h"
#include "base/tree.h"

// How deep schedules, constructs within constructs, types within types and .ph headers may nest. The passes recurse.
enum { NESTING_LIMIT = 200 };

struct strings {
    const char **items; // NULL after the last, if there are any
    int count, room;
};

void strings_add(struct strings *strings, struct arena *arena, const char *string);

struct unit {
    struct arena arena;
    struct strings quote_folders, include_folders;            // -iquote; -I and the like
    struct source *source;                                    // the .pc file; its headers follow by `next`
    struct table headers;                                     // by real path
    struct source *(*load)(struct arena *, const char *path); // for headers; NULL reads the file
    int include_depth;
    bool is_incomplete; // a file could not be read through, so its names cannot be resolved

    struct item *items, *last_item; // in the order in which the C compiler will meet them
    int item_count;
    bool has_broken_definition;

    struct routine *routines, *last_routine; // in the same order
    struct global *variables, *last_variable;
    int loop_count;
    bool watches_globals;

    struct table own_operations, shared;             // the former as "FarmT::Run"
    struct table variables_by_name, array_members;   // the latter: the [ of each, in any structure
    struct table tokens, processes, instances;       // CAP's names
    struct table functions, typedefs, tags, globals; // C's, at file scope
    struct table macros, bracket_macros;             // the latter open or close a bracket
    struct table flaws;                              // why C types are not plain data, as far as that has been asked

    struct diagnostic *diagnostics;
    int diagnostic_count, error_count;
};

struct item *new_item(struct unit *unit, enum item_kind kind, struct span text);
void keep_item(struct unit *unit, struct item *item);

struct routine *new_routine(struct unit *unit, const char *name, struct lexeme *brace);

// Runs the passes up to the checks. Returns whether the unit is free of errors.
bool analyse(struct unit *unit, struct source *source);

// The passes, in order.
void read_source(struct unit *unit, struct source *source);
void scan(struct unit *unit, struct source *source);
bool match_brackets(struct unit *unit, struct source *source);
void find_constructs(struct unit *unit, struct source *source);
// `start` is where the C declaration in progress began, and moves on when that ends.
void note_c_declaration(struct unit *unit, struct lexeme *at, struct lexeme **start);
void include_header(struct unit *unit, struct lexeme *directive);
bool parse_construct(struct unit *unit, struct item *item);
bool read_shared(struct unit *unit, struct item *item);
// Makes items of the operations that a process defines where it declares them.
void parse_inline_definitions(struct unit *unit, struct item *process);
void resolve(struct unit *unit);
void check(struct unit *unit);

struct emit_options {
    const char *name;    // of the generated file, for the lines that are capc's own
    const char *folder;  // where the C compiler will look first for `#include "..."`
    bool is_temporary;   // the file is not really in `folder`
    bool is_for_reading; // no #line
};

void emit_unit(struct unit *unit, const struct emit_options *options, struct text *output);
