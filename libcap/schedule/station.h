// What the interpreter keeps for one real thread of this process, and how an executor gives it a turn.
// Only the holder of the thread's turn touches it.
#pragma once

#include "envelope.h"

struct station {
    uint32_t node;
    uint32_t sender;  // the last holder of the envelope at hand, where a step asks (shipping/pack.c)
    bool is_ready;    // its on_start and on_restart have succeeded, and a function has run
    bool has_started; // its on_start has
    bool awaits_tick;
    uint32_t waiting_members;     // of teams; their letters are about to come, so it is worth waiting for mail
    _Atomic uint64_t working_for; // the stamp of the function that it is in, as one word, or 0
    _Atomic uint64_t swept;       // the number of the last sweep that it has made
    void *variables;
    struct run *first_ready, *last_ready; // the constructs that have room for another part
    union run_entry *runs;                // all that are here, by number
    uint32_t run_capacity, free_run;
    struct run **guests; // those that get letters, hashed by the run that they work for
};

void station_init(struct station *station, uint32_t node);

// Makes the calling OS thread the holder of that station's turn, or with NULL of none.
void station_occupy(struct station *station);

// Runs the leaf, starts the construct, merges the part, or whatever else the envelope is for.
void station_receive(struct station *station, struct envelope *envelope);

static inline bool station_can_split(const struct station *station)
{
    return station->first_ready;
}

// Lets the construct whose turn it is make parts.
void station_split(struct station *station);

// What request_tick asks for.
void station_tick(struct station *station);

// Runs on_stop, if the thread has run a function.
void station_stop(struct station *station);

// For --cap-lose: the thread's variables are gone.
void station_forget(struct station *station);

// The threads that have come back after a loss, by node, or NULL while there are none.
extern _Atomic(atomic_bool *) restarted_threads;
