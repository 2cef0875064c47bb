// What replays make of a run. Times are nanoseconds, for the part of the run that was recorded.
#pragma once

#include "replay.h"

enum { MAX_PREDICTIONS = 16, MOST_CPUS_PREDICTED = 1024, HOST_COUNTS = 7, NETWORKS = 4 };
extern const struct network networks[NETWORKS];

struct analysis {
    struct prediction {
        int cpus;
        double same_threads; // the threads and flow_control windows of this run
        double more_threads; // every array and window as large as it needs to be
    } predictions[MAX_PREDICTIONS];
    int prediction_count;

    int host_cpus;
    struct proposal {
        int hosts;
        char *map;
        double times[NETWORKS];
    } proposals[HOST_COUNTS];

    uint32_t crowded;  // the element of an array that was given most work by name, or else the busiest thread
    double replayed;   // on the run's own CPUs and threads: what the model makes of the measured time
    double balanced;   // the same, if the array around `crowded` took its leaves as with [*]
    double unhindered; // the same, if no leaf finished later

    // The critical path is what still takes time with more threads and no end of CPUs.
    double path_length, path_outside_calls;
    struct tally *path_functions; // `runs` and `busy`, for each function
    bool *on_path;                // for each record
};

struct analysis analyse(const struct run *run);
void analysis_free(struct analysis *analysis);

// The size of the open array that the program seems to cut its work by, so that the run shows nothing of more threads
// than that; or 0.
uint32_t threads_that_cap_the_run(const struct run *run, const struct analysis *analysis);
