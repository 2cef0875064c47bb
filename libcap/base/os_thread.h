// The OS threads that the runtime starts: their stacks, their signals, and their share of a limited address space.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

// The bytes of each one's stack, by `ulimit -s`. A worker takes on the user process's before it runs any function.
size_t os_thread_stack_size(void);
void os_thread_set_stack_size(size_t size);

// How many stacks may be mapped under `ulimit -v`, so that the program keeps room for its data.
size_t os_threads_that_fit(void);

// Starts a detached thread that blocks asynchronous signals. Returns false if the system has no room for it.
bool start_runtime_thread(const char *name, void *(*body)(void *), void *argument);

// The same, but it ends the program with a message instead.
void require_runtime_thread(const char *name, void *(*body)(void *), void *argument);

// For the thread that is about to end the process; exit() calls it after the program's handlers. It waits for a start
// that is under way, and holds back later ones: gdb 13 aborts or hangs if a process ends while it starts a thread.
void os_threads_stop_starting(void);

// All signals but those that a thread brings on itself.
sigset_t asynchronous_signals(void);
