// capc's command line. All but capc's own options go to the C compiler as they came; capc only takes note of some.
#pragma once

#include "driver/search_path.h"

// The later stops earlier.
enum mode {
    MODE_LINK,
    MODE_OBJECT,       // -c
    MODE_ASSEMBLY,     // -S
    MODE_SYNTAX,       // -fsyntax-only
    MODE_PREPROCESS,   // -E
    MODE_DEPENDENCIES, // -M, -MM
    MODE_EMIT_C,
    MODE_GRAPH,
};

// A source, object or library.
struct input {
    struct input *next;
    const char *path;
    const char *language;    // from -x
    int position;            // among the compiler's words
    struct unit *unit;       // of a .pc file
    const char *translation; // what the compiler is given in its place
};

struct dependency_options {
    bool is_wanted;                      // -MD, -MMD, -M, -MM
    struct strings files;                // from -MF and -Wp,-MD
    struct strings targets;              // -MT and -MQ, as make reads them
    bool wants_phony_rules;              // -MP
    const char *dump_folder, *dump_base; // -dumpdir and -dumpbase, which name the file too
};

struct options {
    struct arena arena;
    enum mode mode;
    const char *mode_flag;
    const char *output;
    const char *graph_choice; // --graph=OPERATION
    struct input *inputs;
    struct strings compiler_words;
    struct search_flags search;
    struct dependency_options dependencies;
    struct strings prefix_maps; // OLD=NEW, for debugging information
    bool has_response_file, asks_compiler, names_library;
    bool sets_optimisation, sanitizes_threads, sanitizes_cap, makes_library, links_statically, omits_libraries;
    bool omits_line_directives; // -P
    bool is_verbose, in_colour, hides_warnings, fails_on_warnings, has_own_warning_choice;
};

// Ends the program after --help and --version, and with status 2 if the command line is wrong.
void read_options(struct options *options, int count, char **words);

bool is_cap_source(const char *path);

// Prints "capc: error: ..." and ends the program.
_Noreturn void fail(int status, const char *format, ...) PRINTF(2);
