// What one process records: totals for the whole run, and a record of each function until its room is used up.
// Times are nanoseconds.
#pragma once

#include "observe.h"

#include <sched.h>

// An event_id is a process's number, then a position among its records, which start at 1.
enum { POSITION_BITS = 20, MAX_RECORDS = 1 << POSITION_BITS };

enum record_kind {
    RECORD_NONE,     // not written, or not yet
    RECORD_FUNCTION, // a leaf, split or merge
    RECORD_JOIN,     // takes no time, and waits for both causes
    RECORD_WAIT,     // from a leaf's return to its last cap_resume
    RECORD_MARK,
    RECORD_OUTSIDE, // what one of the program's own threads did before a call
    RECORD_CALL,
};

enum { CAME_THROUGH_ANY = 1, HAS_FLOW_CONTROL = 2, CUT_SHORT = 4 };

// The functions of one thread are in the order in which they ran.
struct record {
    uint64_t start, end;
    union {
        uint64_t bytes;
        uint64_t number;                // of a mark
        const cap_rt_operation *called; // of a call; only the user process has those
    };
    uint32_t cause, second_cause;
    uint32_t thread; // a node; for a call and what came before it, which of the program's own threads
    uint32_t function;
    float computing, blocked; // the rest of its time went in waiting for a CPU
    uint32_t indices;
    uint8_t flags;
    uint8_t role;         // an event_role, or a mark
    _Atomic uint8_t kind; // written last
};

// The totals of one function on one thread.
struct tally {
    uint32_t thread, function;
    uint64_t runs, bytes, busy, computing, blocked;
};

struct traffic {
    uint64_t tokens, bytes;
};

struct recording {
    struct recording_head {
        char host[64]; // the same for processes that share a kernel
        cpu_set_t cpus;
        uint32_t cpu_count;
        uint32_t tally_count, record_count;
        uint64_t full_at; // when its room ran out, or 0
    } head;
    struct traffic *sent; // to each process; NULL if nothing is known of this one
    struct tally *tallies;
    struct record *records;
};

// The program's own threads, in the user process.
struct callers {
    uint32_t count;
    uint64_t calls, unfinished;
    uint64_t launching; // the time for starting and ending processes
    uint64_t in_calls;  // the time with at least one call in progress
};

enum { MAX_INCIDENTS = 100 }; // more than a reader wants to see; the rest are only counted

struct incidents {
    uint64_t count;
    struct incident {
        enum incident_kind kind;
        uint64_t time;
        char *text;
    } first[MAX_INCIDENTS];
};

// When the program started, by the user process's clock.
extern uint64_t recording_origin;

// Once. Functions may still be running: each counts as cut short now. They add records, but the rest is a copy.
struct recording recording_snapshot(void);
struct callers callers_snapshot(void);
struct incidents incidents_snapshot(void);

// In the user process: what a worker has exported, on this process's clock.
struct recording recording_imported(int process);
bool is_known(uint32_t thread, uint32_t function);
