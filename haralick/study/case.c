#include "case.h"

#include "case_list.h"
#include "file_io.h"
#include "files/reader.h"
#include "resample.h"
#include "texture/whole.h"

#include <stdlib.h>
#include <string.h>

struct measuring {
    const struct study_case *study_case;
    struct settings settings;
    const char *folder;
    int64_t room; // for voxels in memory
    struct volume *image, *mask;
    struct volume_info grid;
    struct regions regions;
    struct reader *reader;
};

struct row empty_row(struct label label, const struct volume_info *grid)
{
    struct row row = {.label = label, .binning.range = EMPTY_RANGE};
    for (int axis = 0; axis < AXES; axis++)
        row.spacing[axis] = grid->geometry.spacing[axis] * (axis < 3 ? geometry_millimetres(&grid->geometry) : 1);
    for (int nth = 0; nth < FEATURES; nth++)
        row.values[nth] = NAN;
    return row;
}

bool no_voxels(const char *image, const char *mask, const struct settings *settings, struct problem *problem)
{
    const char *value = isfinite(settings->selection.keep.low) ? "a value within --keep" : "a finite value";
    return mask ? problem_set(problem, "%s: the mask leaves no voxel with %s%s", mask, value,
                              settings->selection.resampling.wanted ? ", once it is resampled" : "")
                : problem_set(problem, "%s: no voxel has %s", image, value);
}

bool take_listed_case(const char *cells, struct study_case *study_case, struct problem *problem)
{
    const char *columns[COLUMNS];
    split_case(cells, columns);
    study_case->image = columns[COLUMN_IMAGE];
    study_case->mask = columns[COLUMN_MASK];
    if (*columns[COLUMN_SERIES])
        snprintf(study_case->input.series, sizeof study_case->input.series, "%s", columns[COLUMN_SERIES]);
    if (*columns[COLUMN_ERROR])
        return problem_set(problem, "%s", columns[COLUMN_ERROR]);
    return !*columns[COLUMN_LABEL] || parse_label(columns[COLUMN_LABEL], &study_case->label, problem) ||
           problem_set(problem, "its label %s", problem->text);
}

bool share_memory(int64_t memory, int workers, int *at_once, int64_t *each, struct problem *problem)
{
    // Readers of files and masks take some. With enough, 256 levels fit however many workers there are.
    enum { READING_BYTES = 6 << 20, LEAST_BYTES = 10 << 20, ENOUGH_BYTES = 40 << 20 };
    int64_t room = memory - PROGRAM_BYTES;
    *at_once = (int)larger(1, smaller(workers, room / ENOUGH_BYTES));
    *each = room / *at_once - READING_BYTES;
    return room >= LEAST_BYTES ||
           problem_set(problem, "--memory: this job needs at least %dM", (PROGRAM_BYTES + LEAST_BYTES) >> 20);
}

static bool hold_or_unpack(struct measuring *measuring, struct volume *volume, const struct volume_box *box,
                           struct problem *problem)
{
    int64_t bytes = volume_of(box->size) * (int64_t)voxel_bytes(volume_info(volume)->type);
    if (bytes > measuring->room)
        return volume_unpack(volume, measuring->folder, problem);
    measuring->room -= bytes;
    return volume_hold(volume, box, problem);
}

static bool open_case(struct measuring *measuring, struct problem *problem)
{
    const struct study_case *one = measuring->study_case;
    if (!(measuring->image = volume_open_with(one->image, &one->input, problem)))
        return false;
    measuring->grid = *volume_info(measuring->image);
    if (!one->mask)
        return true;
    if (!(measuring->mask = volume_open_mask(one->mask, &one->input, &measuring->grid, problem)))
        return false;
    struct volume_box all = box_of_size(volume_info(measuring->mask)->size);
    return hold_or_unpack(measuring, measuring->mask, &all, problem);
}

// Moves the regions to the grid of the analysis, and reads what they need of the image.
static bool read_regions(struct measuring *measuring, struct problem *problem)
{
    struct resampling *resampling = &measuring->settings.selection.resampling;
    if (!plan_resampling(measuring->settings.spacing, &measuring->grid, resampling, problem))
        return problem_set(problem, "%s: %s", measuring->study_case->image, problem->text);
    struct region *each = measuring->regions.each;
    struct volume_box all = resampled_box(resampling, measuring->grid.size, &each->box);
    for (int k = 0; k < measuring->regions.count; k++) {
        each[k].box = resampled_box(resampling, measuring->grid.size, &each[k].box);
        all = join_boxes(&all, &each[k].box);
    }
    all = source_box(resampling, &all);
    return (!resampling->wanted || has_whole_values(measuring->image, &resampling->rounded, problem)) &&
           hold_or_unpack(measuring, measuring->image, &all, problem);
}

static bool count_blocks(struct reader *reader, const struct plan *plan, uint64_t *counts, struct problem *problem)
{
    struct volume_box first = nth_block(plan, 0);
    level_t *voxels = malloc(volume_of(voxels_under(plan, &first).size) * sizeof *voxels);
    bool read = voxels || out_of_memory(problem);
    for (int64_t k = 0; read && k < block_count(plan); k++) {
        struct volume_box block = nth_block(plan, k), box = voxels_under(plan, &block);
        for (int64_t nth = 0; read && nth < slice_count(box.size); nth++) {
            struct volume_box slice = nth_slice(&box, nth);
            read = reader_levels(reader, &slice, &plan->settings, voxels + nth * volume_of(slice.size), problem);
        }
        if (read)
            count_whole(&plan->settings.analysis, voxels, box.size, block.size, counts);
    }
    free(voxels);
    return read;
}

static bool measure_region(const struct measuring *measuring, const struct region *region, struct row *row,
                           struct problem *problem)
{
    const struct study_case *one = measuring->study_case;
    struct settings settings = measuring->settings;
    settings.selection.label = region->label;
    memcpy(settings.analysis.window, measuring->grid.size, sizeof settings.analysis.window);
    struct survey survey = {.range = EMPTY_RANGE};
    for (int64_t nth = 0; nth < slice_count(region->box.size); nth++) {
        struct volume_box slice = nth_slice(&region->box, nth);
        if (!reader_measure(measuring->reader, &slice, &settings.selection, &survey, problem))
            return false;
    }
    *row = empty_row(region->label, &measuring->grid);
    if (!(row->voxels = survey.voxels))
        return one->label.kind == LABEL_EACH || no_voxels(one->image, one->mask, &settings, problem);
    struct plan plan;
    if (!choose_bins(&settings, survey.range, problem) ||
        !make_plan(&settings, measuring->grid.size, &region->box, 1, 1, &plan, problem))
        return problem_set(problem, "%s: %s", one->image, problem->text);
    row->binning = settings.binning;
    uint64_t *counts = calloc(whole_counts_length(&settings.analysis) + 1, sizeof *counts);
    bool measured = (counts || out_of_memory(problem)) && count_blocks(measuring->reader, &plan, counts, problem) &&
                    (whole_features(&settings.analysis, counts, row->values) || out_of_memory(problem));
    free(counts);
    return measured;
}

bool measure_case(const struct study_case *study_case, const struct settings *settings, int64_t memory,
                  const char *folder, row_sink *sink, void *context, struct problem *problem)
{
    struct measuring measuring = {study_case, *settings, folder, .room = memory / 2};
    bool measured = open_case(&measuring, problem) &&
                    find_regions(measuring.mask, study_case->mask, study_case->label, measuring.grid.size,
                                 &measuring.regions, problem) &&
                    read_regions(&measuring, problem);
    if (measured) {
        measuring.reader = reader_of(measuring.image, measuring.mask, problem);
        measured = measuring.reader;
    }
    measuring.settings.memory = PROGRAM_BYTES + (memory - memory / 2) + measuring.room;
    for (int k = 0; measured && k < measuring.regions.count; k++) {
        struct row row;
        if ((measured = measure_region(&measuring, &measuring.regions.each[k], &row, problem)))
            sink(context, &row);
    }
    free(measuring.reader);
    free(measuring.regions.each);
    volume_close(measuring.mask);
    volume_close(measuring.image);
    return measured;
}
