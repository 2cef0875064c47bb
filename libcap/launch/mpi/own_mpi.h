// A rank can start MPI only once, so CAP stays out of the way of others who do.
#pragma once

#include <stdbool.h>

// Whether this program, or a library of its own such as PETSc, initialises MPI.
bool program_starts_mpi(void);

// Whether this process was run by an MPI program which has the same value in that variable, and so the same rank.
bool ancestor_has_mpi(const char *variable);
