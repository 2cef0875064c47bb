// How a job is cut up so that it runs well and fits in memory.
//
// The grid of windows is cut into blocks (the paper's RFR-to-IIC chunks), and each block into chunks (its
// IIC-to-TEXTURE chunks). The voxels of either reach past its windows by the overlap. For a window that is the whole
// image, the grid is the voxels themselves, and the overlap is the distance.
#pragma once

#include "study/selection.h"
#include "texture/texture.h"

enum { PROGRAM_BYTES = 18 << 20 }; // the program, its libraries and the runtime

enum format { FORMAT_NIFTI, FORMAT_JPEG, FORMAT_UNSTITCHED };

// What the user chose.
struct settings {
    struct analysis analysis;
    int split, round_robin;
    enum matrix_form form;
    enum format format;
    int64_t memory;
    int64_t read_chunk[AXES], chunk[AXES]; // in voxels; zeros leave the choice to the plan
    double spacing[3];                     // to resample to; 0 leaves an axis alone
    struct selection selection;
    struct binning binning; // its range is empty until the user or a survey gives it
};

// Plain data.
struct plan {
    struct settings settings;
    int64_t size[AXES], grid[AXES], overlap[AXES];
    struct volume_box region, active; // the voxels that may count, and the part of the grid that needs them
    int64_t block[AXES], chunk[AXES]; // in windows

    // What follows depends on the threads and the memory.
    int readers, workers;
    int blocks_in_flight, chunks_in_flight; // the latter for each block
    int64_t scratch_bytes;
    bool shrunk; // the user's sizes did not fit in memory
};

// `workers` is the number of threads that count matrices.
bool make_plan(const struct settings *settings, const int64_t size[AXES], const struct volume_box *region, int readers,
               int workers, struct plan *plan, struct problem *problem);

// Plans again with these blocks and chunks, if they fit.
bool adopt_sizes(struct plan *plan, const int64_t block[AXES], const int64_t chunk[AXES]);

// Without what may differ between two runs that share the work of one job.
struct plan lasting_plan(const struct plan *plan);

// Completes the binning, now that the range of the values is known.
bool choose_bins(struct settings *settings, struct range found, struct problem *problem);

int64_t block_count(const struct plan *plan);
struct volume_box nth_block(const struct plan *plan, int64_t nth);

// A map's size, and where a box of the grid lies in it.
const int64_t *map_size(const struct plan *plan);
struct volume_box place_in_map(const struct plan *plan, const struct volume_box *windows);

// The voxels that a box of the grid needs.
struct volume_box voxels_under(const struct plan *plan, const struct volume_box *windows);

// The same work cut into blocks with no overlap, for a pass over the voxels alone.
struct plan survey_plan(const struct plan *plan);
