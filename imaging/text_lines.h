// The lines of a text header, as any editor saves them.
#pragma once

#include "problem.h"

#include <limits.h>
#include <stdio.h>

// A key and a path fit.
enum { LONGEST_TEXT_LINE = PATH_MAX + 64 };

struct text_lines {
    FILE *file;
    long number;
    char *text; // with no spaces around it; NULL at the end of the file
    char room[LONGEST_TEXT_LINE + 1];
};

// Moves to the next line that is neither blank nor a comment. The file is left just after that line's end.
bool text_lines_next(struct text_lines *lines, struct problem *problem);

// Cuts the line at the first of `separators`, and returns what follows. The key that remains is in lower case.
char *text_lines_split(struct text_lines *lines, const char *separators);
