// Haralick's Q is similar to S², where S = p / sqrt(px py) is symmetric. S has the eigenvalue 1 with the vector
// sqrt(px); with that taken out, the coefficient is the largest magnitude among the eigenvalues. Householder
// reflections make the matrix tridiagonal, and Sturm sequences then close in on that one value.
//
// Each lane of a vector holds one matrix, over the levels that occur in it. Smaller ones end in rows of zeros, which
// every step leaves exactly as they are.
#include "mcc.h"

#include "vectorised.h"

#include <string.h>

enum { LANES = MCC_LANES, PROBES = 3, ROUNDS = 17, RESCALE_EVERY = 8 };

typedef double reals_t __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t flags_t __attribute__((vector_size(LANES * sizeof(double))));

struct mcc {
    int levels, count, order; // the greatest among the lanes
    double *results[LANES];
    reals_t *margin, *v, *w, *diagonal, *beside_squared;
    reals_t triangle[]; // row by row, and then those five
};

size_t mcc_bytes(int levels)
{
    return sizeof(struct mcc) + (triangle_cells(levels) + 5 * levels) * sizeof(reals_t);
}

struct mcc *mcc_new(int levels)
{
    struct mcc *mcc = aligned_alloc(sizeof(reals_t), mcc_bytes(levels));
    if (!mcc)
        return NULL;
    reals_t *rest = mcc->triangle + triangle_cells(levels);
    *mcc = (struct mcc){levels, .margin = rest, rest + levels, rest + 2 * levels, rest + 3 * levels, rest + 4 * levels};
    return mcc;
}

static ALWAYS_INLINE void take_roots(reals_t *values)
{
    for (int lane = 0; lane < LANES; lane++)
        (*values)[lane] = sqrt((*values)[lane]);
}

#define ONLY_WHERE(condition, values) ((reals_t)((flags_t)(values) & (condition)))

// Turns the counts into S less its known eigenvector.
static ALWAYS_INLINE void deflate(struct mcc *mcc)
{
    reals_t total = {0}, *root = mcc->v, *inverse_root = mcc->w, *row = mcc->triangle;
    for (int i = 0; i < mcc->order; row += ++i) {
        reals_t own = row[i] *= 2;
        for (int j = 0; j < i; j++) {
            own += row[j];
            mcc->margin[j] += row[j];
        }
        mcc->margin[i] = own;
        total += 2 * own - row[i];
    }
    row = mcc->triangle;
    for (int i = 0; i < mcc->order; row += ++i) {
        reals_t margin = mcc->margin[i];
        root[i] = ONLY_WHERE(margin > 0, margin / total);
        inverse_root[i] = ONLY_WHERE(margin > 0, 1 / margin);
        take_roots(&root[i]);
        take_roots(&inverse_root[i]);
        const reals_t own_root = root[i], own_inverse = inverse_root[i];
        for (int j = 0; j <= i; j++)
            row[j] = row[j] * own_inverse * inverse_root[j] - own_root * root[j];
    }
}

// w = A v, from the lower triangle of A. Two rows at a time share their loads, here and below.
static ALWAYS_INLINE void multiply(const reals_t *restrict row, int order, const reals_t *restrict v,
                                   reals_t *restrict w)
{
    if (order % 2) {
        w[0] = *row * v[0];
        row++;
    }
    for (int i = order % 2; i < order; row += 2 * i + 3, i += 2) {
        const reals_t *next = row + i + 1, own = v[i], next_own = v[i + 1];
        reals_t sum = row[i] * own + next[i] * next_own, next_sum = next[i] * own + next[i + 1] * next_own;
        for (int j = 0; j < i; j++) {
            const reals_t a = row[j], b = next[j], factor = v[j];
            sum += a * factor;
            next_sum += b * factor;
            w[j] += a * own + b * next_own;
        }
        w[i] = sum;
        w[i + 1] = next_sum;
    }
}

// A -= v w' + w v'.
static ALWAYS_INLINE void update(reals_t *restrict row, int order, const reals_t *restrict v, const reals_t *restrict w)
{
    if (order % 2)
        *row++ -= 2 * v[0] * w[0];
    for (int i = order % 2; i < order; row += 2 * i + 3, i += 2) {
        reals_t *next = row + i + 1;
        const reals_t own_v = v[i], own_w = w[i], next_v = v[i + 1], next_w = w[i + 1];
        for (int j = 0; j <= i; j++) {
            const reals_t other_v = v[j], other_w = w[j];
            row[j] -= own_v * other_w + own_w * other_v;
            next[j] -= next_v * other_w + next_w * other_v;
        }
        next[i + 1] -= 2 * next_v * next_w;
    }
}

// Reflects the first `order` rows and columns so that `v`, the row below them, would keep only its last element.
static ALWAYS_INLINE void reflect(reals_t *restrict row, int order, reals_t *restrict v, reals_t *restrict w,
                                  const reals_t *norm_squared)
{
    reals_t norm = *norm_squared, along = {0};
    take_roots(&norm);
    norm -= ONLY_WHERE(v[order - 1] < 0, 2 * norm);
    const reals_t scale = ONLY_WHERE(*norm_squared >= 1e-40, 1 / (*norm_squared + norm * v[order - 1]));
    v[order - 1] += norm;
    multiply(row, order, v, w);
    for (int i = 0; i < order; i++)
        along += v[i] * (w[i] *= scale);
    along *= scale / 2;
    for (int i = 0; i < order; i++)
        w[i] -= along * v[i];
    update(row, order, v, w);
}

static ALWAYS_INLINE void make_tridiagonal(struct mcc *mcc)
{
    for (int i = mcc->order - 1; i >= 0; i--) {
        reals_t *row = mcc->triangle + triangle_cells(i), norm_squared = {0};
        for (int j = 0; j < i; j++)
            norm_squared += row[j] * row[j];
        mcc->diagonal[i] = row[i];
        mcc->beside_squared[i] = norm_squared;
        if (i > 1)
            reflect(mcc->triangle, i, row, mcc->w, &norm_squared);
    }
}

// All eigenvalues lie within ±bound exactly if the leading minors of bound·I - T and bound·I + T are all positive.
static ALWAYS_INLINE void probe(const struct mcc *mcc, const reals_t bounds[PROBES], const reals_t *sign,
                                flags_t failed[PROBES])
{
    const reals_t one = (reals_t){0} + 1;
    reals_t minor[PROBES], before[PROBES] = {{0}};
    for (int first = 0; first < mcc->order; first += RESCALE_EVERY) {
        // Minors shrink with every row, and would underflow.
        for (int k = 0; k < PROBES; k++) {
            if (first)
                before[k] /= minor[k];
            minor[k] = one;
        }
        for (int i = first; i < smaller(first + RESCALE_EVERY, mcc->order); i++)
            for (int k = 0; k < PROBES; k++) {
                reals_t next = (bounds[k] + *sign * mcc->diagonal[i]) * minor[k] - mcc->beside_squared[i] * before[k];
                before[k] = minor[k];
                minor[k] = next;
                failed[k] |= next <= 0;
            }
    }
}

// Once a lane's extreme eigenvalue is known to be on one side of 0, the other side needs no more probes.
static ALWAYS_INLINE void find_radius(const struct mcc *mcc, reals_t *low, double *step)
{
    const reals_t plus = (reals_t){0} + 1, minus = -plus;
    flags_t not_above = {0}, not_below = {0};
    for (int round = 0; round < ROUNDS; round++) {
        *step /= PROBES + 1;
        reals_t bounds[PROBES];
        flags_t above[PROBES] = {{0}}, below[PROBES] = {{0}}, too_small = ~(flags_t){0};
        for (int k = 0; k < PROBES; k++)
            bounds[k] = *low + *step * (k + 1);
        bool sides_known = true;
        for (int lane = 0; lane < mcc->count; lane++)
            sides_known &= not_above[lane] || not_below[lane];
        const reals_t sign = sides_known ? minus + ONLY_WHERE(not_above, 2 * plus) : minus;
        probe(mcc, bounds, &sign, above);
        if (!sides_known)
            probe(mcc, bounds, &plus, below);
        for (int k = 0; k < PROBES; k++) {
            *low += ONLY_WHERE(too_small &= above[k] | below[k], *step * plus);
            if (!sides_known) {
                not_above |= too_small & ~above[k];
                not_below |= too_small & ~below[k];
            }
        }
    }
}

VECTORISED static void solve(struct mcc *mcc)
{
    deflate(mcc);
    make_tridiagonal(mcc);
    reals_t low = {0};
    double step = 1;
    find_radius(mcc, &low, &step);
    for (int lane = 0; lane < mcc->count; lane++)
        *mcc->results[lane] = low[lane] + step < 1 ? low[lane] : 1;
}

void mcc_finish(struct mcc *mcc)
{
    if (mcc->count)
        solve(mcc);
    mcc->count = mcc->order = 0;
}

double *mcc_room(struct mcc *mcc, int order, double *result)
{
    *result = 1;
    if (order <= 1)
        return NULL;
    if (mcc->count == LANES)
        mcc_finish(mcc);
    if (order > mcc->order) {
        size_t cleared = triangle_cells(mcc->order);
        memset(mcc->triangle + cleared, 0, (triangle_cells(order) - cleared) * sizeof(reals_t));
        mcc->order = order;
    }
    mcc->results[mcc->count] = result;
    return (double *)mcc->triangle + mcc->count++;
}

void mcc_add(struct mcc *mcc, const struct cell *cells, size_t count, double *result)
{
    bool occurs[MOST_TABLE_LEVELS];
    memset(occurs, 0, mcc->levels * sizeof *occurs);
    for (const struct cell *cell = cells; cell < cells + count; cell++)
        occurs[cell->low] = occurs[cell->high] = true;
    int place[MOST_TABLE_LEVELS], row[MOST_TABLE_LEVELS], order = 0;
    for (int level = 0; level < mcc->levels; order += occurs[level++]) {
        place[level] = order;
        row[level] = (int)triangle_cells(order);
    }
    double *room = mcc_room(mcc, order, result);
    for (const struct cell *cell = cells; room && cell < cells + count; cell++)
        room[LANES * (row[cell->high] + place[cell->low])] = (double)(int64_t)cell->pairs;
}
