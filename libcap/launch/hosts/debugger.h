// --cap-debug: one process runs under gdb.
#pragma once

#include <stdbool.h>

bool is_debugged(int process);

// The command line that runs a program under gdb. The caller frees the list.
// With an `output` of STDOUT_FILENO, gdb waits for commands on the terminal. Otherwise it runs the program and prints
// the stacks if that crashes: the caller gives gdb standard error for both streams, and the program prints to `output`.
char **debugger_command(char *const *command, int output);

// First of all, before the options are taken out of the arguments.
void debugger_note_start(int argc, char **argv);

// Replaces this process with gdb, which starts it again. There this does nothing.
void debugger_take_over(void);
