// The --cap-* options and their CAP_* variables.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct options {
    const char *config, *hosts;
    int threads, processes;  // 0 when not given
    bool tcp_only;           // TCP within a host too
    bool plain;              // no encryption between hosts
    bool no_launcher;        // a run of its own, even under mpirun or srun
    double timeout;          // seconds after which a silent host or link counts as lost
    const char *checkpoint;  // a folder's absolute path, or NULL
    double checkpoint_every; // seconds
    const char *debug;       // the name of the process that runs under gdb, or NULL
    bool print_config;
    bool stats;
    const char *trace, *report;
    bool seeded;
    uint64_t seed;
    int lose; // losses of a process to simulate; 0 unless seeded
};

extern struct options options;

// Reads the variables, then takes the options out of the arguments. Exits on --cap-help and on a bad option.
void options_read(int *argc, char **argv);
