// Receives sums or matrices, and turns them into feature maps; over several matrices a window, into their means.
#pragma once

#include "sweep.h"

struct collector {
    struct receiver receiver;
    const struct analysis *analysis;
    struct terms *terms;
    int64_t windows;
    float *maps;
    double *totals;     // when averaging: of each feature, and then the number of matrices that had pairs
    struct mcc *mcc;    // if that is wanted
    struct cell *cells; // room for one matrix

    // Matrices that came one by one, and wait to be finished together.
    struct sums waiting;
    int64_t waiting_windows[BATCH];
    int waiting_count;
};

// Without `maps` it only adds up totals. Returns false if memory ran out; collector_end is due either way.
bool collector_begin(struct collector *collector, const struct analysis *analysis, int64_t windows, float *maps);
void collector_end(struct collector *collector);

// The mean of the `nth` wanted feature over a window's matrices so far, or NaN. There must be totals.
double collector_mean(struct collector *collector, int nth, int64_t window);
