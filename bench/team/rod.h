// The rod that every contender warms. `PROGRAM MODE STEPS CELLS` gives each thread or rank a segment of CELLS cells.
// In the mode `exchange` neighbours swap their end cells before each step; `allreduce` also adds up all first cells.
#pragma once

#include "../runtime/job.h"

// A segment's cells are 1 to `count`. Those on either side of them are its neighbours', or the rod's fixed ends.
static inline void fill(double *cells, size_t count, size_t segment)
{
    for (size_t k = 0; k < count + 2; k++)
        cells[k] = (double)(1 + (segment * count + k) * 7919 % 101);
}

// Compiled once, in relax.c, so that all run the same instructions.
void relax(const double *restrict cells, double *restrict next, size_t count);

static inline uint64_t bits_of(double cell)
{
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return bits;
}

static inline uint64_t checksum(const double *cells, size_t count)
{
    uint64_t sum = 0;
    for (size_t k = 1; k <= count; k++)
        sum += bits_of(cells[k]);
    return sum;
}
