// Creates the unfinished outputs, and puts them in place.
#include "results.h"

#include "durable.h"
#include "file_io.h"
#include "float_volume.h"
#include "jpeg_series.h"
#include "output.h"
#include "settings_file.h"
#include "temporary.h"
#include "unstitched.h"

#include <errno.h>
#include <stdlib.h>

static const char *nth_name(const struct plan *plan, int nth)
{
    return feature_names[nth_feature(&plan->settings.analysis, nth)];
}

// One voxel for each window, at the window's centre; or the image's own grid.
static struct volume_info map_info(const struct plan *plan, const struct volume_info *image)
{
    struct volume_info info = {
        .dimensions = image->dimensions, .type = VOXEL_FLOAT32, .slope = 1, .geometry = image->geometry};
    double centre[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        info.size[axis] = map_size(plan)[axis];
        centre[axis] = plan->settings.analysis.centred ? 0 : (double)plan->overlap[axis] / 2;
    }
    geometry_move_origin(&info.geometry, centre);
    return info;
}

static bool create_maps(struct results *results, const char *folder, struct problem *problem)
{
    char path[PATH_MAX];
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++) {
        const char *name = nth_name(results->plan, nth);
        if (!format_path(path, problem, "%s/%s.nii", folder, name) ||
            !(results->maps[nth] = float_volume_create(path, &results->head.info, name, problem)) ||
            !format_path(results->destination.maps[nth], problem, "%s",
                         float_volume_temporary_path(results->maps[nth])))
            return false;
    }
    return true;
}

bool results_begin(struct results *results, const struct options *options, const struct plan *plan,
                   const struct volume_info *image, struct problem *problem)
{
    *results = (struct results){.options = options, .plan = plan, .head = {new_index_id(), map_info(plan, image)}};
    struct destination *destination = &results->destination;
    enum format format = plan->settings.format;
    destination->id = results->head.id;
    if (format == FORMAT_JPEG && larger(map_size(plan)[0], map_size(plan)[1]) > LONGEST_JPEG_SIDE)
        return problem_set(problem, "a JPEG's sides are at most %d pixels: use --format nifti", LONGEST_JPEG_SIDE);
    if (format == FORMAT_UNSTITCHED && has_index(options->output, STORAGE_KIND))
        return problem_set(problem, "%s: this is a storage folder, whose index would be lost", options->output);
    if (!format_path(destination->folder, problem, "%s", options->output))
        return false;
    if (format == FORMAT_NIFTI)
        return create_maps(results, options->output, problem);
    char prefix[PATH_MAX];
    return format_path(prefix, problem, "%s/.partial-", options->output) &&
           (results->staging = temporary_folder(prefix, problem)) &&
           format_path(destination->staging, problem, "%s", results->staging) &&
           (format == FORMAT_UNSTITCHED || create_maps(results, results->staging, problem));
}

bool results_blank(struct results *results, struct problem *problem)
{
    enum { BLANK_VALUES = 1 << 15 };
    const struct plan *plan = results->plan;
    const struct analysis *analysis = &plan->settings.analysis;
    struct volume_box active = place_in_map(plan, &plan->active), around[2 * AXES];
    int count = boxes_around(&active, map_size(plan), around);
    if (count && plan->settings.format != FORMAT_UNSTITCHED) {
        for (int nth = 0; nth < feature_count(analysis); nth++)
            if (!float_volume_fill(results->maps[nth], NAN, problem))
                return false;
        return true;
    }
    float *blank = malloc(FEATURES * BLANK_VALUES * sizeof *blank);
    bool written = blank || out_of_memory(problem);
    for (int k = 0; k < count; k++) {
        int64_t step[AXES];
        contiguous_step(around[k].size, BLANK_VALUES, step);
        for (int64_t nth = 0; written && nth < box_count(around[k].size, step); nth++) {
            struct volume_box part = nth_box(&around[k], step, nth);
            for (int64_t i = 0; i < feature_count(analysis) * volume_of(part.size); i++)
                blank[i] = NAN;
            written = unstitched_append(&results->destination, analysis, 0, &part, blank, problem);
        }
    }
    free(blank);
    return written;
}

static bool finish_maps(struct results *results, struct problem *problem)
{
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++) {
        struct float_volume *map = results->maps[nth];
        results->maps[nth] = NULL;
        if (!float_volume_finish(map, problem))
            return false;
    }
    return true;
}

bool results_stage_maps(struct results *results, struct problem *problem)
{
    char path[PATH_MAX];
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++)
        if (!format_path(path, problem, "%s/%s", results->staging, nth_name(results->plan, nth)) ||
            !make_folders(path, problem))
            return false;
    return finish_maps(results, problem);
}

// The pictures of an earlier run go first, as there may be more of them.
static bool move_series(const struct results *results, struct problem *problem)
{
    char from[PATH_MAX], to[PATH_MAX];
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++) {
        const char *name = nth_name(results->plan, nth);
        if (!format_path(from, problem, "%s/%s", results->staging, name) ||
            !format_path(to, problem, "%s/%s", results->options->output, name) ||
            !remove_files(to, JPEG_PATTERN, problem) || !move_files(from, to, problem))
            return false;
    }
    return true;
}

static bool move_parts(const struct results *results, int parts, struct problem *problem)
{
    const char *folder = results->options->output;
    const struct analysis *analysis = &results->plan->settings.analysis;
    char pattern[PATH_MAX];
    for (int nth = 0; nth < feature_count(analysis); nth++)
        if (!format_path(pattern, problem, "%s.[0-9]*.uso", nth_name(results->plan, nth)) ||
            !remove_files(folder, pattern, problem))
            return false;
    return move_files(results->staging, folder, problem) &&
           write_unstitched_index(folder, &results->head, analysis, parts, problem);
}

// All is on the disk before anything of an earlier run goes.
static bool sync_results(const struct results *results, struct problem *problem)
{
    enum format format = results->plan->settings.format;
    char path[PATH_MAX];
    if (format == FORMAT_UNSTITCHED)
        return sync_files(results->staging, problem);
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++)
        if (format == FORMAT_NIFTI
                ? (errno = sync_path(results->destination.maps[nth])) &&
                      !file_problem(problem, results->destination.maps[nth])
                : !format_path(path, problem, "%s/%s", results->staging, nth_name(results->plan, nth)) ||
                      !sync_files(path, problem))
            return false;
    return true;
}

bool results_commit(struct results *results, const struct row *found, const struct range *ranges, int parts,
                    struct problem *problem)
{
    enum format format = results->plan->settings.format;
    bool placed = sync_results(results, problem) && remove_files(results->options->output, SETTINGS_NAME, problem) &&
                  (format == FORMAT_NIFTI  ? finish_maps(results, problem)
                   : format == FORMAT_JPEG ? move_series(results, problem)
                                           : move_parts(results, parts, problem));
    temporary_remove(results->staging);
    json_t *settings = row_settings(NULL, found);
    if (format == FORMAT_JPEG)
        json_object_set_new(settings, "black_and_white", jpeg_settings(&results->plan->settings.analysis, ranges));
    placed = placed && write_settings(results->options, results->plan, settings, problem);
    json_decref(settings);
    return placed;
}
