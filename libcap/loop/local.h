// Runs iterations on the Loop threads of this process: the calling OS thread stands for the first, and helpers for the
// rest. The caller has set its `activity`, and finds the first failure there.
#pragma once

#include "schedule/envelope.h"
#include "work.h"

struct loop_threads {
    const uint32_t *nodes;
    uint32_t count;
};

struct stretch {
    uint64_t first, end; // in parts
};

struct stolen_run {
    bytes_token *partial;
    event_id end;
    bool is_whole; // it was not stopped
    uint64_t busy_ns;
};

// Each thread starts with an equal share, and one that runs out steals half of another's.
// `call` is the envelope that the work is for, if any.
struct stolen_run loop_run_stealing(const struct loop_work *work, struct stretch parts, struct loop_threads threads,
                                    const struct envelope *call);

// Makes a helper's failure, if any, that of the calling thread, unless that has one.
void adopt_failure(char *failure, char *where);

// Runs all of a loop, into its own variables. One that has lately taken only microseconds is cut once, and not stolen.
void loop_run_whole(const struct loop_work *work, struct loop_threads threads);
