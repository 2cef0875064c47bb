// The C compiler, and where the runtime's header and library are.
#pragma once

#include "driver/options.h"

struct toolchain {
    const char *include_folder, *library_folder;
};

// Looks beside capc's own executable, so that a build tree and an installation work wherever they are.
struct toolchain find_toolchain(struct arena *arena);

// The compiler, with the flags that the runtime demands of everything linked with it.
struct strings start_command(struct options *options);
void add_runtime_library(struct options *options, const struct toolchain *toolchain, struct strings *command);

// Returns the command's status. Its standard output and error go to the files, where those are not NULL.
int run_command(const struct strings *command, const char *output_path, const char *error_path);
