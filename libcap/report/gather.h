// The whole run, as the user process sees it at exit: every process's recording, on one clock.
#pragma once

#include "record/record.h"

#define NO_RECORD UINT32_MAX

struct run {
    uint64_t duration;
    uint64_t recorded; // for how long from the start no record is missing
    struct callers callers;
    int cpus;
    int process_count;
    struct recording *processes;
    struct tally *tallies; // of all processes, by thread and function
    size_t tally_count;
    struct tally *threads;   // the sum for each node
    struct tally *functions; // the sum for each function
    struct tally total;
    char **labels;          // each function's name, with its operation or line if another that ran shares the name
    uint32_t *first_record; // of each process, and one more: all records are numbered in one sequence
    uint32_t record_count;
};

// Once, after every import.
const struct run *gather_run(void);

void tally_add(struct tally *into, const struct tally *tally);

// The number of the record that a cause names, or NO_RECORD.
uint32_t run_find(const struct run *run, uint32_t cause);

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
