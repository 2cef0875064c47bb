// Cutting and copying boxes.
#include "boxes.h"

#include <string.h>

const char axis_names[AXES] = {'x', 'y', 'z', 't'};

struct volume_box join_boxes(const struct volume_box *a, const struct volume_box *b)
{
    struct volume_box box;
    for (int axis = 0; axis < AXES; axis++) {
        box.start[axis] = smaller(a->start[axis], b->start[axis]);
        box.size[axis] = larger(a->start[axis] + a->size[axis], b->start[axis] + b->size[axis]) - box.start[axis];
    }
    return box;
}

int boxes_around(const struct volume_box *inner, const int64_t size[AXES], struct volume_box around[2 * AXES])
{
    struct volume_box rest = box_of_size(size);
    int count = 0;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        struct volume_box before = rest, after = rest;
        before.size[axis] = rest.start[axis] = inner->start[axis];
        rest.size[axis] = inner->size[axis];
        after.start[axis] = inner->start[axis] + inner->size[axis];
        after.size[axis] = size[axis] - after.start[axis];
        if (before.size[axis])
            around[count++] = before;
        if (after.size[axis])
            around[count++] = after;
    }
    return count;
}

int64_t box_count(const int64_t whole[AXES], const int64_t step[AXES])
{
    int64_t count = 1;
    for (int axis = 0; axis < AXES; axis++)
        count *= divide_up(whole[axis], step[axis]);
    return count;
}

struct volume_box nth_box(const struct volume_box *whole, const int64_t step[AXES], int64_t nth)
{
    struct volume_box box;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t across = divide_up(whole->size[axis], step[axis]), offset = nth % across * step[axis];
        box.start[axis] = whole->start[axis] + offset;
        box.size[axis] = smaller(step[axis], whole->size[axis] - offset);
        nth /= across;
    }
    return box;
}

void contiguous_step(const int64_t whole[AXES], int64_t most, int64_t step[AXES])
{
    for (int axis = 0; axis < AXES; axis++) {
        step[axis] = larger(1, smaller(whole[axis], most));
        most /= whole[axis];
    }
}

struct volume_box nth_slice(const struct volume_box *box, int64_t nth)
{
    return nth_box(box, (int64_t[AXES]){box->size[0], box->size[1], 1, 1}, nth);
}

static int64_t offset_in(const struct volume_box *box, const int64_t at[AXES])
{
    int64_t offset = 0;
    for (int axis = AXES - 1; axis >= 0; axis--)
        offset = offset * box->size[axis] + at[axis] - box->start[axis];
    return offset;
}

void copy_part(void *to, const struct volume_box *to_box, const void *from, const struct volume_box *from_box,
               const struct volume_box *part, size_t element_bytes)
{
    for (int64_t slice = 0; slice < slice_count(part->size); slice++) {
        struct volume_box rows = nth_slice(part, slice);
        char *target = (char *)to + offset_in(to_box, rows.start) * element_bytes;
        const char *source = (const char *)from + offset_in(from_box, rows.start) * element_bytes;
        for (int64_t y = 0; y < part->size[1]; y++)
            memcpy(target + y * to_box->size[0] * element_bytes, source + y * from_box->size[0] * element_bytes,
                   part->size[0] * element_bytes);
    }
}
