// Tells from the environment whether mpirun or srun has started this process.
#pragma once

struct launcher {
    const char *name; // NULL if none has
    int size;         // the copies that it has started, or 0 if it does not say
};

struct launcher launcher_find(void);
