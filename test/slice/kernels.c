// Properties of cap-slice's plain C parts: geometry, resampling, striping and the cache.
#include "cut/kernels.h"
#include "check.h"
#include "store/cache.h"
#include "store/stripe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 48 };

static uint64_t seed = 7;

static int below(int limit)
{
    return (int)(next_random(&seed) % limit);
}

static double between(double low, double high)
{
    return low + (high - low) * (double)(next_random(&seed) >> 11) * 0x1p-53;
}

// Often a number that puts pixels exactly on faces, or nearly so.
static double awkward_step(double scale)
{
    static const double steps[] = {0, 0, 1, -1, 0.5, 0.1, -1.0 / 3, 31, -16, 1e-14, -1e-9, 1000};
    return below(2) ? steps[below(sizeof steps / sizeof *steps)] : between(-scale, scale);
}

static struct plane awkward_plane(const struct layout *layout)
{
    struct frame frame;
    double *center = frame.center, *right = frame.right, *down = frame.down, scale = pow(10, between(-1.5, 1.5));
    for (int axis = 0; axis < 3; axis++) {
        const double places[] = {0, layout->size[axis] - 1, extent_pitch[axis], between(-5, layout->size[axis] + 5)};
        center[axis] = places[below(2) ? 3 : below(3)];
        right[axis] = awkward_step(scale);
        down[axis] = awkward_step(scale);
    }
    if (below(10) == 0)
        memcpy(down, right, sizeof frame.down);
    frame.height = 1 + below(SIDE);
    frame.width = 1 + below(SIDE);
    return plane_through(&frame, layout, 0, 0);
}

static double position(const struct plane *plane, int i, int j, int axis)
{
    return plane->origin[axis] + i * plane->right[axis] + j * plane->down[axis];
}

// How far a pixel is outside the volume; negative inside.
static double outside(const struct plane *plane, const struct layout *layout, int i, int j)
{
    double most = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double at = position(plane, i, j, axis) - 0x1p-27;
        most = fmax(most, fmax(-at, at - (layout->size[axis] - 1)));
    }
    return most;
}

static void count_owners(const struct plane *plane, struct extent extent, uint8_t owners[SIDE][SIDE])
{
    struct span spans[SIDE];
    int count = plane_spans(plane, extent, spans, SIDE);
    CHECK(count > 0);
    for (struct span *span = spans; span < spans + count; span++)
        for (int i = span->first; i < span->first + span->count; i++) {
            owners[span->row][i]++;
            for (int axis = 0; axis < 3; axis++) {
                double within = position(plane, i, span->row, axis) - extent.at[axis] * extent_pitch[axis];
                CHECK(within > -1e-9 && within < extent_pitch[axis] + 1e-9);
            }
        }
}

static void each_pixel_inside_is_in_exactly_one_extent(void)
{
    static const int sizes[] = {1, 2, 17, 32, 33, 63, 200, 1000};
    int inside = 0;
    for (int round = 0; round < 1500; round++) {
        struct layout layout = {.size = {sizes[below(8)], sizes[below(8)], sizes[below(8)]}};
        struct plane plane = awkward_plane(&layout);
        uint8_t owners[SIDE][SIDE] = {0};
        struct walk walk;
        walk_begin(&walk, &plane);
        for (struct extent extent = {0}; walk_next(&walk, &plane, &extent);)
            count_owners(&plane, extent, owners);
        for (int j = 0; j < plane.height; j++)
            for (int i = 0; i < plane.width; i++) {
                double distance = outside(&plane, &layout, i, j);
                CHECK(distance < 1e-9 ? owners[j][i] == 1 : distance > 1e-7 ? owners[j][i] == 0 : owners[j][i] <= 1);
                inside += owners[j][i];
            }
    }
    CHECK(inside > 50000);
}

static double exact_value(enum sample_type type, const void *voxels, const struct points *points, int i, int channel)
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        int index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            int far = corner >> axis & 1, at = points->along[axis][i];
            double share = ldexp(at & FRACTION_MASK, -FRACTION_BITS);
            weight *= far ? share : 1 - share;
            index = index * EXTENT_X + (at >> FRACTION_BITS) + far;
        }
        sum += weight * (type == SAMPLE_FLOAT32  ? ((const float *)voxels)[index]
                         : type == SAMPLE_INT16  ? (double)((const int16_t *)voxels)[index]
                         : type == SAMPLE_UINT16 ? ((const uint16_t *)voxels)[index]
                                                 : ((const uint8_t *)voxels)[index * sample_channels(type) + channel]);
    }
    return sum;
}

static void check_kernel(kernel *tested, const struct rendering *rendering, const void *voxels)
{
    struct points points = {.count = BATCH - below(LANES)};
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < BATCH + LANES; i++) // the lanes past the count hold anything
            points.along[axis][i] = i >= points.count ? (int32_t)next_random(&seed)
                                    : i < 8           ? (i >> axis & 1) * last_coordinate(axis)
                                                      : below(last_coordinate(axis));
    uint8_t pixels[4 * (BATCH + 2 * LANES)];
    tested(&points, rendering, voxels, pixels);
    int channels = sample_channels(rendering->type);
    for (int i = 0; i < points.count * channels; i++) {
        double value = exact_value(rendering->type, voxels, &points, i / channels, i % channels);
        CHECK(fabs(pixels[i] - fmin(fmax((value - rendering->black) * rendering->gain, 0), 255)) < 0.95);
    }
}

static void every_kernel_is_within_a_level_on_noise(void)
{
    static const struct rendering renderings[] = {
        {SAMPLE_UINT8, false, 0, 1, PIXEL_LEVELS},
        {SAMPLE_UINT8, false, 125, 50, PIXEL_LEVELS},
        {SAMPLE_UINT16, false, 0, 1 / 257.0F, PIXEL_LEVELS},
        {SAMPLE_INT16, false, -3000, 0.05F, PIXEL_LEVELS},
        {SAMPLE_INT16, false, 99, -1, PIXEL_LEVELS},
        {SAMPLE_FLOAT32, false, -1, 127, PIXEL_LEVELS},
        {SAMPLE_RGB, false, 0, 1, PIXEL_LEVELS},
        {SAMPLE_RGB, false, 110, 8, PIXEL_LEVELS},
        {SAMPLE_RGB, false, 125, 50, PIXEL_LEVELS},
    };
    for (size_t i = 0; i < sizeof renderings / sizeof *renderings; i++) {
        const struct rendering *rendering = &renderings[i];
        size_t bytes = (size_t)EXTENT_VOXELS * sample_bytes(rendering->type);
        void *voxels = calloc(1, bytes + RESAMPLE_OVERREAD);
        for (size_t at = 0; at < bytes; at++)
            ((uint8_t *)voxels)[at] = below(256);
        for (int at = 0; rendering->type == SAMPLE_FLOAT32 && at < EXTENT_VOXELS; at++)
            ((float *)voxels)[at] = (float)between(-1.2, 1.2);
        for (int round = 0; round < 4; round++) {
            check_kernel(portable_kernel, rendering, voxels);
            if (vector_kernel_for(rendering))
                check_kernel(vector_kernel_for(rendering), rendering, voxels);
        }
        free(voxels);
    }
}

// The busiest disk's extents over the average, for a square picture through the middle.
static double imbalance(const struct layout *layout, const double right[3], const double down[3], int pixels)
{
    struct frame frame = {
        .center = {between(900, 1100), between(900, 1100), between(900, 1100)}, .width = pixels, .height = pixels};
    memcpy(frame.right, right, sizeof frame.right);
    memcpy(frame.down, down, sizeof frame.down);
    struct plane plane = plane_through(&frame, layout, 0, 0);
    int loads[MOST_DISKS] = {0}, total = 0, most = 0;
    struct walk walk;
    walk_begin(&walk, &plane);
    for (struct extent extent = {0}; walk_next(&walk, &plane, &extent); total++) {
        int load = ++loads[layout_disk_of(layout, extent)];
        most = load > most ? load : most;
    }
    return (double)most * layout->disks / total;
}

// Planes along the grid of extents are the hard ones.
static void planes_load_the_disks_evenly(void)
{
    static const int counts[] = {2, 3, 4, 5, 8, 12};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct layout layout = {.size = {2000, 2000, 2000}, .disks = counts[i]};
        layout_choose_shifts(&layout);
        for (int code = 0; code < 3 * 25; code++) {
            int axis = code / 25, a = (axis + 1) % 3, b = (axis + 2) % 3;
            double right[3] = {0}, down[3] = {0};
            right[a] = extent_pitch[a] / 24.0;
            down[b] = extent_pitch[b] / 24.0;
            right[axis] = (code % 5 - 2) * extent_pitch[axis] / 48.0;
            down[axis] = (code / 5 % 5 - 2) * extent_pitch[axis] / 48.0; // NOLINT(bugprone-integer-division)
            CHECK(imbalance(&layout, right, down, 512) < (layout.disks <= 4 ? 1.15 : 1.3));
        }
    }
}

static void stripes_have_no_gaps_and_no_overlaps(void)
{
    for (int round = 0; round < 40; round++) {
        struct layout layout = {.size = {1 + below(400), 1 + below(200), 1 + below(100)}, .disks = 1 + below(15)};
        layout_choose_shifts(&layout);
        layout_choose_levels(&layout, (double[]){1, 1, 1 + below(5)});
        int disk = below(layout.disks);
        struct stripe stripe;
        struct problem problem;
        CHECK(stripe_init(&stripe, &layout, disk, ".", &problem));
        int64_t expected = 0;
        for (int step = 0; step < 2 * layout.levels; step++) {
            struct extent at = {.level = step % layout.levels, .time = step / layout.levels};
            int along_x = layout_extents_along(&layout, at.level, 0),
                along_y = layout_extents_along(&layout, at.level, 1);
            for (int i = 0; i < along_x * along_y * layout_extents_along(&layout, at.level, 2); i++) {
                memcpy(at.at, (int[]){i % along_x, i / along_x % along_y, i / along_x / along_y}, sizeof at.at);
                if (layout_disk_of(&layout, at) == disk)
                    CHECK(stripe_offset(&stripe, at) == expected++ * (int64_t)record_bytes(&layout));
            }
        }
        stripe_release(&stripe);
    }
}

static void a_slot_has_one_key_at_a_time(void)
{
    enum { KEYS = 40, APART = 1000003 };
    for (int capacity = 1; capacity < KEYS; capacity += 3) {
        struct cache *cache = cache_create(capacity);
        bool held[KEYS] = {0}, is_new;
        int fresh_slots = 0;
        for (int round = 0; round < 1000; round++) {
            int key = below(KEYS);
            CHECK(cache_peek(cache, key * APART) == (held[key] ? &held[key] : NULL));
            void **slot = cache_claim(cache, key * APART, &is_new);
            CHECK(is_new != held[key] && (*slot == &held[key]) == held[key]);
            if (*slot)
                *(bool *)*slot = false;
            else
                fresh_slots++;
            *slot = &held[key];
            held[key] = true;
        }
        CHECK(fresh_slots == capacity);
        free(cache);
    }
}

// Goes round some keys ten times, and gives the share of hits in the last round.
static double hits_in_a_loop(struct cache *cache, int first, int keys)
{
    int hits = 0;
    for (int i = 0; i < 10 * keys; i++) {
        bool is_new;
        cache_claim(cache, first + i % keys, &is_new);
        hits += i >= 9 * keys && !is_new;
    }
    return (double)hits / keys;
}

static void the_cache_helps_even_if_a_slice_does_not_quite_fit(void)
{
    struct cache *cache = cache_create(1000);
    CHECK(hits_in_a_loop(cache, 0, 1100) > 0.6);
    CHECK(hits_in_a_loop(cache, 5000, 700) > 0.99);
    free(cache);
}

int main(void)
{
    RUN(each_pixel_inside_is_in_exactly_one_extent);
    RUN(every_kernel_is_within_a_level_on_noise);
    RUN(planes_load_the_disks_evenly);
    RUN(stripes_have_no_gaps_and_no_overlaps);
    RUN(a_slot_has_one_key_at_a_time);
    RUN(the_cache_helps_even_if_a_slice_does_not_quite_fit);
    return checks_done();
}
