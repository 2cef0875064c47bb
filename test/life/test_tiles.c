// The kernels and tiles of cap-life, without CAP, against a stepper that counts each cell's neighbours one by one.
#include "check.h"
#include "hosts.h"
#include "world.h"

#include <stdlib.h>
#include <string.h>

kernel_function kernel_wide;

enum { MOST_TILES = 4 };

struct grid {
    int64_t width, height;
    uint8_t *cells;
};

static uint64_t seed = 1;

static int64_t below(int64_t limit)
{
    return (int64_t)(next_random(&seed) % limit);
}

static struct rule random_rule(void)
{
    return (struct rule){below(512), below(512)};
}

static bool next_state(struct rule rule, bool alive, int neighbours)
{
    return (alive ? rule.survival : rule.birth) >> neighbours & 1;
}

static struct grid new_grid(int64_t width, int64_t height)
{
    return (struct grid){width, height, calloc(width, height)};
}

static void step_slowly(struct grid *grid, struct rule rule)
{
    int64_t width = grid->width, height = grid->height;
    struct grid next = new_grid(width, height);
    for (int64_t y = 0; y < height; y++) {
        const uint8_t *above = grid->cells + (y + height - 1) % height * width, *row = grid->cells + y * width;
        const uint8_t *under = grid->cells + (y + 1) % height * width;
        for (int64_t x = 0; x < width; x++) {
            int64_t left = (x ? x : width) - 1, right = x + 1 < width ? x + 1 : 0;
            int neighbours =
                above[left] + above[x] + above[right] + row[left] + row[right] + under[left] + under[x] + under[right];
            next.cells[y * width + x] = next_state(rule, row[x], neighbours);
        }
    }
    free(grid->cells);
    *grid = next;
}

// Loads the grid's cells as runs in shifted coordinates, so that placing them makes spans wrap.
static void open_tiles(struct tile *tiles, const struct world *world, const struct grid *grid)
{
    int64_t shift_x = below(grid->width), shift_y = below(grid->height);
    struct spans spans = {0};
    for (int64_t y = 0; y < grid->height; y++) {
        const uint8_t *row = grid->cells + (y + shift_y) % grid->height * grid->width;
        for (int64_t x = 0, run = 0; x <= grid->width; x++) {
            bool alive = x < grid->width && row[(x + shift_x) % grid->width];
            if (run && !alive)
                CHECK(spans_add(&spans, x - run, y, run));
            run = alive ? run + 1 : 0;
        }
    }
    spans_place(&spans, shift_x, shift_y, grid->width, grid->height);
    for (int i = 0; i < world->tiles; i++) {
        struct tile_shape shape = world_tile(world, i);
        CHECK(tile_open(&tiles[i], shape, world->rule));
        struct span_range range = spans_in_rows(spans.spans, spans.count, shape.first_row, shape.rows);
        if (range.count)
            tile_put_spans(&tiles[i],
                           (struct span_view){spans.spans + range.first, range.count,
                                              spans.words ? spans.words + range.first_word : NULL, range.first_word});
    }
    spans_free(&spans);
}

static void step_tiles(struct tile *tiles, int count, int64_t generations, bool in_two_parts)
{
    for (int i = 0; i < count && in_two_parts; i++)
        for (int piece = 0; piece < 3; piece++)
            tile_step_center(&tiles[i], piece, 3);
    for (int i = 0; i < count; i++) {
        tile_set_border(&tiles[i], TopBorder, tile_edge(&tiles[(i + count - 1) % count], BottomBorder));
        tile_set_border(&tiles[i], BottomBorder, tile_edge(&tiles[(i + 1) % count], TopBorder));
    }
    for (int i = 0; i < count; i++) {
        if (in_two_parts)
            tile_step_edges(&tiles[i]);
        else if (below(2))
            tile_step(&tiles[i], generations);
        else
            CHECK(tile_step_in_place(&tiles[i], generations));
    }
}

static void check_tile(struct tile *tile, const struct grid *grid)
{
    struct census expected = {0}, counted = tile_census(tile);
    uint64_t *row = malloc(words_for(grid->width) * sizeof *row);
    int64_t wrong = 0;
    for (int64_t y = tile->shape.first_row; y < tile->shape.first_row + tile->shape.rows; y++) {
        tile_get_rows(tile, y, 1, row);
        for (int64_t x = 0; x < 64 * words_for(grid->width); x++) {
            bool alive = x < grid->width && grid->cells[y * grid->width + x];
            wrong += cell_at(row, x) != alive;
            if (alive)
                expected =
                    (struct census){expected.population + 1, box_union(expected.box, (struct box){x, y, x + 1, y + 1})};
        }
    }
    free(row);
    CHECK(wrong == 0);
    CHECK(counted.population == expected.population);
    CHECK(expected.population ? !memcmp(&counted.box, &expected.box, sizeof counted.box) : box_is_empty(counted.box));
}

// Frees the grid.
static void check_run(struct grid grid, struct rule rule, int64_t generations)
{
    struct world world = {.rule = rule, .size = {grid.width, grid.height}};
    world = world_cut(world, 1 + (int)below(MOST_TILES), false);
    world.depth += below(grid.height / world.tiles);
    struct tile tiles[MOST_TILES];
    open_tiles(tiles, &world, &grid);
    while (generations > 0) {
        bool in_two_parts = below(4) == 0;
        int64_t count = in_two_parts ? 1 : least(1 + below(world.depth), generations);
        step_tiles(tiles, world.tiles, count, in_two_parts);
        for (generations -= count; count > 0; count--)
            step_slowly(&grid, rule);
    }
    for (int i = 0; i < world.tiles; i++) {
        check_tile(&tiles[i], &grid);
        tile_close(&tiles[i]);
    }
    free(grid.cells);
}

static struct grid soup(int64_t width, int64_t height)
{
    struct grid grid = new_grid(width, height);
    for (int64_t i = 0; i < width * height; i++)
        grid.cells[i] = below(2);
    return grid;
}

// The 512 neighbourhoods lie side by side in the bits of one word's column. Row 1 or 2 is their middle.
static void check_neighbourhoods(kernel_function *kernel, struct rule rule, int middle)
{
    enum { WORDS = WIDEST_VECTOR_WORDS, STRIDE = WORDS + 2 };
    struct circuit circuit = circuit_of(rule);
    for (int word = 0; word < WORDS; word++) {
        uint64_t from[4][STRIDE] = {{0}}, to[2][STRIDE], expected = 0;
        for (int bit = 0; bit < 64; bit++) {
            unsigned cells = 64 * word + bit, alive = cells >> 4 & 1;
            for (int i = 0; i < 9; i++)
                from[middle - 1 + i / 3][word + i % 3] |= (uint64_t)(cells >> i & 1) << bit;
            expected |= (uint64_t)next_state(rule, alive, __builtin_popcount(cells) - alive) << bit;
        }
        kernel(&circuit, &(struct band){&from[1][1], &to[0][0], STRIDE, WORDS, 2});
        CHECK(to[middle - 1][word] == expected);
    }
}

static void every_kernel_knows_every_neighbourhood(void)
{
    for (int round = 0; round < 60; round++) {
        struct rule rule = round < 2 ? CONWAY_RULE : random_rule();
        for (const struct kernel *kernel = usable_kernels(); kernel->name; kernel++)
            check_neighbourhoods(kernel->step, rule, 1 + round % 2);
        check_neighbourhoods(kernel_wide, rule, 1 + round % 2);
    }
}

static void tiny_worlds(void)
{
    for (int width = 1; width <= 18; width++)
        for (int height = 1; height <= 5; height++)
            check_run(soup(width, height), below(2) ? CONWAY_RULE : random_rule(), 1 + below(4));
}

static void widths_round_the_folds(void)
{
    static const int widths[] = {63, 64, 65, 504, 505, 511, 512, 513, 1023, 1024, 3584, 4095, 4096, 4097, 8705};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        check_run(soup(widths[i], 1 + below(9)), CONWAY_RULE, 6);
        check_run(soup(widths[i], 1 + below(9)), random_rule(), 3);
    }
}

static void deep_borders_over_many_bands(void)
{
    for (int round = 0; round < 24; round++)
        check_run(soup(1 + below(40), 17 + below(140)), round % 2 ? CONWAY_RULE : random_rule(), 1 + below(70));
}

// Empty rows are skipped, so cells must be able to enter them, and leave nothing behind when they die.
static void sparse_worlds(void)
{
    for (int round = 0; round < 40; round++) {
        struct grid grid = new_grid(4 + below(30), 60 + below(120));
        for (int64_t patch = 1 + below(3); patch > 0; patch--)
            for (int64_t x = below(grid.width), y = below(grid.height), i = 0; i < 12; i++)
                grid.cells[(y + i / 4) % grid.height * grid.width + (x + i % 4) % grid.width] = below(2);
        check_run(grid, round % 2 ? CONWAY_RULE : random_rule(), below(60));
    }
}

static void long_runs_and_long_gaps(void)
{
    for (int round = 0; round < 10; round++) {
        struct grid grid = new_grid(300 + below(4000), 6);
        for (int64_t y = 0; y < grid.height; y++)
            for (int64_t x = below(grid.width), length = below(y % 2 ? grid.width + 1 : 400); length > 0; length--)
                grid.cells[y * grid.width + (x + length) % grid.width] = 1;
        check_run(grid, CONWAY_RULE, round % 2);
    }
}

static void tiles_cover_the_world_once(void)
{
    for (int round = 0; round < 500; round++) {
        struct world world = {.size = {1 + below(100000), 1 + below(round % 2 ? 40 : LONGEST_SIDE)}};
        world = world_cut(world, 1 + (int)below(50), true);
        int64_t next_row = 0;
        for (int i = 0; i < world.tiles; i++) {
            struct tile_shape shape = world_tile(&world, i);
            CHECK(shape.first_row == next_row && shape.depth >= 1 && shape.depth <= shape.rows);
            next_row += shape.rows;
            CHECK(world_tile_of_row(&world, shape.first_row) == i && world_tile_of_row(&world, next_row - 1) == i);
        }
        CHECK(next_row == world.size.height);
    }
}

static void servers_share_their_hosts_memory(void)
{
    const struct host hosts[] = {{"a", 8}, {"b", 6}, {"a", 8}, {"c", 1}};
    CHECK(room_on(hosts, 1) == 8);
    CHECK(room_on(hosts, 2) == 12);
    CHECK(room_on(hosts, 3) == 12);
    CHECK(room_on(hosts, 4) == 4);
}

int main(void)
{
    RUN(every_kernel_knows_every_neighbourhood);
    RUN(tiny_worlds);
    RUN(widths_round_the_folds);
    RUN(deep_borders_over_many_bands);
    RUN(sparse_worlds);
    RUN(long_runs_and_long_gaps);
    RUN(tiles_cover_the_world_once);
    RUN(servers_share_their_hosts_memory);
    return checks_done();
}
