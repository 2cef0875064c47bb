// Reads the CSV file that lists a study's cases.
#pragma once

#include "problem.h"

#include <stddef.h>
#include <stdint.h>

enum column { COLUMN_CASE, COLUMN_IMAGE, COLUMN_MASK, COLUMN_LABEL, COLUMN_SERIES, COLUMN_ERROR, COLUMNS };

// One case as a string for each column, one after the other. Paths are ready to open, and `case` is never empty.
// COLUMN_ERROR says what is wrong with the line itself.
typedef void case_sink(void *context, const char *cells, size_t bytes);

bool read_case_list(const char *path, case_sink *sink, void *context, struct problem *problem);

// Changes when a file that the case names does, or one in a folder that it names.
uint64_t case_stamp(const char *cells);

// Points to each of a case's strings. Returns the next case.
const char *split_case(const char *cells, const char *columns[COLUMNS]);
