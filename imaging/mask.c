// Presents a mask on its image's grid, a slab of the image's planes at a time.
#include "lattice.h"
#include "volume_internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Each slab of a permuted mask takes a pass over its file, so slabs are large; yet two fit in any useful --memory.
enum { SLAB_BYTES = 8 << 20, SCAN_VOXELS = 4096 };

struct aligned_mask {
    struct block_source blocks; // the image's planes
    struct volume *mask;
    struct placement placement;
    const struct volume_info *info;
    int64_t slab_planes;
    int64_t slab;           // which one `voxels` holds, counted through all times; or -1
    struct volume_box part; // of the mask, in that slab
    uint8_t *voxels;
};

// The part of the mask that lies in a box of the image.
static struct volume_box part_within(const struct volume_info *mask, const struct placement *placement,
                                     const struct volume_box *box)
{
    struct volume_box part = *box;
    for (int axis = 0; axis < 3; axis++) {
        int along = placement->along[axis];
        int64_t from = (box->start[along] - placement->first[axis]) * placement->step[axis];
        int64_t to = from + (box->size[along] - 1) * placement->step[axis];
        part.start[axis] = MIN(MAX(MIN(from, to), 0), mask->size[axis]);
        part.size[axis] = MAX(MIN(MAX(from, to) + 1, mask->size[axis]) - part.start[axis], 0);
    }
    return part;
}

static bool hold_slab(struct aligned_mask *aligned, int64_t z, int64_t time, struct problem *problem)
{
    const int64_t *size = aligned->info->size;
    int64_t first = z - z % aligned->slab_planes, slab = time * size[2] + first;
    if (slab == aligned->slab)
        return true;
    struct volume_box box = {{0, 0, first, time}, {size[0], size[1], aligned->slab_planes, 1}};
    aligned->part = part_within(&aligned->mask->info, &aligned->placement, &box);
    bool read = aligned->info->type == aligned->mask->info.type && aligned->mask->info.intercept == 0
                    ? volume_read(aligned->mask, &aligned->part, aligned->voxels, problem)
                    : volume_read_values(aligned->mask, &aligned->part, (double *)aligned->voxels, problem);
    aligned->slab = read ? slab : -1;
    return read;
}

static bool load_plane(struct block_source *blocks, int64_t index, struct problem *problem)
{
    struct aligned_mask *aligned = (struct aligned_mask *)blocks;
    const struct placement *placement = &aligned->placement;
    const struct volume_box *part = &aligned->part;
    int64_t z = index % aligned->info->size[2], bytes = (int64_t)voxel_bytes(aligned->info->type);
    if (!hold_slab(aligned, z, index / aligned->info->size[2], problem))
        return false;

    // Along the image's axes: where the part begins, its size, and the bytes from one voxel to the next.
    int64_t low[3] = {0}, count[3] = {0}, stride[3] = {0}, corner = 0, step = bytes;
    for (int axis = 0; axis < 3; step *= part->size[axis++]) {
        int along = placement->along[axis];
        int64_t last = placement->step[axis] < 0 ? part->size[axis] - 1 : 0;
        low[along] = placement->first[axis] + placement->step[axis] * (part->start[axis] + last);
        count[along] = part->size[axis];
        stride[along] = placement->step[axis] * step;
        corner += last * step;
    }
    memset(blocks->bytes, 0, blocks->block_bytes);
    for (int64_t y = 0; z >= low[2] && z < low[2] + count[2] && count[0] > 0 && y < count[1]; y++) {
        const uint8_t *from = aligned->voxels + corner + (z - low[2]) * stride[2] + y * stride[1];
        uint8_t *to = blocks->bytes + ((low[1] + y) * aligned->info->size[0] + low[0]) * bytes;
        if (stride[0] == bytes)
            memcpy(to, from, count[0] * bytes);
        else
            for (int64_t x = 0; x < count[0]; x++)
                memcpy(to + x * bytes, from + x * stride[0], bytes);
    }
    return true;
}

static void release(struct block_source *blocks)
{
    struct aligned_mask *aligned = (struct aligned_mask *)blocks;
    volume_close(aligned->mask);
    free(aligned->voxels);
}

static bool is_within(const struct volume_box *box, int axis, int64_t index)
{
    return index >= box->start[axis] && index < box->start[axis] + box->size[axis];
}

// A mask may reach past the image only with voxels of 0: others would be lost, and most likely it is another scan's.
static bool check_overhang(struct volume *mask, const struct volume_info *image, const struct placement *placement,
                           struct problem *problem)
{
    const int64_t *size = mask->info.size;
    struct volume_box whole = {{0}, {image->size[0], image->size[1], image->size[2], size[3]}};
    struct volume_box inside = part_within(&mask->info, placement, &whole);
    if (memcmp(inside.size, size, sizeof inside.size) == 0)
        return true;
    double values[SCAN_VOXELS];
    int64_t lost = 0;
    for (int64_t row = 0; row < size[1] * size[2] * size[3]; row++)
        for (int64_t x = 0; x < size[0]; x += SCAN_VOXELS) {
            struct volume_box run = {{x, row % size[1], row / size[1] % size[2], row / size[1] / size[2]},
                                     {MIN(SCAN_VOXELS, size[0] - x), 1, 1, 1}};
            if (!volume_read_values(mask, &run, values, problem))
                return false;
            bool row_inside = is_within(&inside, 1, run.start[1]) && is_within(&inside, 2, run.start[2]);
            for (int64_t i = 0; i < run.size[0]; i++)
                lost += (values[i] > 0 || values[i] < 0) && !(row_inside && is_within(&inside, 0, x + i));
        }
    if (lost == 0)
        return true;
    name_difference(image, &mask->info, problem);
    return problem_set(problem, "%s, and %" PRId64 " of its labelled voxels lie outside the image", problem->text,
                       lost);
}

static bool is_in_place(const struct volume_info *image, const struct volume_info *mask,
                        const struct placement *placement)
{
    for (int axis = 0; axis < 3; axis++)
        if (placement->along[axis] != axis || placement->step[axis] < 0 || placement->first[axis] != 0 ||
            mask->size[axis] != image->size[axis])
            return false;
    return true;
}

// Moves all that `volume` is into a volume of its own, and makes `volume` the view of that on the image's grid.
static bool align(struct volume *volume, const struct volume_info *image, const struct placement *placement,
                  struct problem *problem)
{
    struct volume *mask = malloc(sizeof *mask);
    if (!mask)
        return problem_set(problem, "out of memory");
    *mask = *volume;
    pthread_mutex_init(&mask->turn, NULL);
    struct aligned_mask *aligned = block_source_new(volume, sizeof *aligned, problem);
    if (!aligned) {
        free(mask);
        return false;
    }
    aligned->blocks.load = load_plane;
    aligned->blocks.release = release;
    aligned->mask = mask;
    aligned->placement = *placement;
    aligned->info = &volume->info;
    aligned->slab = -1;

    struct volume_info *info = &volume->info;
    volume->encoding = (struct encoding){0};
    volume->temporary = NULL;
    if (!volume_set_size(info, (int64_t[]){image->size[0], image->size[1], image->size[2], mask->info.size[3]},
                         problem))
        return false;
    info->geometry = image->geometry;
    if (mask->info.intercept == 0)
        info->slope = mask->info.slope;
    else
        info->type = VOXEL_FLOAT64; // no stored voxel need mean 0
    aligned->blocks.block_bytes = info->size[0] * info->size[1] * voxel_bytes(info->type);
    aligned->slab_planes = MIN(MAX(SLAB_BYTES / (int64_t)aligned->blocks.block_bytes, 1), info->size[2]);
    if (!(aligned->voxels = malloc(aligned->slab_planes * aligned->blocks.block_bytes)))
        return problem_set(problem, "out of memory");
    bool in_order = aligned->slab_planes == info->size[2] || (placement->along[2] == 2 && placement->step[2] > 0);
    return in_order || volume_unpack(mask, NULL, problem);
}

struct volume *volume_open_mask(const char *path, const struct volume_options *options, const struct volume_info *image,
                                struct problem *problem)
{
    struct volume *mask =
        volume_open_as(path, &(struct volume_options){.stack = options && options->stack}, true, problem);
    if (!mask)
        return NULL;
    struct placement placement;
    if (place_on_lattice(image, &mask->info, &placement, problem) && check_overhang(mask, image, &placement, problem) &&
        (is_in_place(image, &mask->info, &placement) || align(mask, image, &placement, problem)))
        return mask;
    problem_set(problem, "%s: %s", path, problem->text);
    volume_close(mask);
    return NULL;
}
