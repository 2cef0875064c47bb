// The full sweep's matrices: each cell is a vector that holds its count in LANES windows, side by side along x.
// This header turns such a matrix into sums or cells. COUNT_BITS is set by the build.
#pragma once

#include "sweep.h"
#include "vectorised.h"

#include <string.h>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#if COUNT_BITS == 16
typedef uint16_t count_t;
typedef uint32_t moment_t;
#define MOST_PAIRS INT16_MAX
#else
typedef uint32_t count_t;
typedef double moment_t;
#define MOST_PAIRS 4e7 // keeps the sum of squares exact
#endif

typedef count_t lanes_t __attribute__((vector_size(32), may_alias));
enum { LANES = sizeof(lanes_t) / sizeof(count_t) };

// The loop stays a loop until the compiler has made vector code of it.
#define EACH_LANE _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++)

#if COUNT_BITS == 16 && defined(__AVX2__)
// Interleaving two cells lets one instruction square and add them. It leaves the lanes in the order that store_squares
// undoes.
struct squares {
    __m256i low, high;
};

static ALWAYS_INLINE void add_squares(struct squares *squares, const lanes_t *a, const lanes_t *b)
{
    __m256i low = _mm256_unpacklo_epi16((__m256i)*a, (__m256i)*b);
    __m256i high = _mm256_unpackhi_epi16((__m256i)*a, (__m256i)*b);
    squares->low = _mm256_add_epi32(squares->low, _mm256_madd_epi16(low, low));
    squares->high = _mm256_add_epi32(squares->high, _mm256_madd_epi16(high, high));
}

static ALWAYS_INLINE void store_squares(const struct squares *squares, moment_t out[LANES])
{
    _mm256_storeu_si256((__m256i *)out, _mm256_permute2x128_si256(squares->low, squares->high, 0x20));
    _mm256_storeu_si256((__m256i *)out + 1, _mm256_permute2x128_si256(squares->low, squares->high, 0x31));
}
#else
struct squares {
    moment_t lane[LANES];
};

static ALWAYS_INLINE void add_squares(struct squares *squares, const lanes_t *a, const lanes_t *b)
{
    const count_t *x = (const count_t *)a, *y = (const count_t *)b;
    EACH_LANE
    squares->lane[lane] +=
        (moment_t)(int32_t)x[lane] * (int32_t)x[lane] + (moment_t)(int32_t)y[lane] * (int32_t)y[lane];
}

static ALWAYS_INLINE void store_squares(const struct squares *squares, moment_t out[LANES])
{
    memcpy(out, squares->lane, sizeof squares->lane);
}
#endif

// Whether c log2 c is 0 in every lane, as it is for 0 and 1.
static ALWAYS_INLINE bool has_no_bits(const lanes_t *cell, int factor)
{
    lanes_t rest = *cell >> (factor == 1);
#if defined(__AVX2__)
    return _mm256_testz_si256((__m256i)rest, (__m256i)rest);
#else
    uint64_t words[4];
    memcpy(words, &rest, sizeof words);
    return !(words[0] | words[1] | words[2] | words[3]);
#endif
}

// Adds c log2 c of each count, or with a `factor` of 2 of twice the count.
static ALWAYS_INLINE void add_bits(const struct terms *terms, const lanes_t *cells, int count, int factor, double *bits)
{
    double total[LANES];
    memcpy(total, bits, sizeof total);
    for (const lanes_t *cell = cells; cell < cells + count; cell++) {
        if (has_no_bits(cell, factor))
            continue;
        const count_t *counts = (const count_t *)cell;
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++) {
            size_t c = (size_t)factor * counts[lane];
            total[lane] += COUNT_BITS == 16 ? terms->bits[c] : bits_of(terms, c);
        }
    }
    memcpy(bits, total, sizeof total);
}

static void set_histogram_bits(const struct terms *terms, const lanes_t *histogram, int length, double *bits)
{
    memset(bits, 0, LANES * sizeof *bits);
    add_bits(terms, histogram, length, 1, bits);
}

static void set_matrix_bits(const struct terms *terms, const lanes_t *cells, struct band band, double *bits)
{
    set_histogram_bits(terms, cells + band.levels, band_cells(band) - band.levels, bits);
    EACH_LANE
    bits[lane] *= 2;
    add_bits(terms, cells, band.levels, 2, bits);
}

static void find_margin(const lanes_t *cells, struct band band, lanes_t *margin)
{
    memset(margin, 0, band.levels * sizeof *margin);
    for (int difference = 0; difference < band.diagonals; difference++) {
        int length = band.levels - difference;
        for (int low = 0; low < length; low++)
            margin[low] += cells[low];
        for (int low = 0; low < length; low++)
            margin[low + difference] += cells[low];
        cells += length;
    }
}

static void set_mcc(struct mcc *mcc, const lanes_t *cells, const lanes_t *margin, struct band band, int lanes,
                    double *results)
{
    int diagonal[MOST_LEVELS], used[MOST_LEVELS];
    for (int difference = 0; difference < band.diagonals; difference++)
        diagonal[difference] = band_cells((struct band){0, band.levels, difference});
    for (int lane = 0; lane < lanes; lane++) {
        int order = 0;
        for (int level = 0; level < band.levels; level++) {
            used[order] = level;
            order += margin[level][lane] != 0;
        }
        const count_t *own = (const count_t *)cells + lane;
        double *row = mcc_room(mcc, order, &results[lane]);
        for (int i = 0, first = 0; row && i < order; row += MCC_LANES * ++i) {
            while (used[i] - used[first] >= band.diagonals)
                first++;
            for (int j = first; j <= i; j++)
                row[MCC_LANES * j] = (int32_t)own[LANES * (diagonal[used[i] - used[j]] + used[j])];
        }
    }
    mcc_finish(mcc);
}

// The first two moments of a histogram whose bin k stands for origin + k, by running sums from its top.
static ALWAYS_INLINE void set_moments(const lanes_t *histogram, int length, double origin, double *restrict total,
                                      double *restrict first, double *restrict second)
{
    moment_t once[LANES] = {0}, twice[LANES] = {0}, thrice[LANES] = {0};
    for (int k = length - 1; k >= 0; k--) {
        const count_t *counts = (const count_t *)&histogram[k];
        EACH_LANE
        {
            thrice[lane] += twice[lane]; // the sum of k (k - 1) / 2
            twice[lane] += once[lane];   // the sum of k
            once[lane] += (int32_t)counts[lane];
        }
    }
    EACH_LANE
    {
        total[lane] = once[lane];
        first[lane] = twice[lane] + origin * once[lane];
        second[lane] = 2.0 * thrice[lane] + twice[lane] + origin * (twice[lane] + first[lane]);
    }
}

static ALWAYS_INLINE void set_closeness(const struct terms *terms, const lanes_t *by_difference, int length,
                                        double *closeness)
{
    double total[LANES] = {0};
    for (int difference = 0; difference < length; difference++) {
        const count_t *counts = (const count_t *)&by_difference[difference];
        EACH_LANE
        total[lane] += (int32_t)counts[lane] * terms->closeness[difference];
    }
    memcpy(closeness, total, sizeof total);
}

// What is gathered from a matrix while it is being finished.
struct tally {
    lanes_t by_sum[2 * MOST_LEVELS], by_difference[MOST_LEVELS];
    struct squares on_diagonal, all;
};

static void set_largest(const lanes_t *cells, struct band band, double *largest)
{
    count_t most[LANES] = {0};
    for (int cell = 0, count = band_cells(band); cell < count; cell++) {
        const count_t *counts = (const count_t *)&cells[cell], factor = cell < band.levels ? 2 : 1;
        EACH_LANE
        {
            count_t c = counts[lane] * factor;
            most[lane] = c > most[lane] ? c : most[lane];
        }
    }
    EACH_LANE
    largest[lane] = (int32_t)most[lane];
}

static void set_shapes(const struct terms *terms, const struct tally *tally, struct band band, struct sums *sums)
{
    double mean[LANES];
    EACH_LANE
    mean[lane] = begin_shapes(sums, lane);
    for (int sum = 0; sum < 2 * band.levels - 1; sum++) {
        const count_t *counts = (const count_t *)&tally->by_sum[sum];
        EACH_LANE
        add_sum_bin(sums, lane, mean[lane], 2 * band.first + sum, (int32_t)counts[lane]);
    }
    for (int difference = 0; difference < band.diagonals; difference++) {
        const count_t *counts = (const count_t *)&tally->by_difference[difference];
        EACH_LANE
        add_difference_bin(sums, lane, terms->weights[difference], (int32_t)counts[lane]);
    }
}

// `cells` holds the band diagonal by diagonal, from the main one outwards.
static void sums_of_lanes(const struct sweep *sweep, const lanes_t *cells, const struct tally *tally, struct band band,
                          int lanes, struct sums *sums)
{
    const struct terms *terms = sweep->terms;
    const lanes_t *by_sum = tally->by_sum, *by_difference = tally->by_difference;
    int sum_count = 2 * band.levels - 1;
    moment_t on[LANES], all[LANES];
    store_squares(&tally->on_diagonal, on);
    store_squares(&tally->all, all);
    EACH_LANE
    sums->squares[lane] = 2.0 * on[lane] + 2.0 * all[lane];
    set_moments(by_sum, sum_count, 2 * band.first, sums->pairs, sums->sum, sums->sum_squared);
    set_moments(by_difference, band.diagonals, 0, sums->pairs, sums->difference, sums->difference_squared);
    set_closeness(terms, by_difference, band.diagonals, sums->closeness);
    if (terms->largest)
        set_largest(cells, band, sums->largest);
    if (terms->shapes)
        set_shapes(terms, tally, band, sums);
    if (terms->matrix_bits)
        set_matrix_bits(terms, cells, band, sums->matrix_bits);
    lanes_t margin[MOST_LEVELS];
    if (terms->margin_bits || terms->mcc)
        find_margin(cells, band, margin);
    if (terms->margin_bits)
        set_histogram_bits(terms, margin, band.levels, sums->margin_bits);
    if (terms->mcc)
        set_mcc(sweep->mcc, cells, margin, band, lanes, sums->mcc);
    if (terms->histogram_bits) {
        set_histogram_bits(terms, by_sum, sum_count, sums->sum_bits);
        set_histogram_bits(terms, by_difference, band.diagonals, sums->difference_bits);
    }
}

// Lists one window's cells that are not zero. `out` has room for one more than the band has.
static size_t cells_of_lane(const lanes_t *cells, struct band band, int lane, struct cell *out)
{
    size_t count = 0;
    for (int difference = 0; difference < band.diagonals; difference++)
        for (int low = band.first; low + difference < band.first + band.levels; low++) {
            count_t pairs = ((const count_t *)cells++)[lane];
            out[count] = (struct cell){low, low + difference, pairs};
            count += pairs != 0;
        }
    return count;
}
