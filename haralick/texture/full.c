// The full sweep. It works through tiles that are LANES windows wide, and uses each axis in its own way:
//
//   x     A pair lies in a run of neighbouring windows, so adding one vector of ones and zeros to its cell counts it
//         in all of them.
//   y     A running matrix takes in the pairs that enter the window. Those that leave are taken out again, or, where
//         that is cheaper, a snapshot from when they were all it held is subtracted.
//   z, t  The running matrix holds only the change from the window before: entering pairs count 1, leaving pairs -1.
//         Adding it to that window's matrix, kept for a line and for a plane of the tile, gives the real one.
//
// So a pair is handled a few times, however large the window. Counts wrap round on the way, and end up right.
#include "tiling.h"

#include <stdlib.h>

// Pairs whose lowest corners lie along x, at one z and t.
struct row {
    int64_t first, second;
};

struct rows {
    struct row *each;
    int count;
};

struct tile {
    const struct sweep *sweep;
    int64_t start[AXES], windows[AXES], size[AXES], stride[AXES];
    int reach[2][2]; // along x and y, of the pairs that stay on that axis and of those that move
    voxel_t *voxels; // rows end with masked voxels, so that any whole group of pairs can be read
    struct band band;
    int cells;
    struct running running;
    lanes_t *snapshots, *line, *plane, *spare; // each is NULL if it is not needed, but for the last
    lanes_t *runs[2][2];                       // [moves along x][is negative][x]: the windows that hold a pair
    struct rows rows[2][2][2];                 // [moves along y][moves along x][is negative]
    code_t *codes;
};

static void count_rows(const struct tile *tile, const struct rows *rows, int64_t y, int length, const lanes_t *runs)
{
    const struct running running = tile->running;
    const voxel_t *voxels = tile->voxels + y * tile->stride[1];
    code_t *codes = tile->codes;
    for (int x = 0; x < length; x += CODE_STEP)
        for (int done = 0, count; done < rows->count; done += count) {
            const struct row *row = rows->each + done;
            count = (int)smaller(rows->count - done, CODED_ROWS);
            for (int k = 0; k < count; k++)
                find_codes(&running, voxels + row[k].first + x, voxels + row[k].second + x, codes + k * CODE_STEP);
            for (int place = 0; place < CODE_STEP && x + place < length; place += GROUP)
                add_runs(&running, codes + code_position(place), count, runs + x + place);
        }
}

// Counts, or takes out, the line's pairs that begin at `y` and do or do not move along that axis.
static void count_pairs(const struct tile *tile, bool moves_y, int64_t y, bool take_out)
{
    for (int moves_x = 0; moves_x < 2; moves_x++)
        for (int negative = 0; negative < 2; negative++) {
            const struct rows *rows = &tile->rows[moves_y][moves_x][negative];
            if (rows->count)
                count_rows(tile, rows, y, row_length(tile->sweep, tile->reach[0][moves_x]),
                           tile->runs[moves_x][negative != take_out]);
        }
}

// The places along z or t where pairs begin that make window `at` differ from the one before: all of the first
// window, and after that the last place of this one and the first of the one before.
static int64_t change_count(int64_t at, int64_t places)
{
    return at ? 2 : places;
}

static int64_t change_place(int64_t at, int64_t places, int64_t nth)
{
    return !at ? nth : nth ? at - 1 : at + places - 1;
}

static void list_rows(struct tile *tile, int64_t z, int64_t t)
{
    const struct sweep *sweep = tile->sweep;
    for (int kind = 0; kind < 8; kind++)
        tile->rows[kind / 4][kind / 2 % 2][kind % 2].count = 0;
    for (const struct direction *d = sweep->directions.each; d < sweep->directions.each + sweep->directions.count;
         d++) {
        int64_t first, second, depth = sweep->window[2] - d->reach[2], duration = sweep->window[3] - d->reach[3];
        pair_ends(d, tile->stride, &first, &second);
        for (int64_t i = 0; i < change_count(t, duration); i++)
            for (int64_t j = 0; j < change_count(z, depth); j++) {
                int64_t corner =
                    change_place(t, duration, i) * tile->stride[3] + change_place(z, depth, j) * tile->stride[2];
                struct rows *rows = &tile->rows[d->reach[1] > 0][d->reach[0] > 0][(t && i) != (z && j)];
                rows->each[rows->count++] = (struct row){corner + first, corner + second};
            }
    }
}

static void take_snapshot(const struct tile *tile, int64_t y)
{
    const struct band band = tile->band;
    lanes_t *snapshot = tile->snapshots + y % tile->sweep->window[1] * tile->cells;
    gather_copies(&tile->running, band);
    for (int difference = 0; difference < band.diagonals; difference++) {
        const lanes_t *running = running_diagonal(&tile->running, difference);
#pragma GCC unroll 4
        for (int low = 0; low < band.levels - difference; low++)
            *snapshot++ = -running[low];
    }
}

// The matrices of the windows at (y, z, t), once the running matrix has reached y.
static const lanes_t *finish_matrix(const struct tile *tile, int64_t y, int64_t z, int64_t t, struct tally *tally)
{
    gather_copies(&tile->running, tile->band);
    const int cells = tile->cells;
    const lanes_t *snapshot = tile->snapshots && y ? tile->snapshots + y % tile->sweep->window[1] * cells : NULL;
    lanes_t *line = tile->line ? tile->line + (t % STEPS_AT_ONCE * tile->windows[1] + y) * cells : NULL;
    lanes_t *out = tile->plane ? tile->plane + (z * tile->windows[1] + y) * cells : tile->spare;
    if (line && z == 0)
        memset(line, 0, cells * sizeof *line);
    // The usual cases of four, three and two dimensions get loops without tests in them.
    if (snapshot && line && t)
        finish_cells(&tile->running, tile->band, (struct streams){snapshot, line, out, true}, tally);
    else if (!snapshot && line && t)
        finish_cells(&tile->running, tile->band, (struct streams){NULL, line, out, true}, tally);
    else if (!snapshot && line)
        finish_cells(&tile->running, tile->band, (struct streams){NULL, line, out, false}, tally);
    else if (!snapshot && !t)
        finish_cells(&tile->running, tile->band, (struct streams){NULL, NULL, out, false}, tally);
    else
        finish_cells(&tile->running, tile->band, (struct streams){snapshot, line, out, t > 0}, tally);
    return out;
}

static void report(const struct tile *tile, int64_t y, int64_t z, int64_t t)
{
    const struct sweep *sweep = tile->sweep;
    struct receiver *receiver = sweep->receiver;
    const int64_t *start = tile->start, *windows = sweep->windows;
    int64_t window = (((start[3] + t) * windows[2] + start[2] + z) * windows[1] + start[1] + y) * windows[0] + start[0];
    struct tally tally;
    const lanes_t *matrix = finish_matrix(tile, y, z, t, &tally);
    if (receiver->sums) {
        struct sums sums;
        sums_of_lanes(sweep, matrix, &tally, tile->band, (int)tile->windows[0], &sums);
        receiver->sums(receiver, window, (int)tile->windows[0], &sums);
        return;
    }
    for (int lane = 0; lane < tile->windows[0]; lane++)
        receiver->matrix(receiver, window + lane, sweep->cells, cells_of_lane(matrix, tile->band, lane, sweep->cells));
}

static void sweep_line(struct tile *tile, int64_t z, int64_t t)
{
    const int64_t height = tile->sweep->window[1], reach = tile->reach[1][1];
    list_rows(tile, z, t);
    clear_running(&tile->running, tile->band);
    for (int64_t front = 0; front < tile->size[1]; front++) {
        if (front >= reach)
            count_pairs(tile, true, front - reach, false);
        if (tile->snapshots && front > 0 && front < tile->windows[1])
            take_snapshot(tile, front); // with a reach of 1, of just the pairs that begin before `front`
        count_pairs(tile, false, front, false);
        int64_t y = front - (height - 1);
        if (y > 0 && !tile->snapshots) {
            count_pairs(tile, false, y - 1, true);
            count_pairs(tile, true, y - 1, true);
        }
        if (y >= 0)
            report(tile, y, z, t);
    }
}

// Copies the tile's voxels out of the chunk, with their levels counted from the band's first.
static void load_tile(struct tile *tile, const level_t *origin, const int64_t from[AXES])
{
    const int64_t width = tile->size[0];
    const level_t first = tile->band.first;
    tile->size[0] = LANES + tile->sweep->window[0] - 1 + GROUP;
    strides_of(tile->size, tile->stride);
    voxel_t *restrict row = tile->voxels;
    for (int64_t t = 0; t < tile->size[3]; t++)
        for (int64_t z = 0; z < tile->size[2]; z++)
            for (int64_t y = 0; y < tile->size[1]; y++, row += tile->stride[1]) {
                const level_t *levels = origin + t * from[3] + z * from[2] + y * from[1];
                for (int64_t x = 0; x < width; x++)
                    row[x] = levels[x] > first ? levels[x] - first : MASKED;
                memset(row + width, 0, (tile->stride[1] - width) * sizeof *row);
            }
}

// Whether many neighbours differ by so little that they fall in the running matrix's shared rows. A sample tells.
static bool is_smooth(const struct tile *tile)
{
    enum { SAMPLE_STEP = 7 };
    int64_t near = 0, seen = 0, width = tile->windows[0] + tile->sweep->window[0] - 1;
    for (int64_t row = 0; row < tile->size[1] * tile->size[2] * tile->size[3]; row += SAMPLE_STEP) {
        const voxel_t *voxels = tile->voxels + row * tile->stride[1];
        for (int64_t x = 1; x < width; x++, seen++)
            near += abs(voxels[x] - voxels[x - 1]) < SHARED_ROWS;
    }
    return 5 * near > 2 * seen;
}

// Gives the next `count` matrices of the scratch memory, or NULL if they are not needed.
static lanes_t *take(lanes_t **scratch, bool needed, int64_t count, int cells)
{
    lanes_t *taken = needed ? *scratch : NULL;
    *scratch += needed ? count * cells : 0;
    return taken;
}

static void sweep_tile(struct tile *tile, lanes_t *scratch, bool snapshots)
{
    const struct sweep *sweep = tile->sweep;
    const int64_t *windows = tile->windows;
    const level_t *origin = sweep->voxels;
    int64_t from[AXES];
    strides_of(sweep->size, from);
    for (int axis = 0; axis < AXES; axis++) {
        origin += tile->start[axis] * from[axis];
        tile->size[axis] = windows[axis] + sweep->window[axis] - 1;
    }
    tile->band = band_of(origin, tile->size, from, &sweep->directions);
    if (!tile->band.levels)
        return;
    load_tile(tile, origin, from);

    int cells = tile->cells = band_cells(tile->band);
    tile->running = running_at(take(&scratch, true, 1, running_slots(tile->band)), tile->band, is_smooth(tile));
    tile->spare = take(&scratch, true, 1, cells);
    tile->snapshots = take(&scratch, snapshots, tile->sweep->window[1], cells);
    tile->line = take(&scratch, windows[2] > 1, line_matrices(windows), cells);
    tile->plane = take(&scratch, windows[3] > 1, windows[1] * windows[2], cells);
    for (int64_t first = 0; first < windows[3]; first += STEPS_AT_ONCE)
        for (int64_t z = 0; z < windows[2]; z++)
            for (int64_t t = first; t < smaller(first + STEPS_AT_ONCE, windows[3]); t++)
                sweep_line(tile, z, t);
}

static void make_runs(struct tile *tile, lanes_t *runs)
{
    const struct sweep *sweep = tile->sweep;
    int length = row_length(sweep, 0);
    for (int moves = 0; moves < 2; moves++) {
        lanes_t *ones = tile->runs[moves][0] = runs + 2 * moves * length;
        lanes_t *negative = tile->runs[moves][1] = ones + length;
        for (int x = 0; x < length; x++) {
            for (int lane = 0; lane < LANES; lane++)
                ones[x][lane] = lane <= x && x + tile->reach[0][moves] < lane + sweep->window[0];
            negative[x] = -ones[x];
        }
    }
}

static void sweep_tiles(struct tile *tile, const struct tiling *tiling, lanes_t *scratch)
{
    const int64_t *all = tile->sweep->windows;
    int64_t *start = tile->start;
    for (int carry = 0; carry < AXES;) {
        for (int axis = 0; axis < AXES; axis++)
            tile->windows[axis] = smaller(tiling->windows[axis], all[axis] - start[axis]);
        sweep_tile(tile, scratch, tiling->snapshots);
        for (carry = 0; carry < AXES && (start[carry] += tiling->windows[carry]) >= all[carry]; carry++)
            start[carry] = 0;
    }
}

// The most rows of one kind that a line can have.
static int64_t most_rows(const struct sweep *sweep)
{
    return smaller(sweep->directions.count, 18) * larger(sweep->window[2], 2) * larger(sweep->window[3], 2);
}

static int64_t tile_voxels(const struct sweep *sweep, const struct tiling *tiling)
{
    int64_t voxels = LANES + sweep->window[0] - 1 + GROUP;
    for (int axis = 1; axis < AXES; axis++)
        voxels *= tiling->windows[axis] + sweep->window[axis] - 1;
    return voxels + CODE_STEP;
}

static bool run(const struct sweep *sweep, struct band band, void *scratch, size_t scratch_bytes)
{
    struct tiling tiling;
    choose_tiling(sweep, band, scratch_bytes, &tiling);
    struct tile tile = {.sweep = sweep, .reach = {{0, reach_along(sweep, 0)}, {0, reach_along(sweep, 1)}}};
    int length = row_length(sweep, 0);
    lanes_t *runs = aligned_alloc(sizeof *runs, 4 * sizeof *runs * length);
    struct row *rows = malloc(8 * most_rows(sweep) * sizeof *rows);
    tile.codes = aligned_alloc(64, sizeof *tile.codes * CODED_ROWS * CODE_STEP);
    tile.voxels = calloc(tile_voxels(sweep, &tiling), sizeof *tile.voxels);
    bool allocated = runs && rows && tile.codes && tile.voxels;
    if (allocated) {
        make_runs(&tile, runs);
        for (int kind = 0; kind < 8; kind++)
            tile.rows[kind / 4][kind / 2 % 2][kind % 2].each = rows + kind * most_rows(sweep);
        sweep_tiles(&tile, &tiling, scratch);
    }
    free(runs);
    free(rows);
    free(tile.codes);
    free(tile.voxels);
    return allocated;
}

const struct full_sweep FULL_SWEEP = {cost, run};
