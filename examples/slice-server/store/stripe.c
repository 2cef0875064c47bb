// Finds and verifies the records of a stripe. They stand in the order of their extents' numbers, with no gaps.
#include "stripe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool stripe_path(const struct layout *layout, int disk, const char *folder, char path[PATH_MAX],
                 struct problem *problem)
{
    if (snprintf(path, PATH_MAX, "%s/%016" PRIx64 "-%d.extents", folder, layout->id, disk) >= PATH_MAX)
        return problem_set(problem, "%.200s...: the path is too long", folder);
    return true;
}

static int records_in_row(const struct layout *layout, int disk, int level, int y, int z)
{
    int length = layout_extents_along(layout, level, 0), whole_groups = length / layout->disks;
    int first_of_rest = layout_disk_of(layout, (struct extent){.at = {whole_groups * layout->disks, y, z}});
    return whole_groups + ((disk - first_of_rest + layout->disks) % layout->disks < length % layout->disks);
}

bool stripe_init(struct stripe *stripe, const struct layout *layout, int disk, const char *path,
                 struct problem *problem)
{
    *stripe = (struct stripe){.layout = *layout};
    snprintf(stripe->path, sizeof stripe->path, "%s", path);
    int64_t rows = 0;
    for (int level = 0; level < layout->levels; level++) {
        stripe->first_rows[level] = rows;
        rows += (int64_t)layout_extents_along(layout, level, 1) * layout_extents_along(layout, level, 2);
    }
    int64_t *start = stripe->row_starts = malloc(MAX(rows, 1) * sizeof *start);
    if (!start)
        return problem_set(problem, "%s: out of memory", path);
    for (int level = 0; level < layout->levels; level++)
        for (int z = 0; z < layout_extents_along(layout, level, 2); z++)
            for (int y = 0; y < layout_extents_along(layout, level, 1); y++) {
                *start++ = stripe->records_per_volume;
                stripe->records_per_volume += records_in_row(layout, disk, level, y, z);
            }
    return true;
}

void stripe_release(struct stripe *stripe)
{
    free(stripe->row_starts);
    stripe->row_starts = NULL;
}

int64_t stripe_offset(const struct stripe *stripe, struct extent extent)
{
    const struct layout *layout = &stripe->layout;
    int64_t row = stripe->first_rows[extent.level] +
                  (int64_t)extent.at[2] * layout_extents_along(layout, extent.level, 1) + extent.at[1];
    int64_t record = extent.time * stripe->records_per_volume + stripe->row_starts[row] + extent.at[0] / layout->disks;
    return record * (int64_t)record_bytes(layout);
}

static bool refuse(const struct stripe *stripe, struct extent extent, const char *state, const char *cause,
                   struct problem *problem)
{
    const int *at = extent.at;
    int voxel[3];
    for (int axis = 0; axis < 3; axis++)
        voxel[axis] = at[axis] * extent_pitch[axis] << stripe->layout.halvings[extent.level][axis];
    char which[64] = "";
    if (extent.level || extent.time)
        snprintf(which, sizeof which, " of level %d at time %d", extent.level, extent.time);
    return problem_set(problem, EXTENT_PROBLEM "%d,%d,%d%s (from voxel %d,%d,%d) is %s: %s, byte %" PRId64 ": %s",
                       at[0], at[1], at[2], which, voxel[0], voxel[1], voxel[2], state, stripe->path,
                       stripe_offset(stripe, extent), cause);
}

int stripe_open(const struct stripe *stripe)
{
    int descriptor = open(stripe->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) // reading ahead would fetch extents that the plane does not cut
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    return descriptor;
}

bool stripe_find(const struct stripe *stripe, int *descriptor, struct extent extent, struct problem *problem)
{
    if (*descriptor < 0)
        *descriptor = stripe_open(stripe);
    struct stat status;
    if (*descriptor < 0 || fstat(*descriptor, &status) != 0)
        return refuse(stripe, extent, "missing", strerror(errno), problem);
    if (status.st_size < stripe_offset(stripe, extent) + (int64_t)record_bytes(&stripe->layout))
        return refuse(stripe, extent, "missing", "the file is cut short", problem);
    return true;
}

bool stripe_verify(const struct stripe *stripe, struct extent extent, const void *record, struct problem *problem)
{
    size_t bytes = layout_extent_bytes(&stripe->layout);
    uint32_t stored;
    memcpy(&stored, (const char *)record + bytes, sizeof stored);
    if (stored != record_checksum(&stripe->layout, extent, record))
        return refuse(stripe, extent, "damaged", "the checksum does not match", problem);
    return true;
}

uint32_t record_checksum(const struct layout *layout, struct extent extent, const void *voxels)
{
    uint64_t identity[2] = {layout->id, layout_extent_number(layout, extent)};
    return crc32_gzip_refl(crc32_gzip_refl(0, (const void *)identity, sizeof identity), voxels,
                           layout_extent_bytes(layout));
}
