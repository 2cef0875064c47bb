// Replays the recorded functions and their dependencies on imaginary machines.
#pragma once

#include "gather.h"
#include "map/layout.h"

enum { MAX_PREDICTIONS = 16, MOST_CPUS_PREDICTED = 1024 };

// Times are nanoseconds, for the part of the run that was recorded.
struct analysis {
    struct prediction {
        int cpus;
        double same_threads; // the threads and flow_control windows of this run
        double more_threads; // every array and window as large as it needs to be
    } predictions[MAX_PREDICTIONS];
    int prediction_count;
    double replayed; // on the run's own CPUs and threads: what the model makes of the measured time

    // The critical path is what still takes time with more threads and no end of CPUs.
    double path_length, path_outside_calls;
    struct tally *path_functions; // `runs` and `busy`, for each function
    bool *on_path;                // for each record
};

struct analysis analyse(const struct run *run);
void analysis_free(struct analysis *analysis);

// The elements of the array that a thread is in; just itself if it is in none.
struct group array_around(uint32_t thread);

// The bottleneck, in a sentence that the caller frees.
char *find_bottleneck(const struct run *run, const struct analysis *analysis);
