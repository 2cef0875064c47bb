// `parallel for` as a construct, for when it has threads in other processes, or is watched, saved, seeded or observed.
// Its home is `caller`, and the call's attachment is its loop_work. Each process takes ranges on its first Loop thread.
#pragma once

#include "local.h"
#include "schedule/run.h"

extern const struct construct_kind loop_kind;

// The Loop threads that the map puts in the user process, where they stay, and how many there are in all.
struct loop_threads loop_threads_at_home(uint32_t *all);
