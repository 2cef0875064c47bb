// A tile's storage, and the order in which its rows are computed.
#include "tile_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LINE_WORDS = 8,
    BAND_ROWS = 16, // computed together: they and their results should fit the first-level cache
};

// A spare cache line holds the words beside the rows. Strides that crowd into a few cache sets are avoided.
static int64_t stride_for(int64_t width)
{
    int64_t stride = fold_for(width).words + LINE_WORDS;
    return stride % 64 ? stride : stride + LINE_WORDS;
}

static int64_t stored_rows(struct tile_shape shape)
{
    return shape.rows + 2 * shape.depth;
}

// The rows, then a flag for each, in whole cache lines.
static double words_for_rows(int64_t rows, int64_t stride)
{
    return LINE_WORDS + (double)rows * (double)stride + ceil((double)rows / 64) * LINE_WORDS;
}

static struct generation generation_in(uint64_t *words, int64_t rows, int64_t stride)
{
    return (struct generation){words + LINE_WORDS, (bool *)(words + LINE_WORDS + rows * stride)};
}

// The same rows, numbered from row y.
static struct generation from_row(const struct tile *tile, struct generation generation, int64_t y)
{
    return (struct generation){row_of(tile, generation, y), generation.occupied + y};
}

double tile_words(struct tile_shape shape)
{
    return words_for_rows(stored_rows(shape), stride_for(shape.width));
}

double tile_bytes(struct tile_shape shape)
{
    return 2 * tile_words(shape) * sizeof(uint64_t);
}

struct tile tile_over(uint64_t *words, struct tile_shape shape, struct rule rule)
{
    struct tile tile = {
        .shape = shape,
        .fold = fold_for(shape.width),
        .stride = stride_for(shape.width),
        .rule = rule,
        .circuit = circuit_of(rule),
        .kernel = usable_kernels()->step,
        .memory = words,
    };
    tile.now = from_row(&tile, generation_in(words, stored_rows(shape), tile.stride), shape.depth);
    return tile;
}

bool tile_open(struct tile *tile, struct tile_shape shape, struct rule rule)
{
    if (tile_bytes(shape) > (double)(SIZE_MAX >> 12 | INT32_MAX))
        return false;
    uint64_t *words = mmap(NULL, (size_t)tile_bytes(shape), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED)
        return false;
    *tile = tile_over(words, shape, rule);
    tile->next = tile_over(words + (size_t)tile_words(shape), shape, rule).now;
    return true;
}

void tile_close(struct tile *tile)
{
    if (tile->memory)
        munmap(tile->memory, (size_t)tile_bytes(tile->shape));
    tile->memory = NULL;
}

static bool is_zero(const uint64_t *words, int64_t count)
{
    for (int64_t first = 0; first < count; first += LINE_WORDS) {
        uint64_t any = 0;
        for (int i = 0; i < LINE_WORDS; i++)
            any |= words[first + i];
        if (any)
            return false;
    }
    return true;
}

// An edge is one block of memory, from the word before its first row to the word after its last.
size_t tile_border_words(const struct tile *tile)
{
    return (tile->shape.depth - 1) * tile->stride + tile->fold.words + 2;
}

const uint64_t *tile_edge(const struct tile *tile, enum side side)
{
    return row_of(tile, tile->now, side == TopBorder ? 0 : tile->shape.rows - tile->shape.depth) - 1;
}

void tile_set_border(struct tile *tile, enum side side, const uint64_t *edge)
{
    int64_t first = side == TopBorder ? -tile->shape.depth : tile->shape.rows;
    memcpy(row_of(tile, tile->now, first) - 1, edge, tile_border_words(tile) * sizeof *edge);
    for (int64_t y = first; y < first + tile->shape.depth; y++)
        tile->now.occupied[y] = !is_zero(row_of(tile, tile->now, y), tile->fold.words);
}

static void step_band(const struct tile *tile, struct generation from, struct generation to, int64_t first, int64_t end)
{
    if (first >= end)
        return;
    if (!rule_fills_empty_space(tile->rule) && !memchr(from.occupied + first - 1, true, end - first + 2)) {
        for (int64_t y = first; y < end; y++)
            clear_row(tile, to, y);
        return;
    }
    struct band band = {row_of(tile, from, first), row_of(tile, to, first), tile->stride, tile->fold.words,
                        end - first};
    tile->kernel(&tile->circuit, &band);
    fold_join_ends(&tile->fold, band.to, band.stride, band.rows);
    // A band's emptiness matters to its neighbours only at its ends, and a busy row shows itself at once.
    memset(to.occupied + first, true, band.rows);
    while (first < end && is_zero(row_of(tile, to, first), band.words))
        to.occupied[first++] = false;
    while (end - 1 > first && is_zero(row_of(tile, to, end - 1), band.words))
        to.occupied[--end] = false;
}

static void swap(struct generation *a, struct generation *b)
{
    struct generation old_a = *a;
    *a = *b;
    *b = old_a;
}

// Takes the band at y through all the generations while it is in the cache. Each generation lies one row higher than
// the one before, so that the rows it needs are ready, and those that it overwrites are needed no more.
// The first generation has the rows from `top` to before `bottom`.
static void step_band_through(const struct tile *tile, struct generation from, struct generation to, int64_t y,
                              int64_t top, int64_t bottom, int64_t generations)
{
    for (int64_t done = 0; done < generations; done++) {
        step_band(tile, from, to, greatest(y - done, top + done), least(y + BAND_ROWS, bottom) - done);
        swap(&from, &to);
    }
}

void tile_step(struct tile *tile, int64_t generations)
{
    int64_t top = 1 - generations, bottom = tile->shape.rows + generations - 1;
    for (int64_t y = top; y < bottom; y += BAND_ROWS)
        step_band_through(tile, tile->now, tile->next, y, top, bottom, generations);
    if (generations % 2)
        swap(&tile->now, &tile->next);
}

static void copy_rows(const struct tile *tile, struct generation from, struct generation to, int64_t first, int64_t end)
{
    for (int64_t y = first; y < end; y++) {
        if (from.occupied[y])
            memcpy(row_of(tile, to, y) - 1, row_of(tile, from, y) - 1, (tile->fold.words + 2) * sizeof(uint64_t));
        else
            clear_row(tile, to, y);
        to.occupied[y] = from.occupied[y];
    }
}

// Every other generation is needed only just above the band, so it lives in a window that follows the band down.
bool tile_step_in_place(struct tile *tile, int64_t generations)
{
    int64_t top = 1 - generations, bottom = tile->shape.rows + generations - 1;
    int64_t room = least(bottom - top, 4 * generations + BAND_ROWS);
    uint64_t *memory = calloc((size_t)words_for_rows(room, tile->stride) + LINE_WORDS, sizeof *memory);
    if (!memory)
        return false;
    uint64_t *aligned = memory + -(uintptr_t)memory / sizeof *memory % LINE_WORDS;
    struct generation window = generation_in(aligned, room, tile->stride);

    for (int64_t y = top, first = top; y < bottom; y += BAND_ROWS) {
        int64_t end = least(y + BAND_ROWS, bottom);
        if (end > first + room) {
            copy_rows(tile, from_row(tile, window, y - generations - first), window, 0, generations);
            first = y - generations;
        }
        struct generation now = from_row(tile, tile->now, first);
        step_band_through(tile, now, window, y - first, top - first, bottom - first, generations);
        // The last row stays in the window for now, since the next band reads the generation before it.
        if (generations % 2)
            copy_rows(tile, window, now, greatest(y - generations, 0) - first,
                      end - generations + (end == bottom) - first);
    }
    free(memory);
    return true;
}

void tile_step_center(struct tile *tile, int piece, int pieces)
{
    int64_t rows = greatest(tile->shape.rows - 2, 0), end = 1 + rows * (piece + 1) / pieces;
    for (int64_t y = 1 + rows * piece / pieces; y < end; y += BAND_ROWS)
        step_band(tile, tile->now, tile->next, y, least(y + BAND_ROWS, end));
}

void tile_step_edges(struct tile *tile)
{
    int64_t rows = tile->shape.rows;
    step_band(tile, tile->now, tile->next, 0, 1);
    step_band(tile, tile->now, tile->next, greatest(rows - 1, 1), rows);
    swap(&tile->now, &tile->next);
}
