// Every way of counting must give, bit for bit, the features of a matrix that is counted pair by pair.
#include "boxes.h"
#include "check.h"
#include "texture/collector.h"
#include "texture/texture.h"
#include "texture/whole.h"

#include <stdlib.h>
#include <string.h>

struct example {
    struct analysis analysis;
    struct chunk chunk;
    int64_t size[AXES];
    level_t *voxels;
    float *expected, *found;
    size_t values;
};

static uint64_t seed = 1;

static int pick(int least, int most)
{
    return least + (int)(next_random(&seed) % (most - least + 1));
}

// Noise over some of the levels, a random walk, or nearly flat; a third of the images have masked runs.
static void fill(level_t *voxels, int64_t count, int levels)
{
    int kind = pick(0, 2), low = pick(0, 1) ? 1 : pick(1, levels), level = low;
    bool has_mask = pick(0, 2) == 0, masked = false;
    for (int64_t k = 0; k < count; k++) {
        if (kind == 0)
            level = pick(low, levels);
        else if (kind == 1)
            level = (int)larger(1, smaller(levels, level + pick(-1, 1)));
        else
            level = pick(0, 300) ? low : levels;
        masked ^= has_mask && pick(0, 9) == 0;
        voxels[k] = masked ? MASKED : level;
    }
}

static void expect_window_by_window(struct example *example)
{
    const struct analysis *analysis = &example->analysis;
    struct volume_box all = box_of_size(example->size), grid = box_of_size(example->chunk.windows);
    level_t *voxels = malloc(volume_of(analysis->window) * sizeof *voxels);
    for (int64_t k = 0; k < volume_of(grid.size); k++) {
        struct volume_box window = nth_box(&grid, (int64_t[AXES]){1, 1, 1, 1}, k);
        memcpy(window.size, analysis->window, sizeof window.size);
        copy_part(voxels, &window, example->voxels, &all, &window, sizeof *voxels);
        uint64_t *counts = calloc(whole_counts_length(analysis) + 1, sizeof *counts);
        double values[FEATURES];
        count_whole(analysis, voxels, window.size, window.size, counts);
        CHECK(whole_features(analysis, counts, values));
        for (int f = 0; f < feature_count(analysis); f++)
            example->expected[f * volume_of(grid.size) + k] = (float)values[f];
        free(counts);
    }
    free(voxels);
}

static void check_found(const struct example *example, const char *way)
{
    const struct analysis *a = &example->analysis;
    if (!CHECK(memcmp(example->expected, example->found, example->values * sizeof(float)) == 0))
        fprintf(stderr, "%s: window %d,%d,%d,%d, %d levels, distance %d, features %#x, average %d\n", way,
                (int)a->window[0], (int)a->window[1], (int)a->window[2], (int)a->window[3], a->levels, a->distance,
                a->features, a->average);
    memset(example->found, 0, example->values * sizeof(float));
}

struct packed {
    uint32_t *words;
    size_t count, room;
};

static void keep_words(void *context, const uint32_t *words, size_t count)
{
    struct packed *packed = context;
    if (CHECK(packed->count + count <= packed->room)) {
        memcpy(packed->words + packed->count, words, count * sizeof *words);
        packed->count += count;
    }
}

static void check_packed(const struct example *example, enum matrix_form form, struct scratch scratch)
{
    int64_t windows = volume_of(example->chunk.windows);
    struct packed packed = {.room = windows * most_packed_words(&example->analysis, form)};
    packed.words = malloc((packed.room + 1) * sizeof *packed.words);
    CHECK(texture_matrices(&example->analysis, form, &example->chunk, scratch, keep_words, &packed));
    CHECK(texture_parameters(&example->analysis, form, packed.words, packed.count, windows, example->found));
    check_found(example, form == MATRIX_FULL ? "packed full" : "packed sparse");
    free(packed.words);
}

static void check_every_way(struct analysis analysis, const int64_t windows[AXES])
{
    struct example example = {.analysis = analysis, .values = feature_count(&analysis) * volume_of(windows)};
    for (int axis = 0; axis < AXES; axis++) {
        example.chunk.windows[axis] = windows[axis];
        example.size[axis] = windows[axis] + analysis.window[axis] - 1;
    }
    example.chunk.voxels = example.voxels = malloc(volume_of(example.size) * sizeof(level_t));
    example.expected = malloc(example.values * sizeof(float));
    example.found = malloc(example.values * sizeof(float));
    fill(example.voxels, volume_of(example.size), analysis.levels);
    expect_window_by_window(&example);

    // With less scratch memory, tiles are shorter.
    size_t bytes = (texture_scratch_bytes(&analysis, windows) / pick(1, 2) / 64 + 1) * 64;
    struct scratch scratch = {aligned_alloc(64, bytes), bytes};
    for (int way = 0; way < 3; way++) {
        setenv("HARALICK_VECTORS", way == 1 ? "portable" : "", 1);
        CHECK(
            texture_features(&analysis, way < 2 ? MATRIX_FULL : MATRIX_SPARSE, &example.chunk, scratch, example.found));
        check_found(&example, way == 0 ? "full" : way == 1 ? "full, portable" : "sparse");
    }
    check_packed(&example, pick(0, 1) ? MATRIX_FULL : MATRIX_SPARSE, scratch);
    free(scratch.memory);
    free(example.voxels);
    free(example.expected);
    free(example.found);
}

static unsigned some_features(void)
{
    static const unsigned sets[] = {(1U << FEATURES) - 1, IBSI_FEATURES, (1U << MCC) - 1, (1U << SUM_ENTROPY) - 1};
    int set = pick(0, 4);
    return set < 4 ? sets[set] : ((unsigned)pick(1, (1 << FEATURES) - 1) & sets[pick(0, 2)]) | 1U << CONTRAST;
}

static void random_shapes(void)
{
    for (int round = 0; round < 120; round++) {
        struct analysis analysis = {.levels = pick(2, 12),
                                    .distance = pick(0, 2) ? 1 : pick(2, 3),
                                    .features = some_features(),
                                    .average = pick(0, 5) == 0};
        int64_t windows[AXES];
        for (int axis = 0; axis < AXES; axis++) {
            analysis.window[axis] = pick(1, axis < 2 ? 5 : 3);
            windows[axis] = pick(1, axis == 0 && round % 4 == 0 ? 20 : 3);
        }
        check_every_way(analysis, windows);
    }
}

static void the_papers_window(void)
{
    for (int round = 0; round < 2; round++)
        check_every_way((struct analysis){{5, 5, 5, 5}, 32, 1, .features = IBSI_FEATURES}, (int64_t[]){2, 7, 2, 6});
}

static void rows_longer_than_a_vector(void)
{
    for (int round = 0; round < 12; round++)
        check_every_way((struct analysis){{pick(14, 70), 2, 1, 1}, 9, pick(1, 13), .features = some_features()},
                        (int64_t[]){pick(15, 35), 2, 1, 1});
}

// Rows of over 256 windows are cut in two.
static void single_directions(void)
{
    for (int round = 0; round < 24; round++)
        check_every_way((struct analysis){{pick(1, 6), pick(1, 4), pick(1, 3), pick(1, 2)},
                                          round % 8 ? 12 : 256,
                                          pick(1, 2),
                                          (1U << SUM_ENTROPY) - 1 - round % 2,
                                          .average = true},
                        (int64_t[]){round % 8 == 1 ? 260
                                    : round % 8    ? pick(1, 35)
                                                   : 2,
                                    pick(1, 3), pick(1, 2), 1});
}

static void many_levels(void)
{
    static const int levels[] = {119, 120, 121, 255, 256};
    for (int round = 0; round < 15; round++)
        check_every_way((struct analysis){{9, 8, 2, 1}, levels[round % 5], 1, .features = IBSI_FEATURES},
                        (int64_t[]){2, 2, 1, 1});
}

// 91 x 91 has just under 2^15 pairs, and 140 x 140 over 2^16.
static void counts_beyond_16_bits(void)
{
    static const int extents[] = {91, 92, 140};
    for (int round = 0; round < 18; round++) {
        int extent = extents[round % 3];
        check_every_way((struct analysis){{extent, extent, 1, 1}, round % 2 ? 120 : 3, 1, .features = IBSI_FEATURES},
                        (int64_t[]){2, 2, 1, 1});
    }
}

int main(void)
{
    RUN(random_shapes);
    RUN(the_papers_window);
    RUN(rows_longer_than_a_vector);
    RUN(single_directions);
    RUN(many_levels);
    RUN(counts_beyond_16_bits);
    return checks_done();
}
