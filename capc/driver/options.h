// capc's command line. Most of it belongs to the C compiler, and is only sorted by the stage that needs it.
#pragma once

#include "base/unit.h"

enum mode {
    MODE_LINK,
    MODE_OBJECT,       // -c
    MODE_ASSEMBLY,     // -S
    MODE_PREPROCESS,   // -E
    MODE_DEPENDENCIES, // -M, -MM
    MODE_SYNTAX,       // -fsyntax-only
    MODE_EMIT_C,
    MODE_GRAPH,
};

struct input {
    struct input *next;
    const char *path;
    const char *language; // from -x
    int link_position;    // its place among `link_words`
    struct unit *unit;    // of a .pc file
};

struct dependency_options {
    const char *flag;       // -MD, -MMD, -M, -MM or NULL
    const char *file;       // -MF
    struct strings targets; // -MT and -MQ, as make reads them
    bool wants_phony_rules; // -MP
};

struct options {
    struct arena arena;
    enum mode mode;
    const char *mode_flag;
    const char *output;
    const char *graph_choice; // --graph=OPERATION
    struct input *sources;    // what is compiled
    int source_count, input_count;
    struct strings compile_flags;
    struct strings link_words; // flags, objects and libraries, in their order
    struct strings quote_folders, include_folders;
    struct dependency_options dependencies;
    bool sets_optimisation, sanitizes_threads, makes_library;
    bool makes_side_files;      // such as --coverage's, which are named after the object
    bool omits_line_directives; // -P
    bool is_verbose, in_colour, hides_warnings;
};

// Ends the program after --help and --version, and with status 2 if the command line is wrong.
void read_options(struct options *options, int count, char **words);

// Prints "capc: error: ..." and ends the program.
_Noreturn void fail(int status, const char *format, ...) PRINTF(2);
