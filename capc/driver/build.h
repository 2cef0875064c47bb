// Drives the C compiler: one run, with the user's own command line and a translation in place of each .pc file.
#pragma once

#include "driver/options.h"

// The .pc sources have been analysed. Returns the compiler's status.
int build(struct options *options);

// Prints a unit's diagnostics, and returns whether the build may go on.
bool print_diagnostics(const struct options *options, struct unit *unit);
// Writes the file whole or not at all. "-" is standard output.
void write_file(const char *path, const char *bytes, size_t length);

// link_errors.c. Prints the linker's messages, or capc's own where they are about operations and instances.
void explain_link_messages(struct options *options, const char *messages);
