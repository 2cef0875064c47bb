// Where the threads of a lost process go.
//
// In a program with a `retry`, one that has no variables, or has on_restart, comes back: in the process's successor if
// there is one, and otherwise among the survivors. Any other stays lost.
#pragma once

#include "wire/codec.h"

bool thread_can_come_back(uint32_t node);
bool process_has_threads_to_revive(int process);

// Sets a thread's route, and whether its on_restart is due.
void reroute(uint32_t node, int process);
void mark_restarted(uint32_t node);

// Marks the threads that are in the lost process, wherever they may come back.
void fates_mark_threads_of(int process);

// In the user process: writes the routes that differ from the map's, as they are to be once each process is what
// `is_alive` says. `was_lost` are the processes whose threads have yet to be placed.
void fates_decide(struct writer *out, const bool *was_lost, const bool *is_alive);

// In every process.
void fates_apply(struct reader *in);
