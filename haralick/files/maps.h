// The NIfTI maps in the staging folder, which any threads and processes fill block by block.
#pragma once

#include "destination.h"
#include "plan.h"

bool staged_map_path(char path[PATH_MAX], const struct destination *destination, const struct analysis *analysis,
                     int nth, struct problem *problem);

// Where the plan leaves windows out, the maps are NaN.
bool create_maps(const struct plan *plan, const struct destination *destination, const struct volume_info *info,
                 struct problem *problem);

// `values` holds one map after the other.
bool write_maps(const struct plan *plan, const struct destination *destination, const struct volume_box *windows,
                const float *values, struct problem *problem);

// Of the values that are not NaN.
struct range range_of_map(const float *values, int64_t count);
