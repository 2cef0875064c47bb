// Output files that appear whole or not at all: each is written under a temporary name beside its place, then renamed.
// The contents reach the disk before the rename and the name after it, so a power cut leaves the old file or the new.
// A link is followed and a replaced file keeps its permissions. Devices, pipes and "-" are written directly.
#pragma once

#include "problem.h"

#include <stddef.h>
#include <stdio.h>

struct output;

struct output *output_open(const char *path, struct problem *problem);

// Write in any one of these ways. Errors on the stream need no checking: output_commit reports them.
bool output_write(struct output *output, const void *bytes, size_t count, struct problem *problem);
FILE *output_stream(struct output *output);
const char *output_temporary_path(const struct output *output); // absolute, for other processes to open

// Or hand it a finished file, which is moved, or from another disk copied. There must be a temporary path.
bool output_take(struct output *output, const char *path, struct problem *problem);

// Both free `output`. Unless a commit succeeds, what was at the path stays. Discarding NULL is fine.
bool output_commit(struct output *output, struct problem *problem);
void output_discard(struct output *output);

// Creates a folder and its missing parents.
bool make_folders(const char *path, struct problem *problem);
