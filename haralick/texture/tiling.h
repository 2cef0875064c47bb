// How the full sweep cuts a chunk into tiles, and what it will then cost.
#pragma once

#include "running.h"

// A line of the plane serves this many time steps while it is in the cache.
enum { STEPS_AT_ONCE = 4 };

static int64_t round_up(int64_t amount, int64_t step)
{
    return divide_up(amount, step) * step;
}

// How many places along x a tile has for a pair.
static int row_length(const struct sweep *sweep, int reach)
{
    return (int)round_up(LANES - 1 + sweep->window[0] - reach, GROUP);
}

static int reach_along(const struct sweep *sweep, int axis)
{
    int reach = 0;
    for (int d = 0; d < sweep->directions.count; d++)
        reach = (int)larger(reach, sweep->directions.each[d].reach[axis]);
    return reach;
}

// Along an axis where the window is one voxel, neighbouring windows share nothing.
static int64_t longest_tile(const struct sweep *sweep, int axis)
{
    return sweep->window[axis] == 1 && axis > 1 ? 1 : sweep->windows[axis];
}

// The pairs that are counted for each window as the running matrix takes them in.
static double pairs_per_step(const struct sweep *sweep, const int64_t windows[AXES])
{
    double pairs = sweep->directions.count * (double)row_length(sweep, 0) / (double)windows[0];
    for (int axis = 2; axis < AXES; axis++)
        pairs *= (double)(2 * (windows[axis] - 1) + sweep->window[axis]) / (double)windows[axis];
    return pairs;
}

static bool snapshots_pay(const struct sweep *sweep, const int64_t windows[AXES], int cells)
{
    return reach_along(sweep, 1) <= 1 && windows[1] > 1 && pairs_per_step(sweep, windows) * windows[0] > 2.0 * cells;
}

static int64_t line_matrices(const int64_t windows[AXES])
{
    return windows[1] * smaller(STEPS_AT_ONCE, windows[3]);
}

struct tiling {
    int64_t windows[AXES];
    bool snapshots;
};

static int64_t scratch_needed(const struct sweep *sweep, const struct tiling *tiling, struct band band)
{
    const int64_t *windows = tiling->windows;
    int64_t matrices = 1 + (tiling->snapshots ? sweep->window[1] : 0) + (windows[2] > 1 ? line_matrices(windows) : 0) +
                       (windows[3] > 1 ? windows[1] * windows[2] : 0);
    return (matrices * band_cells(band) + running_slots(band)) * (int64_t)sizeof(lanes_t);
}

// The longest tiles, of even lengths, whose matrices fit in the scratch memory.
static bool choose_tiling(const struct sweep *sweep, struct band band, size_t scratch_bytes, struct tiling *tiling)
{
    int64_t *windows = tiling->windows;
    windows[0] = smaller(LANES, sweep->windows[0]);
    for (int axis = 1; axis < AXES; axis++)
        windows[axis] = longest_tile(sweep, axis);
    for (;;) {
        tiling->snapshots = snapshots_pay(sweep, windows, band_cells(band));
        if (scratch_needed(sweep, tiling, band) <= (int64_t)scratch_bytes)
            return true;
        // A short tile costs twice as much along y as along z.
        int axis = windows[3] > 1 && 2 * windows[2] > windows[1] && windows[2] > 1 ? 2 : 1;
        if (windows[axis] == 1)
            return false;
        windows[axis] = divide_up(sweep->windows[axis], divide_up(sweep->windows[axis], windows[axis] - 1));
    }
}

static double cost(const struct sweep *sweep, struct band band, size_t scratch_bytes)
{
    struct tiling tiling;
    int cells = band_cells(band);
    if (window_pairs(sweep->window, &sweep->directions) > MOST_PAIRS || band.levels > MOST_BAND_LEVELS ||
        !choose_tiling(sweep, band, scratch_bytes, &tiling))
        return INFINITY;
    const int64_t *windows = tiling.windows;
    double entering = (double)(windows[1] + sweep->window[1] - 1) / (double)windows[1];
    double counting = 2 * pairs_per_step(sweep, windows) * (entering + !tiling.snapshots);
    double passes = 3 + 2 * tiling.snapshots + 2 * (windows[2] > 1) + 3 * (windows[3] > 1);
    passes +=
        10 * sweep->terms->matrix_bits + 2 * sweep->terms->margin_bits + sweep->terms->largest + 32 * sweep->terms->mcc;
    return counting + (passes * cells + 40 * band.levels + 400) / (double)windows[0];
}
