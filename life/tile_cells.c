// Puts cells into a tile, takes them out and counts them.
#include "tile_rows.h"

#include <sys/mman.h>
#include <unistd.h>

// Huge pages are faster to fill and to sweep, but would make a sparse tile's empty rows take memory.
static void expect_dense_cells(const struct tile *tile)
{
    size_t bytes = (size_t)tile_words(tile->shape) * sizeof(uint64_t) * (tile->next.cells ? 2 : 1);
    size_t before_page = -(uintptr_t)tile->memory % (size_t)getpagesize();
    if (bytes > before_page)
        madvise((char *)tile->memory + before_page, bytes - before_page, MADV_HUGEPAGE);
}

// A row of zeros from the top border, which holds nothing of value between steps.
static uint64_t *borrow_row(struct tile *tile)
{
    clear_row(tile, tile->now, -1);
    tile->now.occupied[-1] = true;
    return row_of(tile, tile->now, -1);
}

static void put_few_cells(struct tile *tile, const struct span_view *view, uint64_t *row)
{
    for (const struct span *span = view->spans; span < view->spans + view->count; span++)
        for (int64_t word = 0; word < words_for(span->length); word++)
            for (uint64_t cells = span_cells(view, span, word); cells; cells &= cells - 1) {
                int64_t x = span->x + 64 * word + __builtin_ctzll(cells);
                fold_set_cell(&tile->fold, row, x < tile->shape.width ? x : x - tile->shape.width);
            }
    fold_join_ends(&tile->fold, row, 0, 1);
}

static void put_many_cells(struct tile *tile, const struct span_view *view, uint64_t *row)
{
    int64_t width = tile->shape.width;
    uint64_t *plain = borrow_row(tile);
    for (const struct span *span = view->spans; span < view->spans + view->count; span++)
        for (int64_t word = 0; word < words_for(span->length); word++) {
            uint64_t cells = span_cells(view, span, word);
            int64_t x = span->x + 64 * word;
            x -= x < width ? 0 : width;
            add_cells(plain, x, cells & low_bits(width - x));
            if (width - x < 64)
                add_cells(plain, 0, cells >> (width - x));
        }
    fold_row(&tile->fold, plain, row);
}

void tile_put_spans(struct tile *tile, struct span_view view)
{
    double all_covered = 0;
    for (size_t i = 0; i < view.count; i++)
        all_covered += (double)view.spans[i].length;
    if (all_covered > (double)tile->shape.width * (double)tile->shape.rows / 8)
        expect_dense_cells(tile);

    for (size_t first = 0, end; first < view.count; first = end) {
        int64_t covered = 0, y = view.spans[first].y - tile->shape.first_row;
        for (end = first; end < view.count && view.spans[end].y == view.spans[first].y; end++)
            covered += view.spans[end].length;
        struct span_view one_row = {view.spans + first, end - first, view.words, view.first_word};
        // Folding takes the same time however few cells a row has.
        (covered < tile->shape.width / 8 ? put_few_cells : put_many_cells)(tile, &one_row, row_of(tile, tile->now, y));
        tile->now.occupied[y] = true;
    }
}

void tile_get_rows(const struct tile *tile, int64_t first, int64_t count, uint64_t *plain)
{
    int64_t words = words_for(tile->shape.width);
    for (int64_t y = first - tile->shape.first_row; count--; y++, plain += words)
        if (tile->now.occupied[y])
            unfold_row(&tile->fold, row_of(tile, tile->now, y), plain);
        else
            memset(plain, 0, words * sizeof *plain);
}

// Number `index`, counted from 0, that SplitMix64 draws from a seed.
static uint64_t random_word(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void tile_sow(struct tile *tile, uint64_t seed)
{
    expect_dense_cells(tile);
    int64_t width = tile->shape.width, words = words_for(width), first = tile->shape.first_row;
    uint64_t *plain = borrow_row(tile);
    for (int64_t y = first; y < first + tile->shape.rows; y++) {
        for (int64_t i = 0; i < words; i++)
            plain[i] = random_word(seed, y * words + i) & low_bits(width - 64 * i);
        fold_row(&tile->fold, plain, row_of(tile, tile->now, y - first));
        tile->now.occupied[y - first] = true;
    }
}

// Counts a row's live cells, and adds them to `shadow`.
static int64_t count_row(const struct fold *fold, const uint64_t *row, uint64_t *shadow)
{
    int64_t population = 0;
    for (int64_t i = 0; i < fold->words; i++)
        if (row[i]) {
            population += __builtin_popcountll(row[i] & fold_cell_bits(fold, i));
            shadow[i] |= row[i];
        }
    return population;
}

// The columns in which `shadow` has a live cell, as a box one row high.
static struct box columns_of(const struct fold *fold, const uint64_t *shadow)
{
    struct box box = {0};
    for (int64_t i = 0; i < fold->words; i++) {
        uint64_t cells = shadow[i] & fold_cell_bits(fold, i);
        if (cells)
            box = box_union(box, (struct box){__builtin_ctzll(cells) * fold->words + i, 0,
                                              (63 - __builtin_clzll(cells)) * fold->words + i + 1, 1});
    }
    return box;
}

struct census tile_census(struct tile *tile)
{
    uint64_t *shadow = borrow_row(tile);
    int64_t population = 0, top = 0, bottom = 0;
    for (int64_t y = 0; y < tile->shape.rows; y++) {
        int64_t count = tile->now.occupied[y] ? count_row(&tile->fold, row_of(tile, tile->now, y), shadow) : 0;
        if (count) {
            top = population ? top : y;
            bottom = y + 1;
            population += count;
        }
    }
    struct box columns = columns_of(&tile->fold, shadow);
    int64_t first = tile->shape.first_row;
    return (struct census){population, {columns.left, first + top, columns.right, first + bottom}};
}

struct census census_union(struct census a, struct census b)
{
    return (struct census){a.population + b.population, box_union(a.box, b.box)};
}
