// Tells whether mpirun or srun has started this process, and has left its rank for CAP to take.
#pragma once

#include <stdbool.h>

struct launcher {
    const char *name; // NULL if none has
    int size;         // the copies that it has started, or 0 if it does not say
    const char *mpi;  // "openmpi" or "mpich", whichever can talk to it, or NULL for neither
    bool is_first_copy;
};

struct launcher launcher_find(void);
