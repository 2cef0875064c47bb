// The spelling of the C compiler's command line: response files, options with values, and their long names.
#pragma once

#include "base/unit.h"

// One option or input. `name` is the short spelling, without the value if capc knows that it has one.
struct flag {
    const char *name, *value; // an input has only a value
    struct strings words;     // as given
};

// White space parts words, unless it stands in quotes or after a backslash.
void split_words(struct arena *arena, const char *text, struct strings *words);
// Replaces each @FILE by the words in it. Returns whether there was one.
bool expand_response_files(struct arena *arena, struct strings *words);
const char *response_file_text(struct arena *arena, const char *const *words);

// Takes the next flag of `*words`, which ends with NULL. The preprocessor's own -MD and -MMD have a value.
struct flag take_flag(struct arena *arena, const char *const **words, bool is_for_preprocessor);

// Adds the pieces of `text` between any of the separators, empty ones included.
void add_pieces(struct strings *strings, struct arena *arena, const char *text, const char *separators);
