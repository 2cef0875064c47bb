// Creates the unfinished outputs, and puts them in place.
#include "results.h"

#include "file_io.h"
#include "jpeg_series.h"
#include "leftovers.h"
#include "maps.h"
#include "settings_file.h"
#include "temporary.h"
#include "unfinished.h"
#include "unstitched.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

// Opened now, so that what cannot be replaced is refused before the work.
static bool open_outputs(struct results *results, struct problem *problem)
{
    char path[PATH_MAX];
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++) {
        if (!format_path(path, problem, "%s/%s.nii", results->options->output, nth_name(results->plan, nth)) ||
            !(results->outputs[nth] = output_open(path, problem)))
            return false;
        if (!output_temporary_path(results->outputs[nth]))
            return problem_set(problem, "cannot write %s: not a regular file", path);
    }
    return true;
}

static bool open_staging(struct results *results, struct problem *problem)
{
    struct destination *destination = &results->destination;
    char path[PATH_MAX];
    if (destination->durable)
        return format_path(path, problem, "%s/" UNFINISHED_NAME, destination->folder) &&
               claim_unfinished(path, problem) && (realpath(path, destination->staging) || file_problem(problem, path));
    return format_path(path, problem, "%s/" PARTIAL, destination->folder) &&
           (results->temporary = temporary_folder(path, problem)) &&
           format_path(destination->staging, problem, "%s", results->temporary);
}

static bool create_files(struct results *results, struct problem *problem)
{
    const struct plan *plan = results->plan;
    char path[PATH_MAX];
    if (plan->settings.format == FORMAT_UNSTITCHED)
        return unstitched_begin(plan, &results->destination, &results->first_offset, problem);
    for (int nth = 0; plan->settings.format == FORMAT_JPEG && nth < feature_count(&plan->settings.analysis); nth++)
        if (!format_path(path, problem, "%s/%s", results->destination.staging, nth_name(plan, nth)) ||
            !make_folders(path, problem))
            return false;
    return create_maps(plan, &results->destination, &results->head.info, problem);
}

static void empty_folder(const char *folder)
{
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(dirfd(listing), entry->d_name);
    if (listing)
        closedir(listing);
}

// A new id makes any checkpoint of the earlier files another call's.
static bool resume_or_create(struct results *results, uint64_t checksum, struct problem *problem)
{
    struct destination *destination = &results->destination;
    struct plan *plan = results->plan;
    struct unfinished old,
        note = {job_fingerprint(plan, &results->head.info, checksum), destination->id, .parts = destination->parts};
    bool has_old = read_unfinished(destination->staging, &old);
    if (has_old && old.fingerprint == note.fingerprint && adopt_sizes(plan, old.block, old.chunk)) {
        destination->id = results->head.id = old.id;
        destination->parts = old.parts;
        return plan->settings.format != FORMAT_UNSTITCHED || create_files(results, problem);
    }
    if (has_old)
        cli_note("%s was for other settings or voxels, or more --memory, so the work starts afresh",
                 destination->staging);
    memcpy(note.block, plan->block, sizeof note.block);
    memcpy(note.chunk, plan->chunk, sizeof note.chunk);
    if (!forget_unfinished(destination->staging, problem))
        return false;
    empty_folder(destination->staging);
    return create_files(results, problem) && write_unfinished(destination->staging, &note, problem);
}

bool results_begin(struct results *results, const struct options *options, struct plan *plan,
                   const struct volume_info *image, int parts, bool durable, uint64_t checksum, struct problem *problem)
{
    *results = (struct results){.options = options, .plan = plan, .head = {new_index_id(), map_info(plan, image)}};
    results->destination = (struct destination){.id = results->head.id, .parts = parts, .durable = durable};
    enum format format = plan->settings.format;
    if (format == FORMAT_JPEG && larger(map_size(plan)[0], map_size(plan)[1]) > LONGEST_JPEG_SIDE)
        return problem_set(problem, "a JPEG's sides are at most %d pixels: use --format nifti", LONGEST_JPEG_SIDE);
    if (format == FORMAT_UNSTITCHED && has_index(options->output, STORAGE_KIND))
        return problem_set(problem, "%s: this is a storage folder, whose index would be lost", options->output);
    return format_path(results->destination.folder, problem, "%s", options->output) &&
           (format != FORMAT_NIFTI || open_outputs(results, problem)) && open_staging(results, problem) &&
           (durable ? resume_or_create(results, checksum, problem) : create_files(results, problem));
}

bool results_name_source(const struct results *results, const char *name, struct source *source,
                         struct problem *problem)
{
    struct source link = {0};
    if (!results->destination.durable || !source->is_copy)
        return true;
    if (!format_path(link.path, problem, "%s/.%s", results->destination.staging, name))
        return false;
    unlink(link.path);
    bool linked = symlink(source->path, link.path) == 0 || file_problem(problem, link.path);
    *source = link;
    return linked;
}

static bool move_maps(struct results *results, struct problem *problem)
{
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++)
        if (!output_commit(results->outputs[nth], problem))
            return false;
    return true;
}

// The pictures of an earlier run go first, as there may be more of them.
static bool move_series(const struct results *results, struct problem *problem)
{
    char from[PATH_MAX], to[PATH_MAX];
    for (int nth = 0; nth < feature_count(&results->plan->settings.analysis); nth++) {
        const char *name = nth_name(results->plan, nth);
        if (!format_path(from, problem, "%s/%s", results->destination.staging, name) ||
            !format_path(to, problem, "%s/%s", results->options->output, name) ||
            !remove_files(to, JPEG_PATTERN, problem) || !move_files(from, to, problem))
            return false;
    }
    return true;
}

static bool move_parts(const struct results *results, struct problem *problem)
{
    const char *folder = results->options->output;
    const struct analysis *analysis = &results->plan->settings.analysis;
    char pattern[PATH_MAX];
    for (int nth = 0; nth < feature_count(analysis); nth++)
        if (!format_path(pattern, problem, "%s.[0-9]*.uso", nth_name(results->plan, nth)) ||
            !remove_files(folder, pattern, problem))
            return false;
    return move_files(results->destination.staging, folder, problem) &&
           write_unstitched_index(folder, &results->head, analysis, results->destination.parts, problem);
}

// All is on the disk before anything of an earlier run goes.
static bool sync_results(const struct results *results, struct problem *problem)
{
    const struct destination *destination = &results->destination;
    const struct analysis *analysis = &results->plan->settings.analysis;
    enum format format = results->plan->settings.format;
    char path[PATH_MAX];
    bool synced = format == FORMAT_JPEG || sync_files(destination->staging, problem);
    for (int nth = 0; synced && format != FORMAT_UNSTITCHED && nth < feature_count(analysis); nth++)
        if (format == FORMAT_JPEG)
            synced = format_path(path, problem, "%s/%s", destination->staging, nth_name(results->plan, nth)) &&
                     sync_files(path, problem);
        else
            synced = staged_map_path(path, destination, analysis, nth, problem) &&
                     output_take(results->outputs[nth], path, problem);
    return synced;
}

bool results_commit(struct results *results, const struct row *found, const struct range *ranges,
                    struct problem *problem)
{
    enum format format = results->plan->settings.format;
    const char *staging = results->destination.staging;
    bool placed = (results->temporary || forget_unfinished(staging, problem)) && sync_results(results, problem) &&
                  remove_files(results->options->output, SETTINGS_NAME, problem) &&
                  (format == FORMAT_NIFTI  ? move_maps(results, problem)
                   : format == FORMAT_JPEG ? move_series(results, problem)
                                           : move_parts(results, problem));
    if (results->temporary)
        temporary_remove(results->temporary);
    else
        remove_tree(AT_FDCWD, staging);
    json_t *settings = row_settings(NULL, found);
    if (format == FORMAT_JPEG)
        json_object_set_new(settings, "black_and_white", jpeg_settings(&results->plan->settings.analysis, ranges));
    placed = placed && write_settings(results->options, results->plan, settings, problem);
    json_decref(settings);
    return placed;
}
