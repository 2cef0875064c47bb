// From a matrix to its sums, and from sums to features.
#include "sums.h"

#include "vectorised.h"

#include <stdlib.h>
#include <string.h>

// The finest grid on which a double holds every sum up to `most` exactly. A whole image's matrix is added up in one
// order alone, and keeps every digit.
static double grid_for(const struct analysis *analysis, double most)
{
    return ldexp(1, analysis->whole ? 100 : 51 - ilogb(most + 2));
}

struct terms *terms_new(const struct analysis *analysis)
{
    bool margin_bits = wants(analysis, IMC1) || wants(analysis, IMC2);
    bool matrix_bits = margin_bits || wants(analysis, ENTROPY);
    bool histogram_bits = wants(analysis, SUM_ENTROPY) || wants(analysis, DIFFERENCE_ENTROPY);
    unsigned shapes = ((1U << WEIGHTS) - 1) << ID | 1U << CLUSTER_SHADE | 1U << CLUSTER_PROMINENCE;
    double pairs = most_matrix_pairs(analysis), total = 2 * pairs + 2;
    double room = (double)(MOST_TERMS_BYTES - sizeof(struct terms)) / sizeof(double);
    size_t tabled = (matrix_bits || histogram_bits) && !analysis->whole ? (size_t)fmin(total, room) : 0;

    struct terms *terms = malloc(sizeof *terms + tabled * sizeof *terms->bits);
    if (!terms)
        return NULL;
    *terms = (struct terms){.squares = wants(analysis, ASM),
                            .matrix_bits = matrix_bits,
                            .margin_bits = margin_bits,
                            .histogram_bits = histogram_bits,
                            .mcc = wants(analysis, MCC),
                            .largest = wants(analysis, JOINT_MAXIMUM),
                            .shapes = analysis->features & shapes,
                            .levels = analysis->levels,
                            .grid = grid_for(analysis, total * log2(total)),
                            .tabled = tabled};
    for (size_t count = 0; count < tabled; count++)
        terms->bits[count] = compute_bits(terms->grid, count);
    double grid = terms->closeness_grid = grid_for(analysis, pairs);
    for (int difference = 0; difference < analysis->levels; difference++) {
        double d = difference, share = d / analysis->levels, *weights = terms->weights[difference];
        terms->closeness[difference] = rint(grid / (1 + d * d)) / grid;
        weights[0] = 1 / (1 + d);
        weights[IDN - ID] = 1 / (1 + share);
        weights[IDMN - ID] = 1 / (1 + share * share);
        weights[INVERSE_VARIANCE - ID] = difference ? 1 / (d * d) : 0;
    }
    return terms;
}

static double histogram_bits(const struct terms *terms, const uint64_t *counts, int length)
{
    double bits = 0;
    for (int k = 0; k < length; k++)
        bits += bits_of(terms, counts[k]);
    return bits;
}

static void add_histogram_sums(const struct terms *terms, const struct cell *cells, size_t count, struct sums *sums,
                               int k)
{
    uint64_t margin[MOST_TABLE_LEVELS], by_sum[2 * MOST_TABLE_LEVELS], by_difference[MOST_TABLE_LEVELS];
    memset(margin, 0, terms->levels * sizeof *margin);
    memset(by_sum, 0, 2 * sizeof *by_sum * terms->levels);
    memset(by_difference, 0, terms->levels * sizeof *by_difference);
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        margin[cell->low] += cell->pairs;
        margin[cell->high] += cell->pairs;
        by_sum[cell->low + cell->high] += cell->pairs;
        by_difference[cell->high - cell->low] += cell->pairs;
    }
    if (terms->margin_bits)
        sums->margin_bits[k] = histogram_bits(terms, margin, terms->levels);
    if (terms->histogram_bits) {
        sums->sum_bits[k] = histogram_bits(terms, by_sum, 2 * terms->levels);
        sums->difference_bits[k] = histogram_bits(terms, by_difference, terms->levels);
    }
    if (!terms->shapes)
        return;
    double mean = begin_shapes(sums, k);
    for (int sum = 0; sum < 2 * terms->levels; sum++)
        if (by_sum[sum])
            add_sum_bin(sums, k, mean, sum, (double)by_sum[sum]);
    for (int difference = 0; difference < terms->levels; difference++)
        if (by_difference[difference])
            add_difference_bin(sums, k, terms->weights[difference], (double)by_difference[difference]);
}

void sums_of_matrix(const struct terms *terms, const struct cell *cells, size_t count, struct sums *sums, int k)
{
    uint64_t pairs = 0, largest = 0, sum = 0, sum_squared = 0, difference = 0, difference_squared = 0;
    double closeness = 0, squares = 0, bits = 0;
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        uint64_t n = cell->pairs, s = cell->low + cell->high, d = cell->high - cell->low;
        pairs += n;
        largest = larger(largest, d ? n : 2 * n);
        sum += n * s;
        sum_squared += n * s * s;
        difference += n * d;
        difference_squared += n * d * d;
        // The symmetric matrix has a cell of the triangle twice, or on its diagonal once, doubled.
        double real = (double)(int64_t)n;
        closeness += real * terms->closeness[d];
        squares += real * real * (d ? 2 : 4);
        if (terms->matrix_bits)
            bits += d ? 2 * bits_of(terms, n) : bits_of(terms, 2 * n);
    }
    sums->pairs[k] = (double)pairs;
    sums->sum[k] = (double)sum;
    sums->sum_squared[k] = (double)sum_squared;
    sums->difference[k] = (double)difference;
    sums->difference_squared[k] = (double)difference_squared;
    sums->closeness[k] = closeness;
    sums->squares[k] = squares;
    sums->largest[k] = (double)largest;
    sums->matrix_bits[k] = bits;
    if (terms->margin_bits || terms->histogram_bits || terms->shapes)
        add_histogram_sums(terms, cells, count, sums, k);
}

// n² times the variance of whole numbers. Centring on a whole number first is exact, and saves a nearly flat
// window from cancellation.
static ALWAYS_INLINE double spread(double n, double sum, double sum_squared)
{
    double centre = (sum / n + 0x1p52) - 0x1p52, rest = sum - centre * n;
    return n * (sum_squared - centre * (sum + rest)) - rest * rest;
}

static ALWAYS_INLINE double sum_spread(const struct sums *sums, int k)
{
    return spread(sums->pairs[k], sums->sum[k], sums->sum_squared[k]);
}

// (2n)² times the variance of the levels, which is a quarter of var(i + j) + mean (i - j)².
static ALWAYS_INLINE double level_spread(const struct sums *sums, int k)
{
    return sum_spread(sums, k) + sums->pairs[k] * sums->difference_squared[k];
}

static ALWAYS_INLINE double correlation(const struct sums *sums, int k)
{
    double total = level_spread(sums, k);
    return total == 0 ? 1 : (sum_spread(sums, k) - sums->pairs[k] * sums->difference_squared[k]) / total;
}

static ALWAYS_INLINE double entropy(const struct terms *terms, double total, double bits)
{
    return (bits_of(terms, (uint64_t)total) - bits) / total;
}

// HXY1 - HXY and HXY2 - HXY are both this. IMC2 takes its root, so what rounding leaves of a zero is dropped.
static double mutual_information(const struct terms *terms, const struct sums *sums, int k)
{
    double total = 2 * sums->pairs[k];
    double information = 2 * entropy(terms, total, sums->margin_bits[k]) - entropy(terms, total, sums->matrix_bits[k]);
    return information < 1e-12 ? 0 : information;
}

static double imc1(const struct terms *terms, const struct sums *sums, int k)
{
    double information = mutual_information(terms, sums, k);
    return information == 0 ? 0 : -information / entropy(terms, 2 * sums->pairs[k], sums->margin_bits[k]);
}

#define EACH_WINDOW(expression)       \
    for (int k = 0; k < count; k++) { \
        double n = s->pairs[k];       \
        double value = expression;    \
        out[k] = n > 0 ? value : NAN; \
    }                                 \
    break

VECTORISED static void compute_feature(enum feature feature, const struct terms *terms, const struct sums *restrict s,
                                       int count, double *restrict out)
{
    switch (feature) {
    case ASM:
        EACH_WINDOW(s->squares[k] / (4 * n * n));
    case CONTRAST:
        EACH_WINDOW(s->difference_squared[k] / n);
    case CORRELATION:
        EACH_WINDOW(correlation(s, k));
    case VARIANCE:
        EACH_WINDOW(level_spread(s, k) / (4 * n * n));
    case IDM:
        EACH_WINDOW(s->closeness[k] / n);
    case SUM_AVERAGE:
        EACH_WINDOW(s->sum[k] / n + 2);
    case SUM_VARIANCE:
    case CLUSTER_TENDENCY:
        EACH_WINDOW(sum_spread(s, k) / (n * n));
    case SUM_ENTROPY:
        EACH_WINDOW(entropy(terms, n, s->sum_bits[k]));
    case ENTROPY:
        EACH_WINDOW(entropy(terms, 2 * n, s->matrix_bits[k]));
    case DIFFERENCE_VARIANCE:
        EACH_WINDOW(spread(n, s->difference[k], s->difference_squared[k]) / (n * n));
    case DIFFERENCE_ENTROPY:
        EACH_WINDOW(entropy(terms, n, s->difference_bits[k]));
    case IMC1:
        EACH_WINDOW(imc1(terms, s, k));
    case IMC2:
        EACH_WINDOW(sqrt(1 - exp(-2 * mutual_information(terms, s, k))));
    case MCC:
        EACH_WINDOW(s->mcc[k]);
    case JOINT_MAXIMUM:
        EACH_WINDOW(s->largest[k] / (2 * n));
    case JOINT_AVERAGE:
        EACH_WINDOW(s->sum[k] / (2 * n) + 1);
    case DIFFERENCE_AVERAGE:
    case DISSIMILARITY:
        EACH_WINDOW(s->difference[k] / n);
    case AUTOCORRELATION:
        EACH_WINDOW(((s->sum_squared[k] - s->difference_squared[k]) / 4 + s->sum[k]) / n + 1);
    case CLUSTER_SHADE:
        EACH_WINDOW(s->third[k] / n);
    case CLUSTER_PROMINENCE:
        EACH_WINDOW(s->fourth[k] / n);
    default:
        EACH_WINDOW(s->weighted[feature - ID][k] / n);
    }
}

void features_of_sums(const struct analysis *analysis, const struct terms *terms, const struct sums *sums, int count,
                      double values[FEATURES][BATCH])
{
    for (unsigned rest = analysis->features; rest; rest &= rest - 1)
        compute_feature((enum feature)__builtin_ctz(rest), terms, sums, count, *values++);
}
