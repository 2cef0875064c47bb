// Stitches chunks into blocks, whose rows are long enough to write quickly.
#include "assembly.h"

#include "file_io.h"
#include "float_volume.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

struct assembly {
    struct assembly *next;
    struct volume_box block;
    int64_t missing;
    float maps[];
};

static bool write_block(const struct plan *plan, const struct destination *destination, const struct volume_box *block,
                        const float *maps, struct problem *problem)
{
    const struct analysis *analysis = &plan->settings.analysis;
    struct volume_box box = place_in_map(plan, block);
    char shown[PATH_MAX];
    for (int nth = 0; nth < feature_count(analysis); nth++) {
        if (!format_path(shown, problem, "%s/%s.nii", destination->folder, feature_names[nth_feature(analysis, nth)]))
            return false;
        int file = open(destination->maps[nth], O_WRONLY | O_CLOEXEC);
        if (file < 0)
            return file_problem(problem, destination->maps[nth]);
        bool written = float_volume_write(file, map_size(plan), &box, maps + nth * volume_of(block->size), problem) ||
                       problem_set(problem, "%s: %s", shown, problem->text);
        sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE); // so that the disk works while the workers do
        if (!close_written(file, shown, written, problem))
            return false;
    }
    return true;
}

// One that is finished serves again, which saves the kernel from mapping and clearing its pages.
static struct assembly *assembly_for(struct assembly **list, const struct plan *plan, const struct volume_box *block)
{
    struct assembly *idle = NULL;
    for (struct assembly *each = *list; each; each = each->next)
        if (!each->missing)
            idle = each;
        else if (memcmp(&each->block, block, sizeof *block) == 0)
            return each;
    if (!idle) {
        idle = malloc(sizeof *idle + feature_count(&plan->settings.analysis) * volume_of(plan->block) * sizeof(float));
        if (!idle)
            return NULL;
        idle->next = *list;
        *list = idle;
    }
    idle->block = *block;
    idle->missing = volume_of(block->size);
    return idle;
}

bool assemble(struct assembly **list, const struct plan *plan, const struct destination *destination,
              const struct volume_box *block, const struct volume_box *chunk, const float *maps,
              struct problem *problem)
{
    int features = feature_count(&plan->settings.analysis);
    int64_t block_windows = volume_of(block->size), chunk_windows = volume_of(chunk->size);
    if (chunk_windows == block_windows)
        return write_block(plan, destination, block, maps, problem);

    struct assembly *assembly = assembly_for(list, plan, block);
    if (!assembly)
        return out_of_memory(problem);
    for (int nth = 0; nth < features; nth++)
        copy_part(assembly->maps + nth * block_windows, block, maps + nth * chunk_windows, chunk, chunk, sizeof *maps);
    assembly->missing -= chunk_windows;
    return assembly->missing > 0 || write_block(plan, destination, block, assembly->maps, problem);
}

void assembly_clear(struct assembly **list)
{
    while (*list) {
        struct assembly *first = *list;
        *list = first->next;
        free(first);
    }
}

struct range range_of_map(const float *values, int64_t count)
{
    float low = INFINITY, high = -INFINITY;
    for (int64_t k = 0; k < count; k++) {
        low = values[k] < low ? values[k] : low;
        high = values[k] > high ? values[k] : high;
    }
    return (struct range){low, high};
}
