// How much of this machine the process may use.
#pragma once

#include <stdint.h>

// By its affinity mask and its cgroups' quotas.
int usable_cpus(void);

// In bytes: the machine's memory, or its cgroups' limit if that is lower.
uint64_t usable_memory(void);

// Before any thread starts. OpenMP binds the first thread to one place before main; the runtime's threads, and the
// processes that they start, are to have all places.
void machine_undo_openmp_binding(void);
