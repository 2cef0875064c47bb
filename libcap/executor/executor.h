// The executor gives CAP threads their turns: on carriers (carrier.h), or under --cap-seed on the caller (seeded.c).
#pragma once

#include "schedule/envelope.h"

// Once, when the layout is known and the processes are connected, on a thread with the program's own signal mask.
void executor_start(void);

// Takes an envelope from another process.
void executor_accept(struct envelope *envelope, int from);

// Has every thread of this process drop the constructs of abandoned calls, then calls `then(context)`. By then no
// function of such a call is running.
void executor_sweep(void (*then)(void *), void *context);

// `[*]` avoids the threads of a lost process from now on.
void executor_forget_process(int process);

// After layout.nodes has given lost threads new places. `revived` is a process that has started again, or -1.
// A thread that is now in this process starts with zeroed variables.
void executor_follow_routes(int revived);

// What a caller waits on. It starts at 0 and is raised once.
typedef _Atomic uint32_t signal_word;

#define NO_DEADLINE UINT64_MAX

// Returns false if clock_ns() reaches the deadline first. Under --cap-seed that is seen between functions.
bool executor_await(signal_word *word, uint64_t deadline);
void executor_raise(signal_word *word);
