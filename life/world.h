// The world that a run needs: its size, where the pattern lies in it, and how it is cut into tiles.
#pragma once

#include "pattern.h"
#include "tile.h"

// It has no padding, whose bytes could make two runs' checkpoints differ.
struct world {
    struct rule rule;
    int tiles;
    int64_t depth; // of the borders
    struct size size;
    struct size torus; // as `size`, but 0 along an axis that stands for the open plane
    int64_t left, top; // of its first cell, in Golly's coordinates
};

// Chooses a world in which nothing wraps round an open axis within so many generations, and moves the pattern's cells
// into it. The world is one tile so far.
bool world_around(struct pattern *pattern, int64_t generations, struct world *world, struct problem *problem);

// As many tiles as there are servers, or rows if those are fewer. Borders are one row deep unless `deep_borders`.
struct world world_cut(struct world world, int servers, bool deep_borders);

struct tile_shape world_tile(const struct world *world, int index);
int world_tile_of_row(const struct world *world, int64_t row);

// At two bits a cell.
double world_bytes(const struct world *world);

// Whether the tiles fit into so many bytes.
bool world_fits(const struct world *world, double bytes, struct problem *problem);

// The part that a file shows: all of a torus, and along an open axis only as far as cells live.
struct box world_extent(const struct world *world, struct box live);
