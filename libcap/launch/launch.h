// The life of a process: starting the others of its run, or joining it, and ending them.
#pragma once

#include <stdbool.h>

struct launch_role {
    bool is_worker;
    int ranks; // 0 unless under MPI
    int cpus;  // in the user process: its own, or under MPI those of all ranks
};

// First of all, in every process: notes the executable, directory and environment, takes the options out of the
// arguments, and finds out what kind of process this is.
struct launch_role launch_prepare(int *argc, char **argv);

// In the user process, at the first call: starts the layout's other processes, or exits with a message. Optional ones
// that do not start are then `absent` and dropped everywhere, and their threads are elsewhere.
void launch_workers(void);

// In the user process, on any thread, once for a loss, after every survivor has called transport_drop: starts a new
// process under that number on the same host. `done` runs inside transport_poll, in order with the `process_lost`
// handler. With `ok`, the new process has the layout of the launch and knows who is lost, and all can send to it.
// Otherwise it stays lost, and no further loss is reported for it. Under MPI the answer is always no.
void launch_restart(int process, void (*done)(int process, bool ok));

// In a worker: obtains the layout, pins itself and connects. Exits if the user process ends without a call.
void launch_join(void);

// After launch_join: whether launch_restart has started this process.
bool launch_is_replacement(void);

// In a worker, on its first thread, once the executor runs.
_Noreturn void launch_serve(void);

// At exit, in the user process, on any thread: has every process run `stop`, ends the others, collects their output and
// observations, and runs `finished`.
void launch_finish(void);

// Each carrier calls this when it starts, so that a crash on it can be reported even when its stack has overflowed.
void launch_enter_thread(void);

// What the floors above register before launch_prepare. Any may be NULL.
struct launch_handlers {
    // The thread and function that the calling OS thread is running, or false. Safe in a signal handler.
    bool (*current_work)(const char **thread, const char **function);
    // In each process at an orderly exit, while it is still linked: first in the user process, perhaps before any call,
    // then in the workers, on a thread of its own. It may take long.
    void (*stop)(void);
    // In the user process, on a thread of its own, when SIGINT or SIGTERM is about to end a run that has a checkpoint
    // or is observed. It may take seconds, and come before any call. Workers live on, even if they got the signal too.
    void (*interrupted)(int signal);
    // In the user process, after either of those two, when the workers have ended.
    void (*finished)(void);
};

extern struct launch_handlers launch_handlers;
