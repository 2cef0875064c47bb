// The features' names, and the directions of an analysis.
#include "analysis.h"

#include <stdlib.h>

const char *const feature_names[FEATURES + 1] = {
    [ASM] = "asm",
    [CONTRAST] = "contrast",
    [CORRELATION] = "correlation",
    [VARIANCE] = "variance",
    [IDM] = "idm",
    [SUM_AVERAGE] = "sum_average",
    [SUM_VARIANCE] = "sum_variance",
    [SUM_ENTROPY] = "sum_entropy",
    [ENTROPY] = "entropy",
    [DIFFERENCE_VARIANCE] = "difference_variance",
    [DIFFERENCE_ENTROPY] = "difference_entropy",
    [IMC1] = "imc1",
    [IMC2] = "imc2",
    [MCC] = "mcc",
    [JOINT_MAXIMUM] = "joint_maximum",
    [JOINT_AVERAGE] = "joint_average",
    [DIFFERENCE_AVERAGE] = "difference_average",
    [DISSIMILARITY] = "dissimilarity",
    [ID] = "id",
    [IDN] = "idn",
    [IDMN] = "idmn",
    [INVERSE_VARIANCE] = "inverse_variance",
    [AUTOCORRELATION] = "autocorrelation",
    [CLUSTER_TENDENCY] = "cluster_tendency",
    [CLUSTER_SHADE] = "cluster_shade",
    [CLUSTER_PROMINENCE] = "cluster_prominence",
};

enum feature nth_feature(const struct analysis *analysis, int nth)
{
    unsigned rest = analysis->features;
    while (nth-- > 0)
        rest &= rest - 1;
    return (enum feature)__builtin_ctz(rest);
}

// The 81 steps to a neighbour are the numbers of four ternary digits. 40 stays in place, and those above it are the
// opposites of those below.
static struct directions all_directions(const struct analysis *analysis)
{
    struct directions all = {0};
    for (int code = MOST_DIRECTIONS + 1; code <= 2 * MOST_DIRECTIONS; code++) {
        struct direction direction;
        bool fits = true;
        for (int axis = 0, rest = code; axis < AXES; axis++, rest /= 3) {
            direction.offset[axis] = (rest % 3 - 1) * analysis->distance;
            direction.reach[axis] = abs(direction.offset[axis]);
            fits = fits && direction.reach[axis] < analysis->window[axis];
        }
        if (fits)
            all.each[all.count++] = direction;
    }
    return all;
}

int matrix_count(const struct analysis *analysis)
{
    int directions = all_directions(analysis).count;
    return analysis->average ? directions : directions > 0;
}

struct directions matrix_directions(const struct analysis *analysis, int matrix)
{
    struct directions all = all_directions(analysis);
    return analysis->average ? (struct directions){1, {all.each[matrix]}} : all;
}

double window_pairs(const int64_t window[AXES], const struct directions *directions)
{
    double total = 0;
    for (int k = 0; k < directions->count; k++) {
        double pairs = 1;
        for (int axis = 0; axis < AXES; axis++)
            pairs *= (double)(window[axis] - directions->each[k].reach[axis]);
        total += pairs;
    }
    return total;
}

double most_matrix_pairs(const struct analysis *analysis)
{
    double most = 0;
    for (int matrix = 0, count = matrix_count(analysis); matrix < count; matrix++) {
        struct directions directions = matrix_directions(analysis, matrix);
        double pairs = window_pairs(analysis->window, &directions);
        most = pairs > most ? pairs : most;
    }
    return most;
}

void pair_ends(const struct direction *direction, const int64_t stride[AXES], int64_t *first, int64_t *second)
{
    *first = *second = 0;
    for (int axis = 0; axis < AXES; axis++)
        *(direction->offset[axis] < 0 ? first : second) += direction->reach[axis] * stride[axis];
}

void strides_of(const int64_t size[AXES], int64_t stride[AXES])
{
    stride[0] = 1;
    for (int axis = 1; axis < AXES; axis++)
        stride[axis] = stride[axis - 1] * size[axis - 1];
}
