// Plans cover every window once, for any image and memory, and chunk sizes mean what the paper says.
#include "check.h"
#include "plan.h"

#include <string.h>

static const int64_t papers_size[AXES] = {256, 256, 32, 32};

static struct settings default_settings(void)
{
    return (struct settings){
        .analysis = {{5, 5, 5, 5}, 32, 1, .features = 15}, .form = MATRIX_AUTOMATIC, .memory = 512 << 20};
}

static bool plan_all(const struct settings *settings, const int64_t size[AXES], int readers, int workers,
                     struct plan *plan)
{
    struct volume_box all = box_of_size(size);
    struct problem problem;
    return make_plan(settings, size, &all, readers, workers, plan, &problem);
}

static void chunk_sizes_include_the_overlap(void)
{
    struct settings settings = default_settings();
    memcpy(settings.read_chunk, (int64_t[]){256, 256, 6, 6}, sizeof settings.read_chunk);
    memcpy(settings.chunk, (int64_t[]){67, 67, 6, 6}, sizeof settings.chunk);
    struct plan plan;
    CHECK(plan_all(&settings, papers_size, 4, 16, &plan));
    CHECK(box_count(plan.grid, plan.block) == 14 * 14);
    CHECK(box_count(plan.block, plan.chunk) == 4 * 4);
    struct volume_box grid = box_of_size(plan.grid), second = nth_box(&grid, plan.chunk, 1);
    struct volume_box voxels = voxels_under(&plan, &second);
    CHECK(voxels.start[0] == 63 && voxels.size[0] == 67 && voxels.size[3] == 6);
}

static void any_image_fits_in_little_memory(void)
{
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        struct settings settings = default_settings();
        int64_t size[AXES];
        for (int axis = 0; axis < AXES; axis++)
            size[axis] = 5 + (int64_t)(next_random(&seed) % (1U << next_random(&seed) % 13));
        settings.memory = (32 << 20) << next_random(&seed) % 6;
        settings.split = next_random(&seed) % 2;
        settings.analysis.average = next_random(&seed) % 2;
        struct plan plan;
        if (!CHECK(plan_all(&settings, size, 2, 1 + (int)(next_random(&seed) % 8), &plan)))
            continue;
        for (int axis = 0; axis < AXES; axis++)
            CHECK(plan.chunk[axis] >= 1 && plan.chunk[axis] <= plan.block[axis] && plan.block[axis] <= size[axis] - 4);
        CHECK(plan.blocks_in_flight >= 1 && plan.chunks_in_flight >= 1);
        CHECK(volume_of(plan.block) * 16 < settings.memory);
    }
}

static void many_workers_all_get_work(void)
{
    struct settings settings = default_settings();
    struct plan plan;
    CHECK(plan_all(&settings, papers_size, 64, 64, &plan));
    CHECK(plan.blocks_in_flight * plan.chunks_in_flight >= 64);
}

static void only_windows_that_reach_the_mask_are_planned(void)
{
    struct settings settings = default_settings();
    struct plan plan;
    struct problem problem;
    CHECK(make_plan(&settings, papers_size, &(struct volume_box){{100, 2, 30, 0}, {10, 3, 2, 32}}, 1, 2, &plan,
                    &problem));
    CHECK(memcmp(&plan.active, &(struct volume_box){{96, 0, 26, 0}, {14, 5, 2, 28}}, sizeof plan.active) == 0);
    int64_t windows = 0;
    for (int64_t nth = 0; nth < block_count(&plan); nth++)
        windows += volume_of(nth_block(&plan, nth).size);
    CHECK(windows == volume_of(plan.active.size));
}

int main(void)
{
    RUN(chunk_sizes_include_the_overlap);
    RUN(any_image_fits_in_little_memory);
    RUN(many_workers_all_get_work);
    RUN(only_windows_that_reach_the_mask_are_planned);
    return checks_done();
}
