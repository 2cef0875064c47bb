#include "tiler.h"

#include "file_io.h"
#include "progress.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static struct pass {
    const struct tiling *tiling;
    struct spool input, output; // on level 0 the input holds one layer of extents
    int sections_read;
    void *section;
    struct census *census;
} pass;

static void fit_beam(struct beam *beam)
{
    int left = layout_extents_along(&beam->layout, beam->first.level, 0) - beam->first.at[0];
    beam->count = MIN(left, (int)(MOST_BEAM_BYTES / record_bytes(&beam->layout)));
}

bool pass_next_beam(struct beam *beam)
{
    for (int axis = 0; axis < 3; axis++) {
        beam->first.at[axis] += axis ? 1 : beam->count;
        if (beam->first.at[axis] < layout_extents_along(&beam->layout, beam->first.level, axis)) {
            fit_beam(beam);
            return true;
        }
        beam->first.at[axis] = 0;
    }
    return false;
}

bool pass_read(const struct beam *beam, uint8_t *voxels, struct problem *problem)
{
    if (!pass.tiling)
        return problem_set(problem, "an import reads in the user process: leave Reader there");
    struct source *source = pass.tiling->source;
    struct voxel_box box = beam_box(beam);
    for (; beam->first.level == 0 && pass.sections_read < box.start[2] + box.size[2]; pass.sections_read++) {
        struct voxel_box section = {{0, 0, pass.sections_read}, {source->size[0], source->size[1], 1}};
        if (!source->read_section(source, pass.sections_read, beam->first.time, pass.section, problem) ||
            !spool_write(&pass.input, &section, pass.section, problem))
            return false;
        progress_advance(1);
    }
    return spool_read(&pass.input, &box, voxels, problem);
}

bool pass_write(const struct beam *beam, const uint8_t *records, const uint8_t *halved, struct problem *problem)
{
    const struct tiling *tiling = pass.tiling;
    int together = beam->layout.disks == 1 ? beam->count : 1;
    size_t bytes = together * record_bytes(&beam->layout);
    for (int nth = 0; nth < beam->count; nth += together, records += bytes) {
        int disk = layout_disk_of(&beam->layout, beam_extent(beam, nth));
        int64_t offset = stripe_offset(&tiling->stripes[disk], beam_extent(beam, nth));
        if (!write_all_at(tiling->descriptors[disk], tiling->stripes[disk].path, records, bytes, offset, problem))
            return false;
    }
    // The disks may as well work meanwhile, and not all at the final sync.
    for (int disk = 0; tiling->lasting && disk < beam->layout.disks; disk++)
        if (beam->first.at[0] == 0 && beam->first.at[1] == 0 && beam->first.at[2] > 0)
            sync_file_range(tiling->descriptors[disk], 0, 0, SYNC_FILE_RANGE_WRITE);
    struct voxel_box half = beam_halved_box(beam);
    return box_voxels(&half) == 0 || spool_write(&pass.output, &half, halved, problem);
}

void pass_count(const struct tally *tally, const float *samples, size_t count)
{
    census_add(pass.census, tally, samples, count);
}

static bool open_spool(struct spool *spool, const struct layout *layout, int level, struct problem *problem)
{
    *spool = (struct spool){pass.tiling->spool_folder,
                            -1,
                            {layout_size(layout, level, 0), layout_size(layout, level, 1),
                             level ? layout_size(layout, level, 2) : EXTENT_Z},
                            sample_bytes(layout->type)};
    return spool_open(spool, problem);
}

static bool tile_volume(const struct layout *layout, int time, struct problem *problem)
{
    pass.sections_read = 0;
    bool tiled = open_spool(&pass.output, layout, 0, problem);
    for (int level = 0; tiled && level < layout->levels; level++) {
        struct beam first = {.layout = *layout, .first = {.level = level, .time = time}};
        fit_beam(&first);
        pass.input = pass.output;
        pass.output.descriptor = -1;
        tiled = (level + 1 == layout->levels || open_spool(&pass.output, layout, level + 1, problem)) &&
                run_pass(first, problem);
        close(pass.input.descriptor);
    }
    if (pass.output.descriptor >= 0)
        close(pass.output.descriptor);
    return tiled;
}

bool tile_source(const struct tiling *tiling, struct meaning *meaning, struct problem *problem)
{
    const struct layout *layout = &tiling->stripes->layout;
    pass = (struct pass){.tiling = tiling,
                         .section = malloc((size_t)layout->size[0] * layout->size[1] * sample_bytes(layout->type)),
                         .census = census_create()};
    bool tiled = pass.section && pass.census;
    if (!tiled)
        problem_set(problem, "out of memory for a section of %d x %d voxels", layout->size[0], layout->size[1]);

    progress_begin("importing", (uint64_t)layout->size[2] * layout->times);
    for (int time = 0; tiled && time < layout->times; time++)
        tiled = tile_volume(layout, time, problem);
    progress_end();

    if (tiled) {
        census_find_range(pass.census, meaning);
        census_judge(pass.census, layout->type, meaning);
        meaning->like_labels |= layout->labels;
    }
    free(pass.section);
    free(pass.census);
    pass = (struct pass){0};
    return tiled;
}
