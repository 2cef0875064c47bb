// Maps between the voxels of volumes and the world.
#pragma once

#include <stdbool.h>

// From (x, y, z, 1) to a point of another space.
struct affine {
    double rows[3][4];
};

static const struct affine affine_identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

// `weight` is 1 for a point and 0 for a step.
void affine_apply(const struct affine *map, const double from[3], double weight, double to[3]);

// The length of one step along an axis.
double affine_spacing(const struct affine *map, int axis);

// False if the axes do not span a volume.
bool affine_has_volume(const struct affine *map);

// From the voxels of `from` to those of `to`, which has a volume, by way of their common world.
struct affine affine_between(const struct affine *from, const struct affine *to);
