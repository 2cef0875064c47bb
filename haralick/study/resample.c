// Interpolates each row of the new grid from the four old rows around it, so that any box can be made by itself.
#include "resample.h"

#include "file_io.h"

#include <stdlib.h>

// Headers keep spacings as float32, whose rounding must not add a voxel or blur an axis that stays.
#define SPACING_TOLERANCE 1e-6
// What rounding may take from a share of exactly one half.
#define SHARE_TOLERANCE 1e-9
// Sixteen times a whole body at a tenth of a millimetre.
#define MOST_NEW_VOXELS 0x1p42

bool plan_resampling(const double millimetres[3], struct volume_info *info, struct resampling *resampling,
                     struct problem *problem)
{
    struct volume_geometry *geometry = &info->geometry;
    double voxels = (double)info->size[3];
    *resampling = (struct resampling){0};
    for (int axis = 0; axis < 3; axis++) {
        double step = millimetres[axis] / (geometry->spacing[axis] * geometry_millimetres(geometry));
        if (millimetres[axis] == 0 || info->size[axis] == 1 || fabs(step - 1) < SPACING_TOLERANCE)
            step = 1;
        double old = (double)info->size[axis], count = step == 1 ? old : ceil(old / step * (1 - SPACING_TOLERANCE));
        if (!(count >= 1 && count <= INT32_MAX && (voxels *= count) <= MOST_NEW_VOXELS))
            return problem_set(problem, "--resample: the new grid would have %g voxels along %c", count,
                               axis_names[axis]);
        resampling->wanted |= step != 1;
        resampling->from[axis] = info->size[axis];
        resampling->step[axis] = step;
        resampling->origin[axis] = (old - 1 - step * (count - 1)) / 2;
        info->size[axis] = (int64_t)count;
    }
    const double *origin = resampling->origin;
    geometry_move_origin(geometry, (double[]){origin[0], origin[1], origin[2], 0});
    for (int axis = 0; axis < 3; axis++) {
        geometry->spacing[axis] *= resampling->step[axis];
        for (int row = 0; row < 3; row++)
            geometry->to_world[row][axis] *= resampling->step[axis];
    }
    return true;
}

bool has_whole_values(struct volume *image, int *whole, struct problem *problem)
{
    const struct volume_info *info = volume_info(image);
    *whole = true;
    if (info->type < VOXEL_FLOAT32 && info->slope == floor(info->slope) && info->intercept == floor(info->intercept))
        return true;
    double values[4096];
    struct volume_box all = box_of_size(info->size);
    int64_t step[AXES];
    contiguous_step(all.size, sizeof values / sizeof *values, step);
    for (int64_t k = 0; *whole && k < box_count(all.size, step); k++) {
        struct volume_box part = nth_box(&all, step, k);
        if (!volume_read_values(image, &part, values, problem))
            return false;
        for (int64_t i = 0; i < volume_of(part.size); i++)
            *whole &= !(values[i] > floor(values[i]));
    }
    return true;
}

struct volume_box resampled_box(const struct resampling *resampling, const int64_t size[AXES],
                                const struct volume_box *old)
{
    struct volume_box box = *old;
    for (int axis = 0; axis < 3 && resampling->wanted; axis++) {
        double from = ((double)old->start[axis] - 1 - resampling->origin[axis]) / resampling->step[axis];
        double to = from + ((double)old->size[axis] + 1) / resampling->step[axis];
        box.start[axis] = smaller(larger((int64_t)floor(from), 0), size[axis] - 1);
        box.size[axis] = larger(smaller((int64_t)ceil(to) + 1, size[axis]) - box.start[axis], 1);
    }
    return box;
}

// Beyond the outermost voxels, their values go on.
static double place_of(const struct resampling *resampling, int axis, int64_t index)
{
    double place = resampling->origin[axis] + resampling->step[axis] * (double)index;
    return fmin(fmax(place, 0), (double)resampling->from[axis] - 1);
}

struct volume_box source_box(const struct resampling *resampling, const struct volume_box *box)
{
    struct volume_box old = *box;
    for (int axis = 0; axis < 3 && resampling->wanted; axis++) {
        old.start[axis] = (int64_t)place_of(resampling, axis, box->start[axis]);
        double last = place_of(resampling, axis, box->start[axis] + box->size[axis] - 1);
        old.size[axis] = (int64_t)ceil(last) + 1 - old.start[axis];
    }
    return old;
}

// A neighbour with no share is not looked at, as it may be NaN or absent.
static double between(const double *first, int64_t stride, double share)
{
    return share == 0 ? *first : *first + (first[stride] - *first) * share;
}

static void interpolate_row(const struct resampling *resampling, const struct volume_box *row,
                            const struct volume_box *old, double *around, double *values)
{
    double down = place_of(resampling, 1, row->start[1]) - (double)old->start[1];
    double deep = place_of(resampling, 2, row->start[2]) - (double)old->start[2];
    int64_t width = old->size[0], area = width * old->size[1];
    for (int64_t k = 0; k < area; k++)
        around[k] = between(around + k, area, deep);
    for (int64_t k = 0; k < width; k++)
        around[k] = between(around + k, width, down);
    for (int64_t x = 0; x < row->size[0]; x++) {
        double place = place_of(resampling, 0, row->start[0] + x);
        values[x] = between(around + ((int64_t)place - old->start[0]), 1, place - floor(place));
    }
}

bool read_resampled(struct volume *volume, const struct resampling *resampling, const struct label *label,
                    const struct volume_box *box, double *values, struct problem *problem)
{
    const int64_t step[AXES] = {box->size[0], 1, 1, 1};
    double *around = malloc(4 * source_box(resampling, box).size[0] * sizeof *around);
    bool read = around || out_of_memory(problem);
    for (int64_t k = 0; read && k < box_count(box->size, step); k++, values += step[0]) {
        struct volume_box row = nth_box(box, step, k), old = source_box(resampling, &row);
        if (!(read = volume_read_values(volume, &old, around, problem)))
            break;
        for (int64_t i = 0; label && i < volume_of(old.size); i++)
            around[i] = has_label(around[i], *label);
        interpolate_row(resampling, &row, &old, around, values);
        for (int64_t x = 0; (label || resampling->rounded) && x < step[0]; x++)
            values[x] = label ? values[x] >= 0.5 - SHARE_TOLERANCE : nearbyint(values[x]);
    }
    free(around);
    return read;
}
