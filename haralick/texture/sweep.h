// The ways of counting the matrix of every window in a chunk. They give the same results.
//
//   - The full sweep (full.c) holds whole matrices for a row of windows in the lanes of vectors. Its cost grows with
//     the number of cells, and hardly with the window.
//   - The sparse sweep (sparse.c) slides one window along and touches only the cells that change. Its cost grows with
//     the window's face, and not with the number of levels.
//   - The single sweep (single.c) does the like for one direction and the plainer features, several times faster.
#pragma once

#include "mcc.h"

// Windows are numbered x fastest, and come in any order. Those without a pair may be left out.
struct receiver {
    // A sweep uses either, and `sums` may be NULL. It gets `count` windows in a row; `matrix` gets the cells that are
    // not zero.
    void (*sums)(struct receiver *receiver, int64_t window, int count, const struct sums *sums);
    void (*matrix)(struct receiver *receiver, int64_t window, const struct cell *cells, size_t count);
};

struct sweep {
    const level_t *voxels;
    int64_t size[AXES], window[AXES], windows[AXES];
    struct directions directions;
    const struct terms *terms;
    struct cell *cells; // room for one matrix
    struct mcc *mcc;    // if that is wanted
    struct receiver *receiver;
};

// The cells that can be other than zero: `levels` levels from `first`, which differ by less than `diagonals`.
struct band {
    int first, levels, diagonals;
};

static inline int band_cells(struct band band)
{
    return band.diagonals * (2 * band.levels + 1 - band.diagonals) / 2;
}

// The band of the pairs in a box of voxels. It has no levels if all are masked.
struct band band_of(const level_t *voxels, const int64_t size[AXES], const int64_t stride[AXES],
                    const struct directions *directions);

// This and the full sweep return false if memory ran out.
bool sweep_sparse(const struct sweep *sweep);

struct full_sweep {
    // A guess at the processor cycles for each window; infinite if this sweep cannot do it.
    double (*cost)(const struct sweep *sweep, struct band band, size_t scratch_bytes);
    // `band` holds every pair, and `scratch` is aligned to 64 bytes.
    bool (*run)(const struct sweep *sweep, struct band band, void *scratch, size_t scratch_bytes);
};

// full.c is compiled with counts of 16 and of 32 bits, each for any CPU and on x86-64 also for AVX2.
extern const struct full_sweep full_sweep_16, full_sweep_32, full_sweep_16_avx2, full_sweep_32_avx2;

double sparse_sweep_cost(const struct sweep *sweep);

// Infinite if it cannot do the job.
double single_sweep_cost(const struct sweep *sweep, size_t scratch_bytes);
void sweep_single(const struct sweep *sweep, void *scratch);
