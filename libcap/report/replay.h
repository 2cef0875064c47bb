// Replays a run's tasks on imaginary machines.
#pragma once

#include "placement.h"

// In nanoseconds, and bytes for each.
struct network {
    const char *name;
    double latency, bandwidth;
    double overhead; // of a CPU, for each message
};

struct machine {
    int cpus;              // of each host
    bool more_threads;     // every array and window is as large as it needs to be
    bool without_waits;    // tickets, reads and writes take no time
    struct group balanced; // an array whose leaves go to any free element, as with [*]

    // For several hosts
    const struct placement *placement;
    const struct network *network;
};

struct replay;

struct replay *replay_create(const struct graph *graph);
void replay_free(struct replay *replay);

// Returns the run's time in nanoseconds.
double replay_on(struct replay *replay, struct machine machine);

// Of the last replay: whether a task had to wait for a CPU, and the task that let one start. Give NO_TASK for the last.
bool replay_lacked_cpus(const struct replay *replay);
uint32_t replay_task_before(const struct replay *replay, uint32_t task);
