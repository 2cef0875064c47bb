// Spans are short, so their points are first laid end to end. The kernels then run long loops with full vectors.
#include "kernels.h"

#include <string.h>

// Positions advance with more bits than the kernels get, so that no error builds up along a span.
enum { FINE_BITS = 40, SPARE_BITS = FINE_BITS - FRACTION_BITS };

typedef uint32_t half_lanes __attribute__((vector_size(sizeof(uint32_t) * LANES / 2)));

// How points advance along a row. The arithmetic wraps: a step that large only reaches lanes past the span's end.
struct stride {
    uint64_t per_pixel[3];
    half_lanes per_lane[3][2];
};

struct batch {
    struct points points;
    kernel *kernel;
    const struct rendering *rendering;
    const void *voxels;
    uint8_t *pixels;
};

static uint64_t to_fine(double voxels)
{
    return (uint64_t)(int64_t)(voxels * (double)(INT64_C(1) << FINE_BITS));
}

static struct stride stride_of(const struct plane *plane)
{
    struct stride stride;
    for (int axis = 0; axis < 3; axis++) {
        stride.per_pixel[axis] = to_fine(plane->right[axis]);
        for (int lane = 0; lane < LANES; lane++)
            stride.per_lane[axis][lane / 4][lane % 4] =
                (lane * stride.per_pixel[axis] + (1 << (SPARE_BITS - 1))) >> SPARE_BITS;
    }
    return stride;
}

static void flush(struct batch *batch)
{
    struct points *points = &batch->points;
    uint8_t pixels[4 * (BATCH + 2 * LANES)];
    batch->kernel(points, batch->rendering, batch->voxels, pixels);
    batch->pixels = mempcpy(batch->pixels, pixels, (size_t)points->count * pixel_bytes(batch->rendering));
    points->count = 0;
}

static inline void add_lanes(int32_t *to, uint64_t position, const half_lanes per_lane[2])
{
    uint32_t coarse = position >> SPARE_BITS;
    half_lanes low = per_lane[0] + coarse, high = per_lane[1] + coarse;
    memcpy(to, &low, sizeof low);
    memcpy(to + LANES / 2, &high, sizeof high);
}

static inline void add_span(struct batch *batch, const struct stride *stride, const double start[3], int count)
{
    struct points *points = &batch->points;
    uint64_t x = to_fine(start[0]), y = to_fine(start[1]), z = to_fine(start[2]);
    for (; count > 0; count -= LANES) {
        if (points->count > BATCH - LANES)
            flush(batch);
        int filled = points->count;
        add_lanes(points->along[0] + filled, x, stride->per_lane[0]);
        add_lanes(points->along[1] + filled, y, stride->per_lane[1]);
        add_lanes(points->along[2] + filled, z, stride->per_lane[2]);
        points->count = filled + (count < LANES ? count : LANES);
        x += LANES * stride->per_pixel[0];
        y += LANES * stride->per_pixel[1];
        z += LANES * stride->per_pixel[2];
    }
}

uint8_t *resample(const struct plane *plane, const struct rendering *rendering, struct extent extent,
                  const void *voxels, const struct span *spans, int span_count, uint8_t *pixels)
{
    kernel *vector_kernel = vector_kernel_for(rendering);
    struct stride stride = stride_of(plane);
    struct batch batch; // not zeroed: that would cost as much as a small part
    batch.points.count = 0;
    batch.kernel = vector_kernel ? vector_kernel : portable_kernel;
    batch.rendering = rendering;
    batch.voxels = voxels;
    batch.pixels = pixels;

    double origin[3];
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = plane->origin[axis] - extent.at[axis] * extent_pitch[axis];
    for (const struct span *span = spans; span < spans + span_count; span++) {
        double start[3];
        for (int axis = 0; axis < 3; axis++)
            start[axis] = origin[axis] + span->row * plane->down[axis] + span->first * plane->right[axis];
        add_span(&batch, &stride, start, span->count);
    }
    flush(&batch);
    return batch.pixels;
}
