// Files and folders that must not outlast the program. They are removed, with all that they hold, at exit and on
// SIGINT, SIGTERM, SIGHUP and SIGPIPE, unless the program ignores or handles that signal itself.
// After a kill or a power cut, those whose prefix ends in ".partial-" go when the next one is made in that folder.
#pragma once

#include "problem.h"

// Creates a folder named `prefix` plus a random ending; with NULL, one in $TMPDIR or /var/tmp.
// Returns its absolute path, which lasts until it is removed or kept.
const char *temporary_folder(const char *prefix, struct problem *problem);

// Likewise an empty file, open for reading and writing as `*descriptor`.
const char *temporary_file(const char *prefix, int *descriptor, struct problem *problem);

// Both take a path that was returned above, or NULL.
void temporary_remove(const char *path);
void temporary_keep(const char *path); // after renaming it
