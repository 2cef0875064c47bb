// Writes and reads storage folders. A slice's file holds its voxels as they are in the source, little-endian.
#include "storage.h"

#include "boxes.h"
#include "file_io.h"
#include "output.h"
#include "parse.h"
#include "progress.h"
#include "temporary.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_VOXELS = 1 << 16, MOST_SLICES = 1 << 24 };

static bool slice_path(char path[PATH_MAX], const char *folder, const struct volume_box *box, struct problem *problem)
{
    return format_path(path, problem, "%s/t%04" PRId64 "-z%04" PRId64 ".raw", folder, box->start[3], box->start[2]);
}

static void swap_voxels(enum voxel_type type, void *voxels, int64_t count)
{
    swap_little_endian(voxels, count, type == VOXEL_RGB ? 1 : voxel_bytes(type));
}

static bool check_slice_count(const struct volume_info *info, struct problem *problem)
{
    return slice_count(info->size) <= MOST_SLICES ||
           problem_set(problem, "storage folders take at most %d slices", MOST_SLICES);
}

static bool write_slice(struct volume *volume, const struct volume_box *slice, const char *folder, const char *shown,
                        void *buffer, struct problem *problem)
{
    char path[PATH_MAX];
    if (!slice_path(path, folder, slice, problem))
        return false;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return file_problem(problem, shown);
    enum voxel_type type = volume_info(volume)->type;
    int64_t step[AXES];
    contiguous_step(slice->size, COPY_VOXELS, step);
    bool written = true;
    for (int64_t k = 0; written && k < box_count(slice->size, step); k++) {
        struct volume_box part = nth_box(slice, step, k);
        if ((written = volume_read(volume, &part, buffer, problem)))
            swap_voxels(type, buffer, volume_of(part.size));
        written = written && write_all(file, shown, buffer, volume_of(part.size) * voxel_bytes(type), problem);
    }
    return close_written(file, shown, written, problem);
}

static bool write_storage_index(const struct index_head *head, const char *folder, int nth, int count,
                                struct problem *problem)
{
    struct output *output = begin_index(folder, STORAGE_KIND, head, problem);
    if (!output)
        return false;
    FILE *file = output_stream(output);
    fputs("# time,slice\n", file);
    const int64_t *size = head->info.size;
    for (int64_t slice = nth; slice < slice_count(size); slice += count)
        fprintf(file, "holds %" PRId64 ",%" PRId64 "\n", slice / size[2], slice % size[2]);
    return output_commit(output, problem);
}

static bool is_empty(const char *folder, struct problem *problem)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return file_problem(problem, folder);
    bool empty = true;
    // The root of a disk has lost+found.
    for (struct dirent *entry; empty && (entry = readdir(listing));)
        empty = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") || !strcmp(entry->d_name, "lost+found");
    closedir(listing);
    return empty || problem_set(problem, "%s: a storage folder must be new or empty, and named once", folder);
}

bool deal_slices(struct volume *volume, char *const *folders, int count, struct problem *problem)
{
    struct index_head head = {new_index_id(), *volume_info(volume)};
    struct volume_box image = box_of_size(head.info.size);
    const char **staging = calloc(count, sizeof *staging);
    void *buffer = malloc(COPY_VOXELS * sizeof(double));
    char prefix[PATH_MAX];
    bool done = ((staging && buffer) || out_of_memory(problem)) && check_slice_count(&head.info, problem);
    for (int k = 0; done && k < count; k++)
        done = make_folders(folders[k], problem) && is_empty(folders[k], problem) &&
               format_path(prefix, problem, "%s/.partial-", folders[k]) &&
               (staging[k] = temporary_folder(prefix, problem));

    progress_begin("Dealing", slice_count(image.size));
    for (int64_t nth = 0; done && nth < slice_count(image.size); nth++) {
        struct volume_box slice = nth_slice(&image, nth);
        done = write_slice(volume, &slice, staging[nth % count], folders[nth % count], buffer, problem);
        progress_advance(1);
    }
    progress_end();

    for (int k = 0; done && k < count; k++)
        done = move_files(staging[k], folders[k], problem) && write_storage_index(&head, folders[k], k, count, problem);
    for (int k = 0; staging && k < count; k++)
        temporary_remove(staging[k]);
    free(staging);
    free(buffer);
    return done;
}

static bool make_held(struct storage *storage, struct problem *problem)
{
    if (storage->held)
        return true;
    return check_slice_count(&storage->head.info, problem) &&
           ((storage->held = calloc(held_bytes(&storage->head.info), 1)) || out_of_memory(problem));
}

static bool note_slice(void *context, const char *word, const char *rest, struct problem *problem)
{
    struct storage *storage = context;
    const int64_t *size = storage->head.info.size;
    int64_t at[2];
    if (strcmp(word, "holds") != 0)
        return problem_set(problem, "expected \"holds TIME,SLICE\"");
    if (!make_held(storage, problem) || !parse_integers(rest, 0, INT32_MAX, at, 2, 2, problem))
        return false;
    if (at[0] >= size[3] || at[1] >= size[2])
        return problem_set(problem, "the image has no slice %" PRId64 " at time %" PRId64, at[1], at[0]);
    int64_t slice = at[0] * size[2] + at[1];
    storage->held[slice / 8] |= 1 << slice % 8;
    return true;
}

struct storage *storage_open(const char *folder, struct problem *problem)
{
    size_t length = strlen(folder) + 1;
    struct storage *storage = calloc(1, sizeof *storage + length);
    if (!storage) {
        out_of_memory(problem);
        return NULL;
    }
    memcpy(storage->folder, folder, length);
    if (read_index(folder, STORAGE_KIND, &storage->head, note_slice, storage, problem) && make_held(storage, problem))
        return storage;
    storage_close(storage);
    return NULL;
}

void storage_close(struct storage *storage)
{
    if (storage)
        free(storage->held);
    free(storage);
}

static bool read_rows(int file, const char *path, const struct volume_info *info, const struct volume_box *box,
                      char *voxels, struct problem *problem)
{
    struct stat status;
    int64_t bytes = (int64_t)voxel_bytes(info->type), expected = info->size[0] * info->size[1] * bytes;
    if (fstat(file, &status) != 0)
        return file_problem(problem, path);
    if (status.st_size != expected)
        return problem_set(problem, "%s: has %" PRId64 " bytes, but the index asks for %" PRId64, path,
                           (int64_t)status.st_size, expected);
    int64_t rows = box->size[0] == info->size[0] ? box->size[1] : 1, run = rows * box->size[0] * bytes;
    for (int64_t y = 0; y < box->size[1]; y += rows, voxels += run)
        if (!read_at(file, path, voxels, run, ((box->start[1] + y) * info->size[0] + box->start[0]) * bytes, problem))
            return false;
    return true;
}

bool storage_read(const struct storage *storage, const struct volume_box *box, void *voxels, struct problem *problem)
{
    char path[PATH_MAX];
    if (!slice_path(path, storage->folder, box, problem))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file_problem(problem, path);
    bool read = read_rows(file, path, &storage->head.info, box, voxels, problem);
    close(file);
    if (read)
        swap_voxels(storage->head.info.type, voxels, volume_of(box->size));
    return read;
}
