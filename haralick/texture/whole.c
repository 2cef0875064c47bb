// Counts each pair once, for a window that is the whole image.
#include "whole.h"

#include "collector.h"

size_t whole_counts_length(const struct analysis *analysis)
{
    return matrix_count(analysis) * triangle_cells(analysis->levels);
}

static void count_row(const level_t *a, const level_t *b, int64_t length, uint64_t *counts)
{
    for (int64_t x = 0; x < length; x++) {
        int low = a[x] < b[x] ? a[x] : b[x], high = a[x] < b[x] ? b[x] : a[x];
        if (low != MASKED)
            counts[triangle_cells(high - 1) + low - 1]++;
    }
}

static void count_direction(const struct direction *direction, const level_t *voxels, const int64_t size[AXES],
                            const int64_t core[AXES], uint64_t *counts)
{
    int64_t stride[AXES], extent[AXES], first, second;
    strides_of(size, stride);
    pair_ends(direction, stride, &first, &second);
    for (int axis = 0; axis < AXES; axis++)
        if ((extent[axis] = smaller(core[axis], size[axis] - direction->reach[axis])) <= 0)
            return;
    for (int64_t t = 0; t < extent[3]; t++)
        for (int64_t z = 0; z < extent[2]; z++)
            for (int64_t y = 0; y < extent[1]; y++) {
                const level_t *row = voxels + t * stride[3] + z * stride[2] + y * stride[1];
                count_row(row + first, row + second, extent[0], counts);
            }
}

void count_whole(const struct analysis *analysis, const level_t *voxels, const int64_t size[AXES],
                 const int64_t core[AXES], uint64_t *counts)
{
    for (int matrix = 0, count = matrix_count(analysis); matrix < count; matrix++) {
        struct directions directions = matrix_directions(analysis, matrix);
        for (int d = 0; d < directions.count; d++)
            count_direction(&directions.each[d], voxels, size, core,
                            counts + matrix * triangle_cells(analysis->levels));
    }
}

bool whole_features(const struct analysis *analysis, const uint64_t *counts, double values[FEATURES])
{
    struct collector collector;
    bool ready = collector_begin(&collector, analysis, 1, NULL);
    for (int matrix = 0; ready && matrix < matrix_count(analysis); matrix++) {
        size_t cells = 0;
        for (int high = 0; high < analysis->levels; high++)
            for (int low = 0; low <= high; low++, counts++)
                if (*counts)
                    collector.cells[cells++] = (struct cell){low, high, *counts};
        if (cells)
            collector.receiver.matrix(&collector.receiver, 0, collector.cells, cells);
    }
    for (int f = 0; ready && f < feature_count(analysis); f++)
        values[f] = collector_mean(&collector, f, 0);
    collector_end(&collector);
    return ready;
}
