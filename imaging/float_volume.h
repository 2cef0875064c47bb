// Writes a float32 NIfTI file that any threads and processes fill box by box. Until it is finished it has a
// temporary name and no header, so nothing takes it for a result.
#pragma once

#include "volume.h"

struct float_volume;

// Takes the size, dimensions and geometry from `info`, and reserves the disk space. Voxels start as 0.
// The file is NIfTI-1, or NIfTI-2 if an axis is longer than 32767. `description` is cut at 79 bytes.
struct float_volume *float_volume_create(const char *path, const struct volume_info *info, const char *description,
                                         struct problem *problem);

// The absolute path that writers open, with O_WRONLY.
const char *float_volume_temporary_path(const struct float_volume *volume);

// Writes one box through such a descriptor; `size` is the whole volume's. A problem gives the cause alone.
bool float_volume_write(int descriptor, const int64_t size[4], const struct volume_box *box, const float *values,
                        struct problem *problem);

// Where voxel (0, 0, 0, 0) is in the file, for those who write in another way.
int64_t float_volume_data_offset(const int64_t size[4]);

// Both free the volume. Abandoning NULL is fine.
bool float_volume_finish(struct float_volume *volume, struct problem *problem);
void float_volume_abandon(struct float_volume *volume);

// For a file that the caller keeps out of sight: reserves its space and writes its header at once; and gives every
// voxel one value. A problem gives the cause alone.
bool float_volume_begin(int descriptor, const struct volume_info *info, const char *description,
                        struct problem *problem);
bool float_volume_fill(int descriptor, const int64_t size[4], float value, struct problem *problem);
