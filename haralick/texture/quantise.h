// From voxel values to grey levels, by IBSI's fixed number or fixed size of bins. Values that are not finite are
// masked.
#pragma once

#include "analysis.h"

#include <math.h>
#include <stddef.h>

struct range {
    double low, high;
};

#define EMPTY_RANGE ((struct range){INFINITY, -INFINITY})

static inline struct range join_ranges(struct range a, struct range b)
{
    return (struct range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

// Plain data.
struct survey {
    struct range range;
    int64_t voxels;
    uint64_t checksum; // for the reader to add to
    bool wants_checksum;
};

// Adds the finite values.
void survey_values(const double *values, size_t count, struct survey *survey);

// The first level begins at range.low. Without a `width`, the levels divide the range evenly.
struct binning {
    struct range range;
    double width;
    int64_t levels;
};

// Values outside the range get the nearest level; if it is a single value, all get level 1.
void quantise(const double *values, size_t count, const struct binning *binning, level_t *out);
