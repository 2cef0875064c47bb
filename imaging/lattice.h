// How a mask's grid lies on its image's.
#pragma once

#include "volume.h"

// Index i along the mask's axis a is index first[a] + step[a] * i along the image's axis along[a].
struct placement {
    int along[3];
    int step[3]; // 1 or -1
    int64_t first[3];
};

// Fails, and names the difference, unless each of the mask's voxels is centred on a point of the image's lattice.
// Where either has no orientation, the sizes must be the same.
bool place_on_lattice(const struct volume_info *image, const struct volume_info *mask, struct placement *placement,
                      struct problem *problem);

// Names the first way in which the grids differ: in size, an axis's direction or spacing, or their origins.
bool name_difference(const struct volume_info *image, const struct volume_info *mask, struct problem *problem);
