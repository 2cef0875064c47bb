// The computing of an import. A beam is some extents in a row along x. From the voxels under it come its records, and
// its share of the next level.
#pragma once

#include "layout.h"
#include "spool.h"

struct beam {
    struct layout layout;
    struct extent first;
    int count;
};

static inline struct extent beam_extent(const struct beam *beam, int nth)
{
    struct extent extent = beam->first;
    extent.at[0] += nth;
    return extent;
}

// The voxels under the beam, and those that it gives to the next level: none, if this is the last.
struct voxel_box beam_box(const struct beam *beam);
struct voxel_box beam_halved_box(const struct beam *beam);

// Both take the voxels of beam_box.
void beam_make_record(const struct beam *beam, int nth, const uint8_t *voxels, uint8_t *record);
void beam_halve(const struct beam *beam, const uint8_t *voxels, uint8_t *halved);

// So that a beam, with all that is made of it, fits in a CPU's cache and many fit in little memory.
enum { MOST_BEAM_BYTES = 1280 << 10 };
