// From pixels of red, green and blue to voxels, whose only colour type has 8 bits.
#include "volume_internal.h"

#include <string.h>

bool choose_colour_type(enum voxel_type sample, struct volume *volume, struct problem *problem)
{
    enum deep_colour choice = volume->options.deep_colour;
    if (sample != VOXEL_UINT8 && choice == DEEP_COLOUR_UNSAID && volume->options.for_display)
        return problem_set(problem,
                           "its colours have %zu bits: --deep-colour 8-bit keeps the colour and drops the lower bits, "
                           "and --deep-colour luma keeps the bits as grey",
                           8 * voxel_bytes(sample));
    if (sample != VOXEL_UINT8 && sample != VOXEL_UINT16 && choice == DEEP_COLOUR_8_BIT)
        return problem_set(problem, "colours of type %s cannot be cut to 8 bits: use --deep-colour luma",
                           voxel_type_name(sample));
    volume->info.type = sample == VOXEL_UINT8 || choice == DEEP_COLOUR_8_BIT ? VOXEL_RGB : VOXEL_FLOAT64;
    return true;
}

void colours_to_voxels(enum voxel_type sample, const void *pixels, size_t count, enum voxel_type type, void *voxels)
{
    if (sample == VOXEL_UINT8) {
        memcpy(voxels, pixels, 3 * count);
    } else if (type == VOXEL_RGB) {
        for (size_t i = 0; i < 3 * count; i++)
            ((uint8_t *)voxels)[i] = ((const uint16_t *)pixels)[i] >> 8;
    } else {
        const struct volume_info plain = {.type = sample, .slope = 1};
        for (size_t i = 0; i < count; i++) {
            double rgb[3];
            voxels_to_values(&plain, (const uint8_t *)pixels + 3 * i * voxel_bytes(sample), 3, rgb);
            ((double *)voxels)[i] = (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2]) / 1000;
        }
    }
}
