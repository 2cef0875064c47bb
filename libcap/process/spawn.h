// Starts and collects child processes. uv_spawn would take over SIGCHLD, and cannot make a child die with its parent.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct spawn {
    const char *file; // looked up in PATH if it has no slash
    char *const *arguments;
    const char *variable; // "NAME=value" to add to the original environment, or NULL
    int standard[3];      // its standard streams; -1 for /dev/null
    const int *inherited; // further descriptors, which keep their numbers
    int inherited_count;
    bool is_worker; // then it starts with SIGINT blocked, until it has a handler; any other child ignores SIGINT
    bool outlasts_sigterm, leaves_terminal;
};

// The child starts in the original directory, and is killed when the calling thread ends.
// Returns -1 with errno set if it cannot be started.
pid_t spawn_child(const struct spawn *spawn);

// Forks a child that waits on a pipe for this process, outside the group that launchers signal. `end` is the pipe's
// reading end in the child, and its writing end here. Exits with a message if it cannot.
pid_t fork_standby(int *end);

bool child_is_running(pid_t child);
void kill_child(pid_t child);

// Tries SIGTERM first, on which ssh turns the terminal's echo back on if it was asking for a password.
void terminate_child(pid_t child);

// Returns the wait status of a child that is ending, or UNKNOWN_STATUS if the program has collected it.
int collect_child(pid_t child);

// "exited with status 3", "was killed by SIGTERM (Terminated)". The caller frees it.
char *describe_end(int status);

// "SIGSEGV (Segmentation fault)", or NULL for a rare one. Safe in a signal handler.
const char *describe_signal(int number);
