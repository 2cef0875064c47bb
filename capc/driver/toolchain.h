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

// Returns whether the command succeeded. With a path, its standard error goes to that file.
bool run_command(const struct options *options, const struct strings *command, const char *error_path);
