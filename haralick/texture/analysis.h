// What to measure: the window, the directions in which voxels are paired, and the features.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    AXES = 4,
    MOST_DIRECTIONS = 40,
    MOST_LEVELS = 256,        // of a sliding window, whose packed matrices keep a level in a byte
    MOST_TABLE_LEVELS = 1024, // of a whole image, where 13 matrices then take 55 MB
};

// A voxel's grey level is 1 to `levels`, or MASKED.
typedef uint16_t level_t;
enum { MASKED = 0 };

// The cells of a window's matrix have 32 bits.
#define MOST_WINDOW_PAIRS 2e9

enum feature {
    ASM,
    CONTRAST,
    CORRELATION,
    VARIANCE,
    IDM,
    SUM_AVERAGE,
    SUM_VARIANCE,
    SUM_ENTROPY,
    ENTROPY,
    DIFFERENCE_VARIANCE,
    DIFFERENCE_ENTROPY,
    IMC1,
    IMC2,
    MCC,
    JOINT_MAXIMUM,
    JOINT_AVERAGE,
    DIFFERENCE_AVERAGE,
    DISSIMILARITY,
    ID,
    IDN,
    IDMN,
    INVERSE_VARIANCE,
    AUTOCORRELATION,
    CLUSTER_TENDENCY,
    CLUSTER_SHADE,
    CLUSTER_PROMINENCE,
    FEATURES
};

// Sets of features. IBSI has all but one of Haralick's.
#define HARALICK_FEATURES ((2U << MCC) - 1)
#define IBSI_FEATURES ((1U << FEATURES) - 1 - (1U << MCC))

// Ends with NULL.
extern const char *const feature_names[FEATURES + 1];

// Plain data, whose flags are ints so that it has no padding. Axes that the image lacks have a window of 1.
struct analysis {
    int64_t window[AXES];
    int levels, distance;
    unsigned features; // bit f for feature f; results come in that order
    int average;       // one matrix for each direction, instead of one for all
    int whole;         // the window is the whole image
    int centred;       // a window belongs to its centre voxel, and is NaN if that is masked
};

// A pair of voxels spans a box, and `reach` leads from its lowest corner to its highest.
struct direction {
    int offset[AXES], reach[AXES];
};

// The directions whose pairs are counted in one matrix.
struct directions {
    int count;
    struct direction each[MOST_DIRECTIONS];
};

static inline bool wants(const struct analysis *analysis, enum feature feature)
{
    return analysis->features >> feature & 1;
}

static inline int feature_count(const struct analysis *analysis)
{
    return __builtin_popcount(analysis->features);
}

static inline int64_t volume_of(const int64_t size[AXES])
{
    return size[0] * size[1] * size[2] * size[3];
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t amount, int64_t step)
{
    return (amount + step - 1) / step;
}

static inline size_t triangle_cells(int levels)
{
    return (size_t)levels * (levels + 1) / 2;
}

// Of an even window, the earlier of the two middle voxels.
static inline int64_t window_centre(const struct analysis *analysis, int axis)
{
    return (analysis->window[axis] - 1) / 2;
}

// The feature whose map is the `nth` of the results.
enum feature nth_feature(const struct analysis *analysis, int nth);

// How many matrices each window has: 0 if no direction fits in it.
int matrix_count(const struct analysis *analysis);
struct directions matrix_directions(const struct analysis *analysis, int matrix);

// The pairs in a window without masked voxels.
double window_pairs(const int64_t window[AXES], const struct directions *directions);
double most_matrix_pairs(const struct analysis *analysis);

// Where a pair's two voxels are, from the lowest corner of its box, in an array with these strides.
void pair_ends(const struct direction *direction, const int64_t stride[AXES], int64_t *first, int64_t *second);

// Of an array without gaps, x fastest.
void strides_of(const int64_t size[AXES], int64_t stride[AXES]);
