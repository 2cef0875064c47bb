// From bytes to UTF-8, through iconv. A byte order mark names the encoding; without one it is UTF-8.
#pragma once

#include "problem.h"

#include <stddef.h>

// The name that iconv has for the encoding, and the length of the mark.
const char *encoding_by_mark(const void *bytes, size_t count, size_t *mark_length);

// A whole file as a string without its mark, for the caller to free. The problem names the line that is not text.
char *read_text_file(const char *path, size_t most_bytes, struct problem *problem);

// A copy with U+FFFD for each byte that is not UTF-8, as JSON demands of a file's name. NULL if memory runs out.
char *as_utf8(const char *bytes);
