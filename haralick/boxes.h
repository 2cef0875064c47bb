// Boxes of voxels or windows: cutting one into smaller ones, and copying between them.
#pragma once

#include "texture/analysis.h"
#include "volume.h"

extern const char axis_names[AXES];

static inline struct volume_box box_of_size(const int64_t size[AXES])
{
    return (struct volume_box){.size = {size[0], size[1], size[2], size[3]}};
}

// The least box that holds both.
struct volume_box join_boxes(const struct volume_box *a, const struct volume_box *b);

// The boxes, none empty, that make up a box of `size` together with `inner`. Returns how many.
int boxes_around(const struct volume_box *inner, const int64_t size[AXES], struct volume_box around[2 * AXES]);

// Cuts `whole` into boxes of `step`, x fastest; the last on each axis may be shorter.
int64_t box_count(const int64_t whole[AXES], const int64_t step[AXES]);
struct volume_box nth_box(const struct volume_box *whole, const int64_t step[AXES], int64_t nth);

// A step that cuts `whole` into boxes of at most `most` elements that follow each other in its memory.
void contiguous_step(const int64_t whole[AXES], int64_t most, int64_t step[AXES]);

// Copies the elements of `part`, which lies in both boxes.
void copy_part(void *to, const struct volume_box *to_box, const void *from, const struct volume_box *from_box,
               const struct volume_box *part, size_t element_bytes);

// A box's slices are numbered from 0, z fastest.
static inline int64_t slice_count(const int64_t size[AXES])
{
    return size[2] * size[3];
}

struct volume_box nth_slice(const struct volume_box *box, int64_t nth);
