#include "lattice.h"

#include "vector.h"
#include "volume_internal.h"

#include <inttypes.h>
#include <stdio.h>

// In voxels, anywhere on the grid. Headers round their numbers to float32, and converters to fewer digits still.
#define TOLERANCE 0.02

// In millimetres.
static struct vector column(const struct volume_info *info, int index)
{
    const double(*to_world)[4] = info->geometry.to_world;
    return scaled((struct vector){to_world[0][index], to_world[1][index], to_world[2][index]},
                  geometry_millimetres(&info->geometry));
}

static double cosine(struct vector a, struct vector b)
{
    return dot(a, b) / (length(a) * length(b));
}

static const char *size_text(const struct volume_info *info, char text[static 100])
{
    for (int axis = 0, used = 0; axis < info->dimensions; axis++)
        used += snprintf(text + used, 100 - used, "%s%" PRId64, axis ? "x" : "", info->size[axis]);
    return text;
}

static bool check_size(const struct volume_info *image, const struct volume_info *mask, int first_axis,
                       struct problem *problem)
{
    char mask_size[100], image_size[100];
    for (int axis = first_axis; axis < 4; axis++)
        if (mask->size[axis] != image->size[axis] && !(axis == 3 && mask->size[axis] == 1))
            return problem_set(problem, "the mask's size is %s, but the image's is %s", size_text(mask, mask_size),
                               size_text(image, image_size));
    return true;
}

// Whether `steps` steps along `theirs` stay with as many along `ours`, the image's axis of that name.
static bool check_axis(struct vector ours, struct vector theirs, char name, int64_t steps, struct problem *problem)
{
    double allowed = TOLERANCE * length(ours), alike = cosine(ours, theirs);
    if ((double)steps * length(minus(ours, theirs)) <= allowed)
        return true;
    if (alike < -0.999)
        return problem_set(problem, "the mask is flipped along %c against the image", name);
    if ((double)steps * fabs(length(ours) - length(theirs)) > allowed / 2 && alike > 0.999)
        return problem_set(problem, "the mask's spacing along %c is %g mm, but the image's is %g mm", name,
                           length(theirs), length(ours));
    return problem_set(problem, "the mask's %c axis is rotated by %.3g degrees against the image's", name,
                       acos(fmin(1, alike)) * 180 / M_PI);
}

static bool name_shift(struct vector shift, struct problem *problem)
{
    return problem_set(problem, "the mask is shifted by (%.4g, %.4g, %.4g) mm against the image", shift.x, shift.y,
                       shift.z);
}

bool name_difference(const struct volume_info *image, const struct volume_info *mask, struct problem *problem)
{
    if (!check_size(image, mask, 0, problem))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (!check_axis(column(image, axis), column(mask, axis), (char)('x' + axis), mask->size[axis] - 1, problem))
            return false;
    return name_shift(minus(column(mask, 3), column(image, 3)), problem);
}

// Pairs the axes so that they are most nearly parallel. An axis of one voxel has no say, and takes what is left.
static void pair_axes(const struct volume_info *image, const struct volume_info *mask, struct placement *placement)
{
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    double best = -1;
    for (int order = 0; order < 6; order++) {
        struct placement tried = {0};
        double score = 0;
        for (int axis = 0; axis < 3; axis++) {
            tried.along[axis] = orders[order][axis];
            double alike = mask->size[axis] > 1 ? cosine(column(image, tried.along[axis]), column(mask, axis)) : 0;
            tried.step[axis] = alike < 0 ? -1 : 1;
            score += fabs(alike);
        }
        if (score > best) {
            best = score;
            *placement = tried;
        }
    }
}

bool place_on_lattice(const struct volume_info *image, const struct volume_info *mask, struct placement *placement,
                      struct problem *problem)
{
    *placement = (struct placement){{0, 1, 2}, {1, 1, 1}, {0}};
    if (!image->geometry.space || !mask->geometry.space)
        return check_size(image, mask, 0, problem);
    if (!check_size(image, mask, 3, problem))
        return false;
    pair_axes(image, mask, placement);
    struct vector shift = minus(column(mask, 3), column(image, 3)), rest = shift;
    double finest = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        int along = placement->along[axis];
        struct vector ours = column(image, along);
        if (!check_axis(ours, scaled(column(mask, axis), placement->step[axis]), (char)('x' + along),
                        mask->size[axis] - 1, problem))
            return false;
        struct vector across = cross(column(image, (along + 1) % 3), column(image, (along + 2) % 3));
        double first = round(dot(shift, across) / dot(ours, across));
        if (!(fabs(first) <= MOST_AXIS_VOXELS))
            return name_shift(shift, problem);
        placement->first[axis] = (int64_t)first;
        rest = minus(rest, scaled(ours, first));
        finest = fmin(finest, length(ours));
    }
    return length(rest) <= TOLERANCE * finest || name_shift(rest, problem);
}
