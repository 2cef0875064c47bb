// The inner loops of resampling: each turns a batch of points in an extent into pixels.
#pragma once

#include "resample.h"

enum { LANES = 8, BATCH = 512, FRACTION_BITS = 24, FRACTION_MASK = (1 << FRACTION_BITS) - 1 };

// Fixed-point coordinates within the extent. The kernels clamp them, since rounding can put one just outside, and the
// lanes that fill up the last vector hold anything.
struct points {
    _Alignas(32) int32_t along[3][BATCH + LANES];
    int count;
};

static inline int32_t last_coordinate(int axis)
{
    return (extent_pitch[axis] << FRACTION_BITS) - 1;
}

// Labels are always nearest, and overlays never RGB. `pixels` has room for BATCH + 2 * LANES of them, whatever the
// count.
typedef void kernel(const struct points *points, const struct rendering *rendering, const void *voxels,
                    uint8_t *pixels);

// Does every rendering, on any CPU.
kernel portable_kernel;

// NULL if there is none for this rendering on this CPU.
kernel *vector_kernel_for(const struct rendering *rendering);
