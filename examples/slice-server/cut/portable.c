// Resampling in plain C, one point at a time.
#include "kernels.h"

#include <math.h>
#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

static inline float mix(float from, float to, float share)
{
    return from + (to - from) * share;
}

SPECIALISED float bilinear(enum sample_type type, const void *voxels, int index, const float share[3])
{
    int x = sample_channels(type), y = x * EXTENT_X;
    return mix(mix(sample_at(type, voxels, index), sample_at(type, voxels, index + x), share[0]),
               mix(sample_at(type, voxels, index + y), sample_at(type, voxels, index + y + x), share[0]), share[1]);
}

SPECIALISED float trilinear(enum sample_type type, const void *voxels, int index, const float share[3])
{
    int z = sample_channels(type) * EXTENT_X * EXTENT_Y;
    return mix(bilinear(type, voxels, index, share), bilinear(type, voxels, index + z, share), share[2]);
}

// Next to NaN or infinity. The nearest voxel says whether there is a value at all, so holes keep their size.
static float among_finite(const float *cell, const float share[3])
{
    double sum = 0, weights = 0;
    for (int corner = 0; corner < 8; corner++) {
        float value = cell[corner % 2 + (corner / 2 % 2 + corner / 4 * EXTENT_Y) * EXTENT_X];
        double weight = 1;
        bool is_nearest = true;
        for (int axis = 0; axis < 3; axis++) {
            weight *= corner >> axis & 1 ? share[axis] : 1 - share[axis];
            is_nearest &= (corner >> axis & 1) == (share[axis] >= 0.5F);
        }
        if (isfinite(value)) {
            sum += weight * value;
            weights += weight;
        } else if (is_nearest) {
            return value;
        }
    }
    return (float)(sum / weights);
}

static inline uint8_t level_of(float value, struct rendering rendering)
{
    float level = (value - rendering.black) * rendering.gain + 0.5F;
    level = level > 0 ? level : 0;
    return (uint8_t)(level < 255 ? level : 255);
}

static inline uint8_t *put_pixel(uint8_t *pixel, float value, struct rendering rendering)
{
    if (rendering.pixel == PIXEL_LEVELS) {
        *pixel = level_of(value, rendering);
        return pixel + 1;
    }
    if (rendering.pixel == PIXEL_SHADE)
        return mempcpy(pixel, &(uint32_t){isnan(value) ? 0 : 1 + level_of(value, rendering)}, sizeof(uint32_t));
    return mempcpy(pixel, &(float){isfinite(value) ? (value - rendering.black) * rendering.gain : 0}, sizeof(float));
}

static inline int index_of(const int voxel[3])
{
    return (voxel[2] * EXTENT_Y + voxel[1]) * EXTENT_X + voxel[0];
}

SPECIALISED void resample_as(enum sample_type type, const struct points *points, struct rendering rendering,
                             const void *voxels, uint8_t *restrict pixels)
{
    int channels = sample_channels(type), rounding = rendering.nearest ? 1 << (FRACTION_BITS - 1) : 0;
    for (int i = 0; i < points->count; i++) {
        int voxel[3];
        float share[3];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            int32_t at = points->along[axis][i];
            at = at < 0 ? 0 : at > last_coordinate(axis) ? last_coordinate(axis) : at;
            voxel[axis] = (at + rounding) >> FRACTION_BITS;
            share[axis] = (float)(at & FRACTION_MASK) / (1 << FRACTION_BITS);
        }
        for (int channel = 0; channel < channels; channel++) {
            int index = index_of(voxel) * channels + channel;
            float value = rendering.nearest ? sample_at(type, voxels, index) : trilinear(type, voxels, index, share);
            if (type == SAMPLE_FLOAT32 && !rendering.nearest && !isfinite(value))
                value = among_finite((const float *)voxels + index, share);
            pixels = put_pixel(pixels, value, rendering);
        }
    }
}

void portable_kernel(const struct points *points, const struct rendering *rendering, const void *voxels,
                     uint8_t *pixels)
{
    if (rendering->type == SAMPLE_UINT8)
        resample_as(SAMPLE_UINT8, points, *rendering, voxels, pixels);
    else if (rendering->type == SAMPLE_UINT16)
        resample_as(SAMPLE_UINT16, points, *rendering, voxels, pixels);
    else if (rendering->type == SAMPLE_INT16)
        resample_as(SAMPLE_INT16, points, *rendering, voxels, pixels);
    else if (rendering->type == SAMPLE_FLOAT32)
        resample_as(SAMPLE_FLOAT32, points, *rendering, voxels, pixels);
    else
        resample_as(SAMPLE_RGB, points, *rendering, voxels, pixels);
}

void read_voxel(enum sample_type type, const void *voxels, const int voxel[3], double channels[3])
{
    int within[3] = {voxel[0] % extent_pitch[0], voxel[1] % extent_pitch[1], voxel[2] % extent_pitch[2]};
    for (int channel = 0; channel < sample_channels(type); channel++)
        channels[channel] = sample_at(type, voxels, index_of(within) * sample_channels(type) + channel);
}
