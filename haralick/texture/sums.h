// The sums over a co-occurrence matrix from which the features follow.
//
// Each is a whole number, or adds up terms that are rounded to one binary grid, so it is exact in a double. The
// order of adding therefore does not matter, and every way of counting gives the same bits.
#pragma once

#include "analysis.h"

#include <math.h>
#include <stddef.h>

enum { BATCH = 16, WEIGHTS = INVERSE_VARIANCE - ID + 1 };

// For up to BATCH windows. A pair of levels i and j counts once, and levels count from 0. c runs over the cells of the
// symmetric matrix or of a histogram. Sums that no wanted feature needs may be left unset.
struct sums {
    double pairs[BATCH];
    double sum[BATCH], sum_squared[BATCH];               // of i + j
    double difference[BATCH], difference_squared[BATCH]; // of |i - j|
    double closeness[BATCH];                             // of 1 / (1 + (i - j)²)
    double squares[BATCH];                               // of c² in the matrix
    double matrix_bits[BATCH];                           // of c log2 c in the matrix,
    double margin_bits[BATCH];                           // in its row totals,
    double sum_bits[BATCH], difference_bits[BATCH];      // and in the histograms of i + j and |i - j|
    double mcc[BATCH];
    double largest[BATCH]; // c in the matrix

    // These are not exact, but always come from the histograms of i + j and |i - j|, in one order.
    double weighted[WEIGHTS][BATCH];    // of the weights of ID, IDN, IDMN and INVERSE_VARIANCE
    double third[BATCH], fourth[BATCH]; // of the powers of i + j less its mean
};

// A cell of the matrix's upper triangle: how many pairs have these two levels, counted from 0.
struct cell {
    uint16_t low, high;
    uint64_t pairs;
};

// The rounded terms for one analysis, and which of the costly sums it needs.
struct terms {
    bool squares, matrix_bits, margin_bits, histogram_bits, mcc, largest, shapes;
    int levels;
    double closeness[MOST_TABLE_LEVELS], closeness_grid;
    double weights[MOST_TABLE_LEVELS][WEIGHTS];
    double grid;     // the terms of a sum are multiples of 1 / its grid
    uint64_t tabled; // bits[c] holds c log2 c for c below this
    double bits[];
};

// Whether some sum cannot be kept up pair by pair.
static inline bool needs_cells(const struct terms *terms)
{
    return terms->mcc || terms->largest || terms->shapes;
}

// NULL without memory. The caller frees it.
struct terms *terms_new(const struct analysis *analysis);
enum { MOST_TERMS_BYTES = sizeof(struct terms) + (1 << 20) };

static inline double compute_bits(double grid, uint64_t count)
{
    return count ? rint((double)count * log2((double)count) * grid) / grid : 0;
}

static inline double bits_of(const struct terms *terms, uint64_t count)
{
    return count < terms->tabled ? terms->bits[count] : compute_bits(terms->grid, count);
}

// Fills the sums of window k, all but `mcc`.
void sums_of_matrix(const struct terms *terms, const struct cell *cells, size_t count, struct sums *sums, int k);

// Add one bin of a histogram to window k's sums. Bins come in rising order, and empty ones change nothing.
static inline void add_sum_bin(struct sums *restrict sums, int k, double mean, int sum, double pairs)
{
    double deviation = sum - mean, cubed = pairs * deviation * deviation * deviation;
    sums->third[k] += cubed;
    sums->fourth[k] += cubed * deviation;
}

static inline void add_difference_bin(struct sums *restrict sums, int k, const double *restrict weights, double pairs)
{
    for (int nth = 0; nth < WEIGHTS; nth++)
        sums->weighted[nth][k] += pairs * weights[nth];
}

// Comes before those, once `pairs` and `sum` are set. Returns the mean of i + j.
static inline double begin_shapes(struct sums *sums, int k)
{
    sums->third[k] = sums->fourth[k] = 0;
    for (int nth = 0; nth < WEIGHTS; nth++)
        sums->weighted[nth][k] = 0;
    return sums->sum[k] / sums->pairs[k];
}

// The wanted features of the first `count` windows, in their order. A window without pairs gives NaN.
void features_of_sums(const struct analysis *analysis, const struct terms *terms, const struct sums *sums, int count,
                      double values[FEATURES][BATCH]);
