// The executor gives CAP threads their turns: on carriers (carrier.h), or under --cap-seed on the caller (seeded.c).
#pragma once

#include "schedule/station.h"

// Once, when the layout is known and the processes are connected, on a thread with the program's own signal mask.
void executor_start(void);

// Runs on_stop on each thread of this process that is idle. With `may_wait`, all are about to be.
void executor_stop_threads(bool may_wait);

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

// Under --cap-seed only, for simulating a loss.

// Is called between functions, when no leaf is waiting for a ticket. It may call the next two.
extern void (*seeded_interlude)(void);

// Shows each envelope that a thread of that mapped process holds or has yet to read.
void seeded_list_envelopes(int process, void (*see)(struct envelope *envelope));

// Calls `visit` for each thread of that mapped process, or with -1 for all.
void seeded_visit_now(int process, void (*visit)(struct station *station));
