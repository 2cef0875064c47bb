// The recorded run as tasks and what each needs, which a replay can run in any order that they allow.
#pragma once

#include "gather.h"

#define NO_TASK NO_RECORD

// Times are nanoseconds.
struct task {
    uint32_t needs[2];                 // a token comes from the first
    uint32_t first_edge, next_edge[2]; // lists of those that need it; edge 2t + k is needs[k] of task t
    uint32_t record;                   // that it is, or is a piece of; or NO_RECORD
    uint32_t thread;                   // where it happens, or NO_NODE for the program's own threads
    float computing, blocked, bytes;
    bool exists : 1;
    bool runs : 1;           // it is a function, and needs its thread and a CPU
    bool is_leaf : 1;        // which others go before, as they feed it
    bool is_wait : 1;        // for a ticket, or for asynchronous input or output
    bool any_thread : 1;     // of its thread's array
    bool is_movable : 1;     // a larger array would have another thread for it
    bool waits_for_slot : 1; // by needs[1]
    bool flow_control : 1;   // the program chose the number of those slots
    bool is_piece : 1;       // of a range, whose pieces travel together
};

struct graph {
    struct task *tasks; // one for each record, then the added ones
    uint32_t count, room;
    double tail; // what the program did after its last call
};

struct graph graph_of(const struct run *run);
