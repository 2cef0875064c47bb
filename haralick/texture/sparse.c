// The sparse sweep: one window snakes through the chunk. At each step the pairs of one face leave and those of the
// opposite face enter, and every sum is corrected for just those.
#include "sweep.h"
#include "vectorised.h"

#include <stdlib.h>

// What must be kept up besides the counts. Each case is compiled on its own.
enum upkeep { OCCUPANCY, MOMENTS, MOMENTS_AND_BITS };

// Two sums that grow together.
typedef double twin_t __attribute__((vector_size(2 * sizeof(double))));

struct totals {
    twin_t sum, difference; // each with its square
    twin_t pairs_and_closeness;
    int64_t squares;
    double matrix_bits, margin_bits, sum_bits, difference_bits;
};

// Pairs in one direction that lie along y, from the window's corner.
struct column {
    int64_t first, second, length;
    int64_t to_high_face; // for a column of the low face across x
};

struct slider {
    const struct sweep *sweep;
    int64_t stride[AXES], corner[AXES];
    struct column *face; // across x, along which nearly all steps go
    int64_t face_columns;

    struct totals totals;
    twin_t powers[2 * MOST_LEVELS], one_and_closeness[MOST_LEVELS];
    uint32_t margin[MOST_LEVELS], by_sum[2 * MOST_LEVELS], by_difference[MOST_LEVELS];
    uint64_t occupied[MOST_LEVELS * MOST_LEVELS / 64]; // a bit for each count that is not zero
    uint32_t counts[];                                 // at high * levels + low
};

// Changes a histogram's count, and returns the change in its c log2 c.
static ALWAYS_INLINE double recount(const struct terms *terms, uint32_t *count, int change)
{
    double before = bits_of(terms, *count);
    *count += change;
    return bits_of(terms, *count) - before;
}

static ALWAYS_INLINE void update_bits(struct slider *slider, const struct terms *terms, struct totals *totals,
                                      int64_t low, int64_t high, uint64_t before, int change)
{
    if (terms->matrix_bits) {
        int doubled = low == high;
        totals->matrix_bits +=
            (2 - doubled) * (bits_of(terms, (before + change) << doubled) - bits_of(terms, before << doubled));
    }
    if (terms->margin_bits) {
        totals->margin_bits += recount(terms, &slider->margin[low], change);
        totals->margin_bits += recount(terms, &slider->margin[high], change);
    }
    if (terms->histogram_bits) {
        totals->sum_bits += recount(terms, &slider->by_sum[low + high], change);
        totals->difference_bits += recount(terms, &slider->by_difference[high - low], change);
    }
}

static ALWAYS_INLINE void count_column(struct slider *slider, struct totals *totals, const level_t *origin,
                                       const struct column *column, int change, enum upkeep upkeep)
{
    const struct terms *terms = slider->sweep->terms;
    const int64_t levels = terms->levels, down = slider->stride[1];
    const level_t *a = origin + column->first, *b = origin + column->second;
    for (int64_t at = 0, end = column->length * down; at < end; at += down) {
        int64_t low = smaller(a[at], b[at]) - 1, high = larger(a[at], b[at]) - 1;
        if (low < 0)
            continue;
        uint64_t cell = high * levels + low;
        int64_t before = slider->counts[cell];
        slider->counts[cell] += change;
        if (upkeep == OCCUPANCY) {
            slider->occupied[cell / 64] ^= (uint64_t)(before == (change < 0)) << cell % 64;
            continue;
        }
        totals->sum += (double)change * slider->powers[low + high];
        totals->difference += (double)change * slider->powers[high - low];
        totals->pairs_and_closeness += (double)change * slider->one_and_closeness[high - low];
        totals->squares += (2 * before * change + 1) * (2 << (low == high));
        if (upkeep == MOMENTS_AND_BITS)
            update_bits(slider, terms, totals, low, high, before, change);
    }
}

static ALWAYS_INLINE const level_t *window_origin(const struct slider *slider)
{
    const int64_t *at = slider->corner, *stride = slider->stride;
    return slider->sweep->voxels + at[0] + at[1] * stride[1] + at[2] * stride[2] + at[3] * stride[3];
}

// Where a direction's pairs begin in the window: a box, of which `column` is the first column.
static void pair_box(const struct slider *slider, int direction, int64_t extent[AXES], struct column *column)
{
    const struct direction *each = &slider->sweep->directions.each[direction];
    for (int axis = 0; axis < AXES; axis++)
        extent[axis] = slider->sweep->window[axis] - each->reach[axis];
    pair_ends(each, slider->stride, &column->first, &column->second);
    column->length = extent[1];
    column->to_high_face = extent[0] - 1;
}

// Counts the window's pairs that touch its low or high face across `axis`; with AXES for that, all of them.
static void count_any_face(struct slider *slider, int axis, bool high_face, int change, enum upkeep upkeep)
{
    const int64_t *stride = slider->stride;
    for (int direction = 0; direction < slider->sweep->directions.count; direction++) {
        int64_t extent[AXES];
        struct column column;
        pair_box(slider, direction, extent, &column);
        const level_t *origin = window_origin(slider);
        if (axis < AXES) {
            origin += high_face ? (extent[axis] - 1) * stride[axis] : 0;
            extent[axis] = 1;
            column.length = extent[1];
        }
        for (int64_t t = 0; t < extent[3]; t++)
            for (int64_t z = 0; z < extent[2]; z++)
                for (int64_t x = 0; x < extent[0]; x++)
                    count_column(slider, &slider->totals, origin + t * stride[3] + z * stride[2] + x, &column, change,
                                 upkeep);
    }
}

static void list_face(struct slider *slider)
{
    for (int direction = 0; direction < slider->sweep->directions.count; direction++) {
        int64_t extent[AXES];
        struct column first;
        pair_box(slider, direction, extent, &first);
        for (int64_t t = 0; t < extent[3]; t++)
            for (int64_t z = 0; z < extent[2]; z++) {
                struct column *column = &slider->face[slider->face_columns++];
                *column = first;
                column->first += t * slider->stride[3] + z * slider->stride[2];
                column->second += t * slider->stride[3] + z * slider->stride[2];
            }
    }
}

static ALWAYS_INLINE void count_x_face(struct slider *slider, bool high_face, int change, enum upkeep upkeep)
{
    const level_t *origin = window_origin(slider);
    struct totals totals = slider->totals;
    for (const struct column *column = slider->face, *end = column + slider->face_columns; column < end; column++)
        count_column(slider, &totals, origin + high_face * column->to_high_face, column, change, upkeep);
    slider->totals = totals;
}

static ALWAYS_INLINE void step(struct slider *slider, int axis, int heading, enum upkeep upkeep)
{
    if (axis == 0) {
        count_x_face(slider, heading < 0, -1, upkeep);
        slider->corner[0] += heading;
        count_x_face(slider, heading > 0, 1, upkeep);
    } else {
        count_any_face(slider, axis, heading < 0, -1, upkeep);
        slider->corner[axis] += heading;
        count_any_face(slider, axis, heading > 0, 1, upkeep);
    }
}

static void send_matrix(const struct slider *slider, int64_t window)
{
    const struct sweep *sweep = slider->sweep;
    int levels = sweep->terms->levels, high = 0;
    size_t count = 0;
    for (int word = 0; word * 64 < levels * levels; word++)
        for (uint64_t bits = slider->occupied[word]; bits; bits &= bits - 1) {
            int cell = word * 64 + __builtin_ctzll(bits);
            while (cell >= (high + 1) * levels)
                high++;
            sweep->cells[count++] = (struct cell){cell - high * levels, high, slider->counts[cell]};
        }
    sweep->receiver->matrix(sweep->receiver, window, sweep->cells, count);
}

static ALWAYS_INLINE void note_sums(const struct totals *totals, struct sums *sums, int k)
{
    sums->pairs[k] = totals->pairs_and_closeness[0];
    sums->closeness[k] = totals->pairs_and_closeness[1];
    sums->sum[k] = totals->sum[0];
    sums->sum_squared[k] = totals->sum[1];
    sums->difference[k] = totals->difference[0];
    sums->difference_squared[k] = totals->difference[1];
    sums->squares[k] = (double)totals->squares;
    sums->matrix_bits[k] = totals->matrix_bits;
    sums->margin_bits[k] = totals->margin_bits;
    sums->sum_bits[k] = totals->sum_bits;
    sums->difference_bits[k] = totals->difference_bits;
}

// Reports the window where the slider is. Sums are sent when it leaves a batch, in either heading.
static ALWAYS_INLINE void report(const struct slider *slider, int heading, struct sums *sums, enum upkeep upkeep)
{
    const struct sweep *sweep = slider->sweep;
    const int64_t *at = slider->corner, *windows = sweep->windows;
    int64_t window = ((at[3] * windows[2] + at[2]) * windows[1] + at[1]) * windows[0] + at[0];
    if (upkeep == OCCUPANCY) {
        send_matrix(slider, window);
        return;
    }
    int place = (int)(at[0] % BATCH), count = (int)smaller(BATCH, windows[0] - (at[0] - place));
    note_sums(&slider->totals, sums, place);
    if (place == (heading > 0 ? count - 1 : 0))
        sweep->receiver->sums(sweep->receiver, window - place, count, sums);
}

static ALWAYS_INLINE void snake(struct slider *slider, enum upkeep upkeep)
{
    const int64_t *windows = slider->sweep->windows;
    int heading[AXES] = {1, 1, 1, 1};
    struct sums sums;
    count_any_face(slider, AXES, false, 1, upkeep);
    for (;;) {
        report(slider, heading[0], &sums, upkeep);
        int axis = 0;
        while (axis < AXES && slider->corner[axis] == (heading[axis] > 0 ? windows[axis] - 1 : 0)) {
            heading[axis] = -heading[axis];
            axis++;
        }
        if (axis == AXES)
            return;
        step(slider, axis, heading[axis], upkeep);
    }
}

bool sweep_sparse(const struct sweep *sweep)
{
    const struct terms *terms = sweep->terms;
    struct slider *slider = calloc(1, sizeof *slider + sizeof *slider->counts * terms->levels * terms->levels);
    struct column *face = malloc(sizeof *face * sweep->directions.count * sweep->window[2] * sweep->window[3]);
    if (!slider || !face) {
        free(slider);
        free(face);
        return false;
    }
    slider->sweep = sweep;
    slider->face = face;
    strides_of(sweep->size, slider->stride);
    list_face(slider);
    for (int k = 0; k < 2 * terms->levels; k++)
        slider->powers[k] = (twin_t){k, k * k};
    for (int k = 0; k < terms->levels; k++)
        slider->one_and_closeness[k] = (twin_t){1, terms->closeness[k]};

    if (!sweep->receiver->sums || needs_cells(terms))
        snake(slider, OCCUPANCY);
    else if (terms->matrix_bits || terms->histogram_bits)
        snake(slider, MOMENTS_AND_BITS);
    else
        snake(slider, MOMENTS);
    free(slider);
    free(face);
    return true;
}

double sparse_sweep_cost(const struct sweep *sweep)
{
    const struct terms *terms = sweep->terms;
    double face = window_pairs(sweep->window, &sweep->directions) / (double)sweep->window[0];
    if (needs_cells(terms))
        return 2 * face * 8 + 15 * fmin(face * (double)sweep->window[0], (double)triangle_cells(terms->levels)) +
               12 * terms->levels;
    double each = 7 + 4 * terms->matrix_bits + 6 * terms->margin_bits + 6 * terms->histogram_bits;
    return 30 + 2 * face * each;
}
