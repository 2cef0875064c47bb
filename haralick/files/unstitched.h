// Unstitched output: each USO writes records of a box and its values to its own files, one for each feature.
// A record's place is fixed beforehand, so that writing it again does no harm.
#pragma once

#include "destination.h"
#include "index.h"
#include "plan.h"

enum { PART_HEAD_BYTES = 16 };

static inline int64_t record_bytes(int64_t records, int64_t values)
{
    return records * (int64_t)sizeof(struct volume_box) + values * (int64_t)sizeof(float);
}

// Creates every part. Part 0 gets NaN for the windows that the plan leaves out, and `*offset` is where that ends.
bool unstitched_begin(const struct plan *plan, const struct destination *destination, int64_t *offset,
                      struct problem *problem);

// `maps` is spoilt.
bool unstitched_write(const struct destination *destination, const struct analysis *analysis, int part, int64_t offset,
                      const struct volume_box *box, float *maps, struct problem *problem);

bool write_unstitched_index(const char *folder, const struct index_head *head, const struct analysis *analysis,
                            int parts, struct problem *problem);

// Turns a folder of unstitched output into NIfTI maps.
bool stitch_folder(const char *folder, const char *output, struct problem *problem);
