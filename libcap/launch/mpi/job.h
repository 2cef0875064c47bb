// This process as a rank of an MPI job: loading the plug-in, and starting and stopping MPI.
//
// The ranks that were given the same arguments are one run, and those with none belong to the first rank's.
#pragma once

#include "transport/mpi/transfer.h"

struct job {
    int rank, size;      // within the run; the size is 0 without a launcher
    int cpus;            // of all its ranks
    char **hosts;        // of each rank; NULL for rank 0's own
    bool outlives_ranks; // the launcher does not end the job when one dies
};

extern struct job job;

// Fills `job`. MPI itself is started only for more than one rank. Exits with a message if it cannot be.
void job_start(int argc, char **argv);

// Before this rank ends a job in which one has died. Safe in a signal handler.
void job_let_last_words_out(void);

// Leaves the job in good order, or ends all of it with the status.
void job_stop(void);
void job_abort(int status);
