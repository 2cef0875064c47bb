// This process as a rank of an MPI job: noticing the launcher, loading the plug-in, and starting and stopping MPI.
#pragma once

#include "transport/mpi/transfer.h"

struct job {
    int rank, size; // the size is 0 without a launcher
    int cpus;       // of all ranks
};

extern struct job job;

// Fills `job`. MPI itself is started only for more than one rank. Exits with a message if it cannot be.
void job_start(void);

// Leaves the job in good order, or ends all of it with the status.
void job_stop(void);
void job_abort(int status);
