// The types of voxels, and their values.
#include "volume_internal.h"

#include <string.h>

const char *const voxel_type_names[] = {"uint8",  "int8",  "uint16",  "int16",   "uint32", "int32",
                                        "uint64", "int64", "float32", "float64", "rgb",    NULL};

size_t voxel_bytes(enum voxel_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 3};
    return sizes[type];
}

const char *voxel_type_name(enum voxel_type type)
{
    return voxel_type_names[type];
}

enum voxel_type integer_type(int bits, bool is_signed)
{
    return (bits <= 8 ? VOXEL_UINT8 : bits <= 16 ? VOXEL_UINT16 : bits <= 32 ? VOXEL_UINT32 : VOXEL_UINT64) + is_signed;
}

// From the last to the first, so that `values` may begin where `voxels` does.
#define WIDEN(type)                                             \
    for (size_t i = count; i-- > 0;) {                          \
        type voxel;                                             \
        memcpy(&voxel, bytes + i * sizeof voxel, sizeof voxel); \
        values[i] = (double)voxel * slope + intercept;          \
    }                                                           \
    break

void voxels_to_values(const struct volume_info *info, const void *voxels, size_t count, double *values)
{
    const uint8_t *bytes = voxels;
    double slope = info->slope, intercept = info->intercept;
    switch (info->type) {
    case VOXEL_UINT8:
        WIDEN(uint8_t);
    case VOXEL_INT8:
        WIDEN(int8_t);
    case VOXEL_UINT16:
        WIDEN(uint16_t);
    case VOXEL_INT16:
        WIDEN(int16_t);
    case VOXEL_UINT32:
        WIDEN(uint32_t);
    case VOXEL_INT32:
        WIDEN(int32_t);
    case VOXEL_UINT64:
        WIDEN(uint64_t);
    case VOXEL_INT64:
        WIDEN(int64_t);
    case VOXEL_FLOAT32:
        WIDEN(float);
    case VOXEL_FLOAT64:
        WIDEN(double);
    case VOXEL_RGB:
        // In integers, so that a grey pixel gives exactly its level.
        for (size_t i = count; i-- > 0;)
            values[i] = (299 * bytes[3 * i] + 587 * bytes[3 * i + 1] + 114 * bytes[3 * i + 2]) / 1000.0;
    }
}
