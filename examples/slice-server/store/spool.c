#include "spool.h"

#include "file_io.h"
#include "temporary.h"

#include <limits.h>
#include <stdio.h>

bool spool_open(struct spool *spool, struct problem *problem)
{
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s/spool.partial-", spool->folder);
    const char *path = temporary_file(prefix, &spool->descriptor, problem);
    temporary_remove(path);
    return path;
}

static bool transfer_box(bool writing, const struct spool *spool, const struct voxel_box *box, char *voxels,
                         struct problem *problem)
{
    int rows = box->size[0] == spool->size[0] ? box->size[1] : 1; // at once
    size_t bytes = (size_t)rows * box->size[0] * spool->voxel_bytes;
    for (int z = box->start[2]; z < box->start[2] + box->size[2]; z++)
        for (int y = box->start[1]; y < box->start[1] + box->size[1]; y += rows, voxels += bytes) {
            int64_t first = ((int64_t)(z % spool->size[2]) * spool->size[1] + y) * spool->size[0] + box->start[0];
            int64_t offset = first * spool->voxel_bytes;
            if (!(writing ? write_all_at(spool->descriptor, spool->folder, voxels, bytes, offset, problem)
                          : read_at(spool->descriptor, spool->folder, voxels, bytes, offset, problem)))
                return false;
        }
    return true;
}

bool spool_write(const struct spool *spool, const struct voxel_box *box, const void *voxels, struct problem *problem)
{
    return transfer_box(true, spool, box, (char *)voxels, problem);
}

bool spool_read(const struct spool *spool, const struct voxel_box *box, void *voxels, struct problem *problem)
{
    return transfer_box(false, spool, box, voxels, problem);
}
