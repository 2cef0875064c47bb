#include "beam.h"

#include "stripe.h"

#include <math.h>
#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

// Where the beam's own voxels end. The next belong to its neighbour, and are shared.
static int own_end(const struct beam *beam, int axis)
{
    return (beam->first.at[axis] + (axis ? 1 : beam->count)) * extent_pitch[axis];
}

struct voxel_box beam_box(const struct beam *beam)
{
    struct voxel_box box;
    for (int axis = 0; axis < 3; axis++) {
        int end = MIN(own_end(beam, axis) + 1, layout_size(&beam->layout, beam->first.level, axis));
        box.start[axis] = beam->first.at[axis] * extent_pitch[axis];
        box.size[axis] = end - box.start[axis];
    }
    return box;
}

static int halvings(const struct beam *beam, int axis)
{
    return beam->layout.halvings[beam->first.level + 1][axis] - beam->layout.halvings[beam->first.level][axis];
}

// A pair of voxels goes with the beam that owns its first. The shared face holds the second.
struct voxel_box beam_halved_box(const struct beam *beam)
{
    struct voxel_box box = {0};
    for (int axis = 0; axis < 3 && beam->first.level + 1 < beam->layout.levels; axis++) {
        int end = MIN(own_end(beam, axis), layout_size(&beam->layout, beam->first.level, axis));
        int shift = halvings(beam, axis);
        box.start[axis] = (beam->first.at[axis] * extent_pitch[axis] + shift) >> shift;
        box.size[axis] = ((end + shift) >> shift) - box.start[axis];
    }
    return box;
}

// Past the volume's end, its last row and section are repeated.
static const uint8_t *row_in(const struct voxel_box *box, const uint8_t *voxels, size_t voxel_bytes, int y, int z)
{
    size_t row = (size_t)MIN(z, box->size[2] - 1) * box->size[1] + MIN(y, box->size[1] - 1);
    return voxels + row * box->size[0] * voxel_bytes;
}

SPECIALISED void copy_extent(size_t voxel, const struct voxel_box *box, int left, const uint8_t *voxels, uint8_t *to)
{
    int width = box->size[0] - left;
    for (int z = 0; z < EXTENT_Z; z++)
        for (int y = 0; y < EXTENT_Y; y++, to += EXTENT_X * voxel) {
            const uint8_t *from = row_in(box, voxels, voxel, y, z) + left * voxel;
            if (width >= EXTENT_X)
                memcpy(to, from, EXTENT_X * voxel);
            else
                for (int x = 0; x < EXTENT_X; x++)
                    memcpy(to + x * voxel, from + MIN(x, width - 1) * voxel, voxel);
        }
}

void beam_make_record(const struct beam *beam, int nth, const uint8_t *voxels, uint8_t *record)
{
    struct voxel_box box = beam_box(beam);
    int left = nth * extent_pitch[0], voxel_bytes = sample_bytes(beam->layout.type);
    if (voxel_bytes == 1)
        copy_extent(1, &box, left, voxels, record);
    else if (voxel_bytes == 2)
        copy_extent(2, &box, left, voxels, record);
    else if (voxel_bytes == 3)
        copy_extent(3, &box, left, voxels, record);
    else
        copy_extent(4, &box, left, voxels, record);
    uint32_t checksum = record_checksum(&beam->layout, beam_extent(beam, nth), record);
    memcpy(record + layout_extent_bytes(&beam->layout), &checksum, sizeof checksum);
}

// One row of the next level. Voxel i is the mean of columns first + i * step and `partner` further on, in four rows.
struct halving {
    const void *rows[4];
    int width, first, step, partner, count;
};

// The mean of the finite ones. If there is none, the first stands for all.
static float finite_mean(const struct halving *halving, int left, int right)
{
    double sum = 0;
    int count = 0;
    for (int i = 0; i < 8; i++) {
        float value = ((const float *)halving->rows[i / 2])[i % 2 ? right : left];
        sum += isfinite(value) ? value : 0;
        count += isfinite(value) != 0;
    }
    return count ? (float)(sum / count) : ((const float *)halving->rows[0])[left];
}

static void halve_floats(const struct halving *halving, float *halved)
{
    const float *a = halving->rows[0], *b = halving->rows[1], *c = halving->rows[2], *d = halving->rows[3];
    for (int i = 0, x = halving->first; i < halving->count; i++, x += halving->step) {
        int next = MIN(x + halving->partner, halving->width - 1);
        float sum = ((a[x] + b[x]) + (c[x] + d[x])) + ((a[next] + b[next]) + (c[next] + d[next]));
        halved[i] = isfinite(sum) ? sum / 8 : finite_mean(halving, x, next);
    }
}

SPECIALISED int integer_at(enum sample_type type, const void *row, int index)
{
    return type == SAMPLE_INT16    ? ((const int16_t *)row)[index]
           : type == SAMPLE_UINT16 ? ((const uint16_t *)row)[index]
                                   : ((const uint8_t *)row)[index];
}

// Halves round to even, or each level would be a little brighter than the last.
SPECIALISED void halve_integers(enum sample_type type, const struct halving *halving, void *restrict halved)
{
    int sums[MOST_BEAM_BYTES / (EXTENT_Y * EXTENT_Z) + 3], channels = sample_channels(type);
    const struct halving row = *halving;
    for (int i = 0; i < row.width * channels; i++)
        sums[i] = integer_at(type, row.rows[0], i) + integer_at(type, row.rows[1], i) +
                  integer_at(type, row.rows[2], i) + integer_at(type, row.rows[3], i);
    memcpy(&sums[row.width * channels], &sums[(row.width - 1) * channels], channels * sizeof *sums);
    for (int i = 0; i < row.count; i++)
        for (int channel = 0; channel < channels; channel++) {
            const int *left = &sums[(row.first + i * row.step) * channels + channel];
            int sum = left[0] + left[row.partner * channels], mean = (sum + 3 + (sum >> 3 & 1)) >> 3;
            if (sample_bytes(type) == 2)
                ((uint16_t *)halved)[i] = (uint16_t)mean;
            else
                ((uint8_t *)halved)[i * channels + channel] = (uint8_t)mean;
        }
}

static void halve_row(enum sample_type type, const struct halving *halving, void *halved)
{
    if (type == SAMPLE_FLOAT32)
        halve_floats(halving, halved);
    else if (type == SAMPLE_INT16)
        halve_integers(SAMPLE_INT16, halving, halved);
    else if (type == SAMPLE_UINT16)
        halve_integers(SAMPLE_UINT16, halving, halved);
    else if (type == SAMPLE_UINT8)
        halve_integers(SAMPLE_UINT8, halving, halved);
    else
        halve_integers(SAMPLE_RGB, halving, halved);
}

void beam_halve(const struct beam *beam, const uint8_t *voxels, uint8_t *halved)
{
    struct voxel_box box = beam_box(beam), half = beam_halved_box(beam);
    if (box_voxels(&half) == 0)
        return;
    int first[3], step[3], partner[3], voxel_bytes = sample_bytes(beam->layout.type);
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = 1 << halvings(beam, axis);
        first[axis] = half.start[axis] * step[axis] - box.start[axis];
        partner[axis] = beam->layout.labels ? 0 : step[axis] - 1;
    }
    struct halving row = {
        .width = box.size[0], .first = first[0], .step = step[0], .partner = partner[0], .count = half.size[0]};
    for (int z = 0; z < half.size[2]; z++)
        for (int y = 0; y < half.size[1]; y++, halved += half.size[0] * voxel_bytes) {
            for (int i = 0; i < 4; i++)
                row.rows[i] = row_in(&box, voxels, voxel_bytes, first[1] + y * step[1] + i % 2 * partner[1],
                                     first[2] + z * step[2] + i / 2 * partner[2]);
            halve_row(beam->layout.type, &row, halved);
        }
}
