// The whole run, as the user process sees it at exit: every process's recording, on one clock.
#pragma once

#include "record/record.h"

#define NO_RECORD UINT32_MAX

struct run {
    uint64_t duration;
    uint64_t recorded; // for how long from the start no record is missing
    struct callers callers;
    struct incidents incidents;
    int cpus;
    int process_count;
    struct recording *processes;
    struct tally *tallies; // of all processes, by thread and function
    size_t tally_count;
    struct tally *threads;   // the sum for each node
    struct tally *functions; // the sum for each function
    struct tally total;
    uint32_t busiest;       // the thread with most work
    uint32_t *listed_as;    // for each function, the first that nobody could tell from it; the tallies are that one's
    char **labels;          // each function's name, with its operation or line if another that ran shares the name
    uint32_t *first_record; // of each process, and one more: all records are numbered in one sequence
    uint32_t record_count;

    // From the records, if there are any
    struct usage {
        enum event_role role;
        uint64_t indices, waiting;
    } * usages;  // for each function
    bool *again; // for each record: it repeats work that was lost with a process
    uint64_t waits, marks[MARK_COUNT], work_again;
    uint64_t rolled_back; // the time from each team's last save to the loss
    uint32_t cut_short;   // the longest function that was running at the end, or NO_RECORD
};

// Once, after every import.
const struct run *gather_run(void);

void tally_add(struct tally *into, const struct tally *tally);

// Where the map put a thread, though it may have moved or been lost since.
int process_of(uint32_t thread);

// Whether a node gets a row. `caller`, which every program has, does only if it was used.
bool is_listed(const struct run *run, uint32_t node);

// Whether a process took part, and its measurements are missing.
bool run_lacks(const struct run *run, int process);

// Time that is its own: waiting for a CPU is not.
static inline uint64_t work_of(const struct tally *tally)
{
    return tally->computing + tally->blocked;
}

// The number of the record that is cause 0 or 1, or NO_RECORD.
uint32_t run_cause(const struct run *run, const struct record *record, int which);

// NULL if it was never written.
const struct record *run_record(const struct run *run, uint32_t number);

static inline uint64_t since_start(uint64_t time)
{
    return time > recording_origin ? time - recording_origin : 0;
}

static inline bool is_callers(const struct record *record)
{
    return record->kind == RECORD_OUTSIDE || record->kind == RECORD_CALL;
}

static inline bool is_collective(const struct record *record)
{
    return record->kind == RECORD_FUNCTION && (record->role == ROLE_EXCHANGE || record->role == ROLE_ALLREDUCE);
}
