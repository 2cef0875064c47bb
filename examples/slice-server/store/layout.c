// Striping. The disk is x + a y + b z modulo the number of disks, which spreads nearly every plane evenly. The few
// planes that run along that lattice would favour some disks, so each block of disks³ extents is also turned by a hash.
#include "layout.h"

#include <math.h>

const char *const sample_type_names[] = {"uint8", "uint16", "int16", "float32", "rgb", NULL};

int64_t layout_extents_before(const struct layout *layout, int level)
{
    int64_t count = 0;
    while (level-- > 0)
        count += (int64_t)layout_extents_along(layout, level, 0) * layout_extents_along(layout, level, 1) *
                 layout_extents_along(layout, level, 2);
    return count;
}

int64_t layout_extent_number(const struct layout *layout, struct extent extent)
{
    int64_t row = (int64_t)extent.at[2] * layout_extents_along(layout, extent.level, 1) + extent.at[1];
    return extent.time * layout_extents_before(layout, layout->levels) + layout_extents_before(layout, extent.level) +
           row * layout_extents_along(layout, extent.level, 0) + extent.at[0];
}

// An axis is halved only once the finer ones have caught up with it, so that thick sections are not blurred together
// in a view that is only a little zoomed out.
void layout_choose_levels(struct layout *layout, const double spacing[3])
{
    enum { SMALL_ENOUGH = 8 };
    for (layout->levels = 1; layout->levels < MOST_LEVELS; layout->levels++) {
        int last = layout->levels - 1, longest = 0;
        double steps[3], finest = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            int size = layout_size(layout, last, axis);
            steps[axis] = size > 1 ? ldexp(spacing[axis], layout->halvings[last][axis]) : INFINITY;
            finest = fmin(finest, steps[axis]);
            longest = MAX(longest, size);
        }
        if (longest <= SMALL_ENOUGH)
            break;
        for (int axis = 0; axis < 3; axis++)
            layout->halvings[last + 1][axis] = layout->halvings[last][axis] + (steps[axis] < 1.5 * finest);
    }
}

static int distance_from_multiple(int value, int modulus)
{
    int rest = value % modulus;
    return rest < modulus - rest ? rest : modulus - rest;
}

// The planes along the lattice have the normals k (1, a, b). The longer those are, the more disks such a plane meets.
static double unevenness(int disks, int a, int b)
{
    double sum = 0;
    for (int k = 1; k <= disks / 2; k++) {
        double length = k + distance_from_multiple(k * a, disks) + distance_from_multiple(k * b, disks);
        sum += 1 / (length * length * length * length);
    }
    return sum;
}

void layout_choose_shifts(struct layout *layout)
{
    double least = INFINITY;
    for (int a = 0; a <= layout->disks / 2; a++)
        for (int b = a; b <= layout->disks / 2; b++) {
            double found = unevenness(layout->disks, a, b);
            if (found < least) {
                least = found;
                layout->shift[0] = a;
                layout->shift[1] = b;
            }
        }
}

static uint32_t hash_block(uint32_t x, uint32_t y, uint32_t z)
{
    uint32_t bits = x * 0x9e3779b1U + y * 0x85ebca77U + z * 0xc2b2ae3dU;
    return ((bits ^ bits >> 15) * 0x2c1b3c6dU) >> 16;
}

int layout_disk_of(const struct layout *layout, struct extent extent)
{
    uint32_t disks = layout->disks, x = extent.at[0], y = extent.at[1], z = extent.at[2];
    return (x + layout->shift[0] * y + layout->shift[1] * z + hash_block(x / disks, y / disks, z / disks)) % disks;
}
