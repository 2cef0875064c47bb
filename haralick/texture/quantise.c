// Ranges and grey levels.
#include "quantise.h"

#include "vectorised.h"

#include <float.h>

enum { STRIP = 16 };

static ALWAYS_INLINE bool is_finite(double value)
{
    return fabs(value) <= DBL_MAX;
}

static ALWAYS_INLINE void widen(double *restrict low, double *restrict high, const double *values, size_t count)
{
#pragma GCC unroll 1
    for (size_t k = 0; k < count; k++) {
        double value = is_finite(values[k]) ? values[k] : NAN;
        low[k] = value < low[k] ? value : low[k];
        high[k] = value > high[k] ? value : high[k];
    }
}

VECTORISED static struct range find_range(const double *values, size_t count)
{
    double low[STRIP], high[STRIP];
    for (int k = 0; k < STRIP; k++) {
        low[k] = INFINITY;
        high[k] = -INFINITY;
    }
    size_t whole = count - count % STRIP;
    for (size_t at = 0; at < whole; at += STRIP)
        widen(low, high, values + at, STRIP);
    widen(low, high, values + whole, count - whole);
    struct range range = EMPTY_RANGE;
    for (int k = 0; k < STRIP; k++)
        range = join_ranges(range, (struct range){low[k], high[k]});
    return range;
}

VECTORISED static int64_t count_finite(const double *values, size_t count)
{
    int64_t finite = 0;
    for (size_t k = 0; k < count; k++)
        finite += is_finite(values[k]);
    return finite;
}

void survey_values(const double *values, size_t count, struct survey *survey)
{
    survey->range = join_ranges(survey->range, find_range(values, count));
    survey->voxels += count_finite(values, count);
}

// `width` spans so many `bins`. Multiplying before dividing puts a value on a bin's edge in the upper bin, as the
// definition asks.
VECTORISED static void find_levels(const double *values, size_t count, double scale, double low, double width,
                                   double bins, double levels, level_t *out)
{
    for (size_t k = 0; k < count; k++) {
        double bin = bins * (values[k] * scale - low) / width;
        bin = bin > 0 ? bin : 0;
        bin = bin < levels - 1 ? bin : levels - 1;
        out[k] = (level_t)(int32_t)(is_finite(values[k]) ? bin : MASKED - 1) + 1;
    }
}

void quantise(const double *values, size_t count, const struct binning *binning, level_t *out)
{
    struct range range = binning->range;
    if (binning->width) {
        find_levels(values, count, 1, range.low, binning->width, 1, (double)binning->levels, out);
        return;
    }
    // A power of two changes no digit, and keeps the widest ranges from overflowing.
    double scale = range.high - range.low < DBL_MAX / MOST_TABLE_LEVELS ? 1 : 0.25 / MOST_TABLE_LEVELS;
    double width = range.high > range.low ? range.high * scale - range.low * scale : INFINITY;
    find_levels(values, count, scale, range.low * scale, width, (double)binning->levels, (double)binning->levels, out);
}
