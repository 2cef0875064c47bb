// The sweep for a matrix of one direction, which has far fewer pairs than cells.
//
// All sums but that of the squares add up a term for each pair. They are kept for each face of a window across x, and
// a step along x adds one face and takes one away. Only the squares need the matrix, which slides along beside them.
#include "sweep.h"
#include "vectorised.h"

#include <string.h>

enum {
    TILE_WINDOWS = 256, // so that a line's faces stay in the first cache
    MOST_PAIRS = 8000,  // keeps each sum within 31 bits
};

// The low half is a pair's cell, from 1, and the high half its weight: 2 on the diagonal, else 1. A pair with a masked
// voxel is 0.
typedef uint32_t pair_t;

// Two sums share each of the first three words, and the last has the closeness in units of its grid.
typedef uint64_t packed_t __attribute__((vector_size(32)));

struct line {
    const struct sweep *sweep;
    int64_t extent[AXES], stride[AXES], first, second; // of a window's pairs, and of the voxels
    int depth, face;                                   // pairs at one x and y, and at one x
    int width;                                         // of the tile, in pairs
    packed_t *terms, *faces;                           // for each cell, and for each x
    packed_t *layers;                                  // [y, round a ring][x]: what the faces add up
    uint32_t *counts;                                  // times their weights
    pair_t *pairs, *entering;                          // [x][y, round a ring][z and t], and [z and t][x]
};

static size_t lay_out(struct line *line, const struct sweep *sweep, char *memory)
{
    const struct direction *direction = sweep->directions.each;
    *line = (struct line){.sweep = sweep};
    for (int axis = 0; axis < AXES; axis++)
        line->extent[axis] = sweep->window[axis] - direction->reach[axis];
    strides_of(sweep->size, line->stride);
    pair_ends(direction, line->stride, &line->first, &line->second);
    line->depth = (int)(line->extent[2] * line->extent[3]);
    line->face = line->depth * (int)line->extent[1];
    size_t cells = triangle_cells(sweep->terms->levels) + 1;
    size_t width = smaller(sweep->windows[0], TILE_WINDOWS) + line->extent[0] - 1;
    if (memory) {
        line->terms = (packed_t *)memory;
        line->faces = line->terms + cells;
        line->layers = line->faces + width;
        line->counts = (uint32_t *)(line->layers + width * line->extent[1]);
        line->pairs = (pair_t *)(line->counts + cells);
        line->entering = line->pairs + width * line->face;
    }
    return (cells + width * (1 + line->extent[1])) * sizeof(packed_t) + cells * sizeof(uint32_t) +
           width * (line->face + line->depth) * sizeof(pair_t);
}

static void make_terms(const struct line *line)
{
    const struct terms *terms = line->sweep->terms;
    packed_t *term = line->terms;
    *term++ = (packed_t){0};
    for (uint64_t high = 0; high < (uint64_t)terms->levels; high++)
        for (uint64_t low = 0; low <= high; low++) {
            uint64_t s = low + high, d = high - low, weight = d ? 1 : 2;
            *term++ = (packed_t){1 | 2 * weight << 32, s | s * s << 32, d | d * d << 32,
                                 (uint64_t)(terms->closeness[d] * terms->closeness_grid)};
        }
    memset(line->counts, 0, (term - line->terms) * sizeof *line->counts);
}

static ALWAYS_INLINE void find_pairs(const level_t *restrict a, const level_t *restrict b, int count,
                                     pair_t *restrict pairs)
{
    for (int x = 0; x < count; x++) {
        uint16_t low = a[x] < b[x] ? a[x] : b[x], high = a[x] < b[x] ? b[x] : a[x], counts = low == MASKED ? 0 : 0xffff;
        uint16_t cell = ((uint16_t)(high * (high - 1)) >> 1) + low, weight = 1 + (low == high);
        pairs[x] = (uint16_t)(cell & counts) | (pair_t)(uint16_t)(weight & counts) << 16;
    }
}

// The pairs that begin at `y` take the place of those that have left the windows.
static ALWAYS_INLINE void take_in(const struct line *line, const level_t *origin, int64_t y)
{
    const int width = line->width, depth = line->depth;
    pair_t *entering = line->entering, *ring = line->pairs + y % line->extent[1] * depth;
    for (int64_t t = 0; t < line->extent[3]; t++)
        for (int64_t z = 0; z < line->extent[2]; z++, entering += width) {
            const level_t *row = origin + y * line->stride[1] + z * line->stride[2] + t * line->stride[3];
            find_pairs(row + line->first, row + line->second, width, entering);
        }
    const packed_t *terms = line->terms;
    packed_t *faces = line->faces;
    const int face = line->face;
    entering = line->entering;
    packed_t *left = line->layers + y % line->extent[1] * width;
    for (int x = 0; x < width; x++, ring += face) {
        packed_t layer = {0};
        for (int k = 0; k < depth; k++)
            layer += terms[(uint16_t)(ring[k] = entering[k * width + x])];
        faces[x] += layer - left[x];
        left[x] = layer;
    }
}

// Both return what is gained or lost in the sum of weight * c (c - 1) / 2 over the cells.
static ALWAYS_INLINE uint32_t count_in(uint32_t *to, const uint32_t *from, pair_t pair)
{
    uint32_t before = from[(uint16_t)pair];
    to[(uint16_t)pair] = before + (pair >> 16);
    return before;
}

static ALWAYS_INLINE uint32_t count_out(uint32_t *to, const uint32_t *from, pair_t pair)
{
    return to[(uint16_t)pair] = from[(uint16_t)pair] - (pair >> 16);
}

typedef double reals_t __attribute__((vector_size(sizeof(packed_t))));
enum { WORDS = sizeof(packed_t) / sizeof(uint64_t) };

// Whole numbers below 2^52 are the fraction of a double that begins there.
static ALWAYS_INLINE void store_reals(double *to, const packed_t *whole, double unit)
{
    reals_t reals = ((reals_t)(*whole | (packed_t)((reals_t){0} + 0x1p52)) - 0x1p52) * unit;
    memcpy(to, &reals, sizeof reals);
}

static ALWAYS_INLINE void store_halves(double *low, double *high, const packed_t *words)
{
    store_reals(low, (packed_t[]){*words & UINT32_MAX}, 1);
    store_reals(high, (packed_t[]){*words >> 32}, 1);
}

static ALWAYS_INLINE void send(const struct sweep *sweep, int64_t window, int count, const packed_t *packed)
{
    struct sums sums;
    const double unit = 1 / sweep->terms->closeness_grid;
    for (int k = 0; k < count; k += WORDS) {
        packed_t words[WORDS];
        for (int nth = 0; nth < WORDS; nth++)
            words[nth] = (packed_t){packed[k][nth], packed[k + 1][nth], packed[k + 2][nth], packed[k + 3][nth]};
        store_halves(sums.pairs + k, sums.squares + k, &words[0]);
        store_halves(sums.sum + k, sums.sum_squared + k, &words[1]);
        store_halves(sums.difference + k, sums.difference_squared + k, &words[2]);
        store_reals(sums.closeness + k, &words[3], unit);
    }
    sweep->receiver->sums(sweep->receiver, window, count, &sums);
}

static ALWAYS_INLINE void slide(const struct line *line, int64_t first_window)
{
    const int span = (int)line->extent[0] - 1, windows = line->width - span;
    const int face = line->sweep->terms->squares ? line->face : 0;
    packed_t total = {0}, packed[BATCH] = {{0}};
    uint32_t *counts = line->counts, *same = disguised(counts), entered = 0, left = 0;
    const pair_t *pair = line->pairs, *end = pair;
    const int ahead = (span + 1) * face;
    for (int k = 0; k < ahead; k++)
        entered += count_in(counts, same, pair[k]);
    for (int x = 0; x < span; x++)
        total += line->faces[x];
    for (int x = 0; x < windows; x++) {
#pragma GCC unroll 2
        for (; pair < end; pair++) {
            left += count_out(counts, same, *pair);
            entered += count_in(counts, same, pair[ahead]);
        }
        end += face;
        total += line->faces[x + span];
        packed[x % BATCH] = total + (packed_t){(uint64_t)(4 * (entered - left)) << 32}; // completes the squares
        total -= line->faces[x];
        if (x % BATCH == BATCH - 1 || x == windows - 1)
            send(line->sweep, first_window + x - x % BATCH, x % BATCH + 1, packed);
    }
    for (int k = 0; k < ahead; k++)
        counts[(uint16_t)pair[k]] = 0;
}

VECTORISED static void sweep_plane(struct line *line, int64_t x, int64_t z, int64_t t)
{
    const int64_t *windows = line->sweep->windows, height = line->extent[1];
    const level_t *origin = line->sweep->voxels + x + z * line->stride[2] + t * line->stride[3];
    line->width = (int)(smaller(TILE_WINDOWS, windows[0] - x) + line->extent[0] - 1);
    memset(line->faces, 0, line->width * sizeof *line->faces);
    memset(line->layers, 0, height * line->width * sizeof *line->layers);
    for (int64_t front = 0; front < windows[1] + height - 1; front++) {
        take_in(line, origin, front);
        if (front >= height - 1)
            slide(line, ((t * windows[2] + z) * windows[1] + front - (height - 1)) * windows[0] + x);
    }
}

void sweep_single(const struct sweep *sweep, void *scratch)
{
    struct line line;
    lay_out(&line, sweep, scratch);
    make_terms(&line);
    for (int64_t t = 0; t < sweep->windows[3]; t++)
        for (int64_t z = 0; z < sweep->windows[2]; z++)
            for (int64_t x = 0; x < sweep->windows[0]; x += TILE_WINDOWS)
                sweep_plane(&line, x, z, t);
}

double single_sweep_cost(const struct sweep *sweep, size_t scratch_bytes)
{
    const struct terms *terms = sweep->terms;
    struct line line;
    if (sweep->directions.count > 1 || !sweep->receiver->sums || terms->matrix_bits || terms->histogram_bits ||
        needs_cells(terms) || window_pairs(sweep->window, &sweep->directions) > MOST_PAIRS ||
        lay_out(&line, sweep, NULL) > scratch_bytes)
        return INFINITY;
    double setting_up = 4 * (double)triangle_cells(terms->levels) / (double)volume_of(sweep->windows);
    return 20 + 4 * line.depth + 4 * line.face * terms->squares + setting_up;
}
