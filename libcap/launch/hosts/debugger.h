// --cap-debug: one process runs under gdb.
#pragma once

#include <stdbool.h>

bool is_debugged(int process);

// The command line that runs a program under gdb. On a terminal gdb waits for commands; otherwise it runs the program
// and prints the stacks if that crashes. The caller frees the list.
char **debugger_command(char *const *command, bool on_terminal);

// First of all, before the options are taken out of the arguments.
void debugger_note_start(int argc, char **argv);

// Replaces this process with gdb, which starts it again. There this does nothing.
void debugger_take_over(void);
