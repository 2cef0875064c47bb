// How a volume is cut into extents, and which disk holds each one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

// An extent's last voxels on each axis are the next one's first, so interpolation never needs two extents.
enum { EXTENT_X = 32, EXTENT_Y = 32, EXTENT_Z = 17, EXTENT_VOXELS = EXTENT_X * EXTENT_Y * EXTENT_Z };
enum { MOST_DISKS = 256, MOST_VOXELS_ALONG = 100000, MOST_TIMES = 100000 };
enum { MOST_LEVELS = 32 }; // 15 serve for the largest volume, unless its voxels are very far from cubes

// The distance between neighbouring extents.
static const int extent_pitch[3] = {EXTENT_X - 1, EXTENT_Y - 1, EXTENT_Z - 1};

enum sample_type { SAMPLE_UINT8, SAMPLE_UINT16, SAMPLE_INT16, SAMPLE_FLOAT32, SAMPLE_RGB };
extern const char *const sample_type_names[]; // ends with NULL

struct layout {
    uint64_t id; // random: tells this store's extents from any other's
    int size[3];
    int times; // volumes, each with all its levels
    enum sample_type type;
    int disks;
    int shift[2]; // how many disks further on the next extent along y, and along z, is

    int levels;                       // of detail, the volume itself included
    uint8_t halvings[MOST_LEVELS][3]; // how often each axis has been halved
    bool labels;                      // halving keeps the first voxel, not the mean
};

// An extent's place in the grid of extents.
struct extent {
    int at[3];
    int level, time;
};

static inline struct extent extent_holding(const int voxel[3], int time)
{
    return (struct extent){
        {voxel[0] / extent_pitch[0], voxel[1] / extent_pitch[1], voxel[2] / extent_pitch[2]}, 0, time};
}

static inline int sample_bytes(enum sample_type type)
{
    return type == SAMPLE_UINT8 ? 1 : type == SAMPLE_RGB ? 3 : type == SAMPLE_FLOAT32 ? 4 : 2;
}

static inline bool has_8_bits(enum sample_type type)
{
    return type == SAMPLE_UINT8 || type == SAMPLE_RGB;
}

static inline int sample_channels(enum sample_type type)
{
    return type == SAMPLE_RGB ? 3 : 1;
}

// `index` counts channels, not voxels.
static inline __attribute__((always_inline)) float sample_at(enum sample_type type, const void *voxels, int index)
{
    switch (type) {
    case SAMPLE_UINT16:
        return ((const uint16_t *)voxels)[index];
    case SAMPLE_INT16:
        return ((const int16_t *)voxels)[index];
    case SAMPLE_FLOAT32:
        return ((const float *)voxels)[index];
    default:
        return ((const uint8_t *)voxels)[index];
    }
}

static inline int layout_size(const struct layout *layout, int level, int axis)
{
    return ((layout->size[axis] - 1) >> layout->halvings[level][axis]) + 1;
}

static inline int layout_extents_along(const struct layout *layout, int level, int axis)
{
    return (layout_size(layout, level, axis) - 1) / extent_pitch[axis] + 1;
}

static inline size_t layout_extent_bytes(const struct layout *layout)
{
    return (size_t)EXTENT_VOXELS * sample_bytes(layout->type);
}

// Counts from 0: x fastest, then y, z, level and time.
int64_t layout_extent_number(const struct layout *layout, struct extent extent);

// The extents of one volume on the levels before this one.
int64_t layout_extents_before(const struct layout *layout, int level);

// Sets `levels` and `halvings` to suit the size of a voxel.
void layout_choose_levels(struct layout *layout, const double spacing[3]);

// Sets `shift` to suit `disks`.
void layout_choose_shifts(struct layout *layout);

// Each `disks` extents in a row along x, from a multiple of `disks`, are on different disks.
int layout_disk_of(const struct layout *layout, struct extent extent);
