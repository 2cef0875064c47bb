// A tile: whole rows of a torus, between two borders that are copies of the neighbouring tiles' outermost rows.
// Borders `depth` rows deep are good for that many generations.
#pragma once

#include "fold.h"
#include "kernel.h"
#include "spans.h"

enum side { TopBorder, BottomBorder };

struct tile_shape {
    int64_t width;
    int64_t first_row, rows; // in the world
    int64_t depth;           // at most the rows of any tile
};

// The cells at one time. Rows count from -depth to rows + depth - 1.
struct generation {
    uint64_t *cells;
    bool *occupied; // a row for which this is false is all zero, and costs neither time nor memory
};

struct tile {
    struct tile_shape shape;
    struct fold fold;
    int64_t stride;
    struct rule rule;
    struct circuit circuit;
    kernel_function *kernel;
    struct generation now, next; // only a tile from tile_open has `next`
    uint64_t *memory;
};

struct census {
    int64_t population;
    struct box box; // around the live cells
};

struct census census_union(struct census a, struct census b);

// The words that hold one generation. A double, because a shape that is asked for may be absurdly large.
double tile_words(struct tile_shape shape);

// A tile over tile_words of the caller's, aligned to 64 bytes. They are its whole state, and zeros are dead cells.
struct tile tile_over(uint64_t *words, struct tile_shape shape, struct rule rule);

// A tile with memory of its own for two generations. All cells start dead. Fails if there is not enough memory.
double tile_bytes(struct tile_shape shape);
bool tile_open(struct tile *tile, struct tile_shape shape, struct rule rule);
void tile_close(struct tile *tile); // closing a zeroed tile is fine

// Fills a tile that has just been opened. The spans must lie in its rows.
void tile_put_spans(struct tile *tile, struct span_view view);

// Plain rows (bits.h), numbered as in the world.
void tile_get_rows(const struct tile *tile, int64_t first, int64_t count, uint64_t *plain);

// Each cell lives with probability 1/2, by the seed, its place and the world's width alone.
void tile_sow(struct tile *tile, uint64_t seed);

// Like filling, this spoils the borders.
struct census tile_census(struct tile *tile);

// The tile's own outermost rows on one side go out, and become a neighbour's border on its other side.
size_t tile_border_words(const struct tile *tile);
const uint64_t *tile_edge(const struct tile *tile, enum side side);
void tile_set_border(struct tile *tile, enum side side, const uint64_t *edge);

// Up to `depth` generations, once both borders are set. Fails if there is no memory for a few rows.
bool tile_step_in_place(struct tile *tile, int64_t generations);

// The rest is for tiles from tile_open.
void tile_step(struct tile *tile, int64_t generations);

// One generation in parts. The centre's pieces need no borders, and leave the edges as they were.
void tile_step_center(struct tile *tile, int piece, int pieces);
void tile_step_edges(struct tile *tile);
