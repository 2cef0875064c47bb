// Finds the extents by halving the volume, and the spans by where each row crosses an extent's faces. Two extents
// compute their common face's crossing from the same numbers, so rounding can neither drop a pixel nor give it to both.
#include "plane.h"

#include <math.h>
#include <string.h>

// A pixel that rounding puts less than this outside the volume is inside.
static const double tolerance = 0x1p-27;

// Far more than any rounding of a coordinate. Tests that may only err by keeping too much add it.
static const double slack = 1e-6;

// In voxels; `low` is inside and `high` outside.
struct box {
    double low[3], high[3];
};

struct interval {
    double first, last;
};

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

static double length_on(const struct layout *layout, int level, const double step[3])
{
    const uint8_t *halvings = layout->halvings[level];
    return hypot(hypot(ldexp(step[0], -halvings[0]), ldexp(step[1], -halvings[1])), ldexp(step[2], -halvings[2]));
}

int level_for(const struct frame *frame, const struct layout *layout)
{
    int level = 0;
    while (level + 1 < layout->levels &&
           greater(frame->width > 1 ? length_on(layout, level, frame->right) : 0,
                   frame->height > 1 ? length_on(layout, level, frame->down) : 0) > 2 - slack)
        level++;
    return level;
}

struct plane plane_through(const struct frame *frame, const struct layout *layout, int level, double border)
{
    struct plane plane = {.width = frame->width, .height = frame->height};
    for (int axis = 0; axis < 3; axis++) {
        // A level's voxel lies in the middle of those that it stands for.
        double scale = ldexp(1, -layout->halvings[level][axis]), shift = (scale - 1) / 2;
        double right = frame->right[axis] * scale, down = frame->down[axis] * scale;
        // Steps that add up to nothing are dropped, which keeps their reciprocals finite.
        plane.right[axis] = fabs(right) < 1e-15 ? 0 : right;
        plane.down[axis] = fabs(down) < 1e-15 ? 0 : down;
        plane.origin[axis] = frame->center[axis] * scale + shift - (frame->width - 1) / 2.0 * right -
                             (frame->height - 1) / 2.0 * down + tolerance;
        plane.low[axis] = shift - border * scale;
        plane.high[axis] = shift + (layout->size[axis] - 1 + border) * scale + 2 * tolerance;
    }
    return plane;
}

static struct box box_of(const struct plane *plane, struct block block)
{
    struct box box;
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = block.low[axis] ? block.low[axis] * extent_pitch[axis] : plane->low[axis];
        box.high[axis] = lesser(block.high[axis] * extent_pitch[axis], plane->high[axis]);
    }
    return box;
}

// Keeps the rows j for which j * rate is within `reach` of `target`.
static void narrow(struct interval *rows, double rate, double target, double reach)
{
    if (rate != 0) {
        double middle = (rate < 0 ? -target : target), scale = 1 / fabs(rate);
        rows->first = greater(rows->first, (middle - reach) * scale);
        rows->last = lesser(rows->last, (middle + reach) * scale);
    } else if (fabs(target) > reach) {
        rows->last = -1;
    }
}

// The rows that may meet a box. A row misses it if they lie apart along an axis, or across the row as seen down an
// axis.
static bool rows_meeting(const struct plane *plane, const struct box *box, int *first, int *last)
{
    const double *right = plane->right, *down = plane->down, half_width = (plane->width - 1) / 2.0;
    double middle[3], half[3];
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = (box->low[axis] + box->high[axis]) / 2 - plane->origin[axis];
        half[axis] = (box->high[axis] - box->low[axis]) / 2 + slack;
    }
    struct interval rows = {0, plane->height - 1};
    for (int a = 0, b = 2; a < 3; b = a++) {
        narrow(&rows, down[a], middle[a] - half_width * right[a], half[a] + half_width * fabs(right[a]));
        narrow(&rows, right[b] * down[a] - right[a] * down[b], right[b] * middle[a] - right[a] * middle[b],
               fabs(right[b]) * half[a] + fabs(right[a]) * half[b]);
    }
    if (rows.first > rows.last)
        return false;
    *first = (int)rows.first + ((int)rows.first < rows.first);
    *last = (int)rows.last;
    return *first <= *last;
}

// The first pixel at or past a crossing.
static int pixel_from(double crossing, int width)
{
    return width - (int)(width - lesser(greater(crossing, 0), width));
}

int plane_spans(const struct plane *plane, struct extent extent, struct span *spans, int room)
{
    const int *at = extent.at;
    struct box box = box_of(plane, (struct block){{at[0], at[1], at[2]}, {at[0] + 1, at[1] + 1, at[2] + 1}});
    int row, last_row, count = 0;
    if (!rows_meeting(plane, &box, &row, &last_row))
        return 0;
    double per_voxel[3];
    for (int axis = 0; axis < 3; axis++)
        per_voxel[axis] = plane->right[axis] != 0 ? 1 / plane->right[axis] : 0;

    for (; row <= last_row && count < room; row++) {
        double enters = 0, leaves = plane->width;
        for (int axis = 0; axis < 3; axis++) {
            double start = plane->origin[axis] + row * plane->down[axis];
            if (per_voxel[axis] != 0) {
                double low = (box.low[axis] - start) * per_voxel[axis],
                       high = (box.high[axis] - start) * per_voxel[axis];
                enters = greater(enters, lesser(low, high));
                leaves = lesser(leaves, greater(low, high));
            } else if (start < box.low[axis] || start >= box.high[axis]) {
                leaves = 0;
            }
        }
        int first = pixel_from(enters, plane->width), end = pixel_from(leaves, plane->width);
        if (first < end)
            spans[count++] = (struct span){row, first, end - first};
    }
    return count;
}

void walk_begin(struct walk *walk, const struct plane *plane)
{
    walk->depth = 1;
    for (int axis = 0; axis < 3; axis++) {
        walk->pending[0].low[axis] = 0;
        walk->pending[0].high[axis] = (int)plane->high[axis] / extent_pitch[axis] + 1;
    }
}

static int longest_axis(struct block block)
{
    int longest = 2;
    for (int axis = 1; axis >= 0; axis--)
        if (block.high[axis] - block.low[axis] > block.high[longest] - block.low[longest])
            longest = axis;
    return longest;
}

bool walk_next(struct walk *walk, const struct plane *plane, struct extent *extent)
{
    while (walk->depth > 0) {
        struct block block = walk->pending[--walk->depth];
        int axis = longest_axis(block), length = block.high[axis] - block.low[axis], first, last;
        if (length == 1) {
            struct span any;
            for (axis = 0; axis < 3; axis++)
                extent->at[axis] = block.low[axis];
            if (plane_spans(plane, *extent, &any, 1))
                return true;
            continue;
        }
        struct box box = box_of(plane, block);
        if (rows_meeting(plane, &box, &first, &last)) {
            struct block *halves = &walk->pending[walk->depth];
            halves[0] = halves[1] = block;
            halves[0].low[axis] = halves[1].high[axis] = block.low[axis] + length / 2;
            walk->depth += 2;
        }
    }
    return false;
}

size_t pixels_in_spans(const struct span *spans, int count)
{
    size_t pixels = 0;
    for (int i = 0; i < count; i++)
        pixels += spans[i].count;
    return pixels;
}

void paste_spans(const struct span *spans, size_t count, const uint8_t *pixels, int pixel_bytes, int width,
                 uint8_t *picture)
{
    for (const struct span *span = spans; span < spans + count; span++) {
        size_t bytes = (size_t)span->count * pixel_bytes;
        memcpy(picture + ((size_t)span->row * width + span->first) * pixel_bytes, pixels, bytes);
        pixels += bytes;
    }
}
