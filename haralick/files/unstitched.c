// Writes unstitched output, and reads it back into NIfTI maps. docs/haralick.md has the format.
#include "unstitched.h"

#include "boxes.h"
#include "file_io.h"
#include "float_volume.h"
#include "output.h"
#include "parse.h"
#include "progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_VALUES = 1 << 18, MOST_PARTS = 1 << 20 };

struct part_head {
    char magic[8];
    uint64_t id;
};

_Static_assert(sizeof(struct part_head) == PART_HEAD_BYTES, "the format says so");

static struct part_head part_head(uint64_t id)
{
    struct part_head head = {{'C', 'A', 'P', 'U', 'S', 'O', '1', '\n'}, id};
    swap_little_endian(&head.id, 1, sizeof head.id);
    return head;
}

static bool part_path(char path[PATH_MAX], const char *folder, enum feature feature, int part, struct problem *problem)
{
    return format_path(path, problem, "%s/%s.%d.uso", folder, feature_names[feature], part);
}

static bool write_part(const struct destination *destination, enum feature feature, int part, int64_t offset,
                       const void *head, size_t head_bytes, const float *values, size_t count, struct problem *problem)
{
    char path[PATH_MAX], shown[PATH_MAX];
    if (!part_path(path, destination->staging, feature, part, problem) ||
        !part_path(shown, destination->folder, feature, part, problem))
        return false;
    int file = open(path, O_WRONLY | O_CLOEXEC | (offset ? 0 : O_CREAT), 0666);
    if (file < 0)
        return file_problem(problem, path);
    bool written = write_all_at(file, shown, head, head_bytes, offset, problem) &&
                   write_all_at(file, shown, values, count * sizeof *values, offset + (int64_t)head_bytes, problem) &&
                   (!destination->durable || fdatasync(file) == 0 || file_problem(problem, shown));
    return close_written(file, shown, written, problem);
}

bool unstitched_write(const struct destination *destination, const struct analysis *analysis, int part, int64_t offset,
                      const struct volume_box *box, float *maps, struct problem *problem)
{
    struct volume_box place = *box;
    size_t count = volume_of(box->size);
    swap_little_endian(&place, sizeof place / sizeof(int64_t), sizeof(int64_t));
    swap_little_endian(maps, feature_count(analysis) * count, sizeof *maps);
    for (int nth = 0; nth < feature_count(analysis); nth++, maps += count)
        if (!write_part(destination, nth_feature(analysis, nth), part, offset, &place, sizeof place, maps, count,
                        problem))
            return false;
    return true;
}

static bool write_blank(const struct destination *destination, const struct analysis *analysis,
                        const struct volume_box *box, int64_t *offset, struct problem *problem)
{
    int64_t step[AXES];
    contiguous_step(box->size, COPY_VALUES / feature_count(analysis), step);
    float *blank = malloc(COPY_VALUES * sizeof *blank);
    bool written = blank || out_of_memory(problem);
    for (int64_t nth = 0; written && nth < box_count(box->size, step); nth++) {
        struct volume_box part = nth_box(box, step, nth);
        for (int64_t k = 0; k < feature_count(analysis) * volume_of(part.size); k++)
            blank[k] = NAN;
        written = unstitched_write(destination, analysis, 0, *offset, &part, blank, problem);
        *offset += record_bytes(1, volume_of(part.size));
    }
    free(blank);
    return written;
}

bool unstitched_begin(const struct plan *plan, const struct destination *destination, int64_t *offset,
                      struct problem *problem)
{
    const struct analysis *analysis = &plan->settings.analysis;
    struct destination unsynced = *destination;
    struct part_head head = part_head(destination->id);
    unsynced.durable = false;
    for (int k = 0; k < feature_count(analysis) * destination->parts; k++)
        if (!write_part(&unsynced, nth_feature(analysis, k / destination->parts), k % destination->parts, 0, &head,
                        sizeof head, NULL, 0, problem))
            return false;
    *offset = sizeof head;
    struct volume_box active = place_in_map(plan, &plan->active), around[2 * AXES];
    for (int k = 0, count = boxes_around(&active, map_size(plan), around); k < count; k++)
        if (!write_blank(&unsynced, analysis, &around[k], offset, problem))
            return false;
    return !destination->durable || sync_files(destination->staging, problem);
}

bool write_unstitched_index(const char *folder, const struct index_head *head, const struct analysis *analysis,
                            int parts, struct problem *problem)
{
    struct output *output = begin_index(folder, UNSTITCHED_KIND, head, problem);
    if (!output)
        return false;
    FILE *file = output_stream(output);
    for (int nth = 0; nth < feature_count(analysis); nth++)
        fprintf(file, "feature %s\n", feature_names[nth_feature(analysis, nth)]);
    fprintf(file, "parts %d\n", parts);
    return output_commit(output, problem);
}

struct stitching {
    const char *folder;
    struct index_head head;
    struct analysis analysis; // only its features
    int64_t parts;
    float *buffer;

    // The map being written.
    char target_path[PATH_MAX];
    int target;
    int64_t placed;
};

static bool note_entry(void *context, const char *word, const char *rest, struct problem *problem)
{
    struct stitching *stitching = context;
    if (strcmp(word, "parts") == 0)
        return parse_integer(rest, 1, MOST_PARTS, &stitching->parts, problem);
    if (strcmp(word, "feature") != 0)
        return problem_set(problem, "expected \"feature NAME\" or \"parts N\"");
    int feature = parse_choice(rest, feature_names, problem);
    stitching->analysis.features |= feature < 0 ? 0 : 1U << feature;
    return feature >= 0;
}

static bool lies_in(const struct volume_box *box, const int64_t size[AXES])
{
    for (int axis = 0; axis < AXES; axis++)
        if (box->start[axis] < 0 || box->size[axis] < 1 || box->size[axis] > size[axis] - box->start[axis])
            return false;
    return true;
}

// Copies the record at `*offset` into the map, and moves past it.
static bool place_record(struct stitching *stitching, int file, const char *path, int64_t *offset,
                         struct problem *problem)
{
    const int64_t *size = stitching->head.info.size;
    struct volume_box box;
    if (!read_at(file, path, &box, sizeof box, *offset, problem))
        return false;
    swap_little_endian(&box, sizeof box / sizeof(int64_t), sizeof(int64_t));
    if (!lies_in(&box, size))
        return problem_set(problem, "%s: the record at byte %" PRId64 " lies outside the map", path, *offset);
    *offset += sizeof box;
    int64_t step[AXES];
    contiguous_step(box.size, COPY_VALUES, step);
    for (int64_t k = 0; k < box_count(box.size, step); k++) {
        struct volume_box part = nth_box(&box, step, k);
        int64_t count = volume_of(part.size);
        if (!read_at(file, path, stitching->buffer, count * sizeof(float), *offset, problem))
            return false;
        swap_little_endian(stitching->buffer, count, sizeof(float));
        if (!float_volume_write(stitching->target, size, &part, stitching->buffer, problem))
            return problem_set(problem, "%s: %s", stitching->target_path, problem->text);
        *offset += count * (int64_t)sizeof(float);
        stitching->placed += count;
        progress_advance(count);
    }
    return true;
}

static bool place_part(struct stitching *stitching, enum feature feature, int part, struct problem *problem)
{
    char path[PATH_MAX];
    if (!part_path(path, stitching->folder, feature, part, problem))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file_problem(problem, path);
    struct stat status;
    struct part_head head, expected = part_head(stitching->head.id);
    bool placed = (fstat(file, &status) == 0 || file_problem(problem, path)) &&
                  read_at(file, path, &head, sizeof head, 0, problem) &&
                  (memcmp(&head, &expected, sizeof head) == 0 ||
                   problem_set(problem, "%s: this file is not from the run that " INDEX_NAME " describes", path));
    for (int64_t offset = sizeof head; placed && offset < status.st_size;)
        placed = place_record(stitching, file, path, &offset, problem);
    close(file);
    return placed;
}

static bool stitch_feature(struct stitching *stitching, enum feature feature, const char *output,
                           struct float_volume **map, struct problem *problem)
{
    const char *name = feature_names[feature];
    if (!format_path(stitching->target_path, problem, "%s/%s.nii", output, name) ||
        !(*map = float_volume_create(stitching->target_path, &stitching->head.info, name, problem)))
        return false;
    if ((stitching->target = open(float_volume_temporary_path(*map), O_WRONLY | O_CLOEXEC)) < 0)
        return file_problem(problem, stitching->target_path);
    stitching->placed = 0;
    bool placed = true;
    for (int part = 0; placed && part < stitching->parts; part++)
        placed = place_part(stitching, feature, part, problem);
    int64_t windows = volume_of(stitching->head.info.size);
    return close_written(stitching->target, stitching->target_path, placed, problem) &&
           (stitching->placed == windows ||
            problem_set(problem, "%s: the files of %s hold %" PRId64 " values, but the map has %" PRId64,
                        stitching->folder, name, stitching->placed, windows));
}

bool stitch_folder(const char *folder, const char *output, struct problem *problem)
{
    struct stitching stitching = {.folder = folder};
    if (!read_index(folder, UNSTITCHED_KIND, &stitching.head, note_entry, &stitching, problem))
        return false;
    int features = feature_count(&stitching.analysis);
    if (!features || !stitching.parts)
        return problem_set(problem, "%s/" INDEX_NAME ": the file is truncated", folder);

    struct float_volume *maps[FEATURES] = {0};
    stitching.buffer = malloc(COPY_VALUES * sizeof(float));
    bool done = (stitching.buffer || out_of_memory(problem)) && make_folders(output, problem);
    progress_begin("Stitching", features * volume_of(stitching.head.info.size));
    for (int nth = 0; done && nth < features; nth++)
        done = stitch_feature(&stitching, nth_feature(&stitching.analysis, nth), output, &maps[nth], problem);
    progress_end();
    for (int nth = 0; nth < features; nth++)
        if (done)
            done = float_volume_finish(maps[nth], problem);
        else
            float_volume_abandon(maps[nth]);
    free(stitching.buffer);
    return done;
}
