// Voxels on their way into a store, in a file with no name, so that an import needs little memory whatever the size
// of its sections.
#pragma once

#include "problem.h"

#include <stddef.h>
#include <stdint.h>

// In memory, a box's voxels follow each other without gaps, x fastest.
struct voxel_box {
    int start[3], size[3];
};

static inline size_t box_voxels(const struct voxel_box *box)
{
    return (size_t)box->size[0] * box->size[1] * box->size[2];
}

struct spool {
    const char *folder;
    int descriptor;
    int size[3]; // section z takes the place of section z - size[2]
    int voxel_bytes;
};

// Sets the descriptor.
bool spool_open(struct spool *spool, struct problem *problem);
bool spool_write(const struct spool *spool, const struct voxel_box *box, const void *voxels, struct problem *problem);
bool spool_read(const struct spool *spool, const struct voxel_box *box, void *voxels, struct problem *problem);
