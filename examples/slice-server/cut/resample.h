// Computes the pixels of a slice that lie in one extent.
#pragma once

#include "plane.h"

// The kernels may read this far past an extent's voxels.
enum { RESAMPLE_OVERREAD = 16 };

// A pixel that is all zeros shows nothing, as for NaN or outside the volume.
enum pixel_kind {
    PIXEL_LEVELS, // a byte for each channel
    PIXEL_SHADE,  // a uint32_t: 1 + the level
    PIXEL_LABEL,  // a float: the level before it is rounded and held
};

// How voxels become pixels: level = (voxel - black) * gain, rounded and held within 0 to 255.
struct rendering {
    enum sample_type type;
    bool nearest;
    float black, gain;
    enum pixel_kind pixel;
};

static inline int pixel_bytes(const struct rendering *rendering)
{
    return rendering->pixel == PIXEL_LEVELS ? sample_channels(rendering->type) : 4;
}

// Writes the spans' pixels one after the other, and returns their end.
uint8_t *resample(const struct plane *plane, const struct rendering *rendering, struct extent extent,
                  const void *voxels, const struct span *spans, int span_count, uint8_t *pixels);

// Reads a voxel of the volume from the voxels of extent_holding(voxel).
void read_voxel(enum sample_type type, const void *voxels, const int voxel[3], double channels[3]);
