// Resampling as IBSI defines it: trilinear, with the two grids aligned at their centres.
#pragma once

#include "selection.h"

// Changes `info` into the new grid's. A spacing of 0 leaves its axis alone. A problem gives the cause alone.
bool plan_resampling(const double millimetres[3], struct volume_info *info, struct resampling *resampling,
                     struct problem *problem);

// Whether all finite values are whole numbers.
bool has_whole_values(struct volume *image, int *whole, struct problem *problem);

// The box of the new grid that a box of the old one has a share in, and the reverse.
struct volume_box resampled_box(const struct resampling *resampling, const int64_t size[AXES],
                                const struct volume_box *old);
struct volume_box source_box(const struct resampling *resampling, const struct volume_box *box);

// The values of a box of the new grid. With `label`, `volume` is a mask, and they are 1 inside it and 0 outside.
bool read_resampled(struct volume *volume, const struct resampling *resampling, const struct label *label,
                    const struct volume_box *box, double *values, struct problem *problem);
