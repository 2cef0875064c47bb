// The life of a process: starting the others of its run, or joining it, and ending them.
#pragma once

#include <stdbool.h>

struct launch_role {
    bool is_worker;
    int ranks; // 0 unless under MPI
    int cpus;  // in the user process: its own, or under MPI those of all ranks
};

// First of all, in every process: notes the executable, directory and environment, and finds out what it is.
struct launch_role launch_prepare(void);

// In the user process, at the first call: starts and connects the layout's other processes, or exits with a message.
void launch_workers(void);

// In a worker: obtains the layout, pins itself and connects. Exits if the user process ends without a call.
void launch_join(void);

// In a worker, on its first thread, once the executor runs.
_Noreturn void launch_serve(void);

// At exit, in the user process, on any thread: ends the others and collects their output and observations.
void launch_finish(void);

// Each carrier calls this when it starts, so that a crash on it can be reported even when its stack has overflowed.
void launch_enter_thread(void);

// What the floors above register before launch_prepare. Any may be NULL.
struct launch_handlers {
    // The thread and function that the calling OS thread is running, or false. Safe in a signal handler.
    bool (*current_work)(const char **thread, const char **function);
};

extern struct launch_handlers launch_handlers;
