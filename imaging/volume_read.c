// Cuts boxes out of a volume's source, and brings their voxels into this machine's form.
#include "box_runs.h"
#include "progress.h"
#include "temporary.h"
#include "volume_internal.h"

#include <errno.h>
#include <nifti2_io.h>
#include <stdlib.h>
#include <unistd.h>

// Copying a gap of this many bytes between two rows costs less than one more system call.
enum { LONGEST_GAP = 2048, BUFFER_BYTES = 1 << 16 };

int64_t volume_voxel_count(const struct volume_info *info)
{
    return info->size[0] * info->size[1] * info->size[2] * info->size[3];
}

size_t stored_voxel_bytes(const struct volume *volume)
{
    int conversion = volume->encoding.conversion;
    return conversion == FROM_RGBA ? 4 : conversion == FROM_LONG_DOUBLE ? 16 : voxel_bytes(volume->info.type);
}

// `stored` is spoilt. Without a conversion it may be `voxels` itself.
static void decode(const struct volume *volume, uint8_t *stored, int64_t count, uint8_t *voxels)
{
    size_t size = stored_voxel_bytes(volume);
    if (volume->encoding.swapped && size > 1 && volume->info.type != VOXEL_RGB)
        nifti_swap_Nbytes(count, (int)size, stored);
    if (volume->encoding.conversion == FROM_RGBA) {
        for (int64_t i = 0; i < count; i++)
            memcpy(voxels + 3 * i, stored + 4 * i, 3);
    } else if (volume->encoding.conversion == FROM_LONG_DOUBLE) {
        for (int64_t i = 0; i < count; i++) {
            long double wide;
            memcpy(&wide, stored + 16 * i, sizeof wide);
            memcpy(voxels + 8 * i, &(double){(double)wide}, 8);
        }
    } else if (voxels != stored) {
        memcpy(voxels, stored, count * size);
    }
}

static bool read_stored(struct volume *volume, int64_t first, int64_t count, void *bytes, struct problem *problem)
{
    int64_t size = (int64_t)stored_voxel_bytes(volume);
    return volume->source->read(volume->source, first * size, count * size, bytes, problem);
}

static bool read_run(struct volume *volume, int64_t first, int64_t count, uint8_t *voxels, struct problem *problem)
{
    uint8_t buffer[BUFFER_BYTES];
    bool direct = volume->encoding.conversion == AS_GIVEN;
    int64_t most = direct ? count : BUFFER_BYTES / (int64_t)stored_voxel_bytes(volume);
    for (int64_t done = 0; done < count; done += most) {
        int64_t piece = count - done < most ? count - done : most;
        uint8_t *stored = direct ? voxels : buffer;
        if (!read_stored(volume, first + done, piece, stored, problem))
            return false;
        decode(volume, stored, piece, voxels + done * voxel_bytes(volume->info.type));
    }
    return true;
}

// How many runs, from `index` on, lie close enough together to be read at once.
static int64_t close_rows(const struct volume *volume, const struct box_runs *runs, int64_t index)
{
    int64_t size = (int64_t)stored_voxel_bytes(volume), stride = volume->info.size[0];
    if (runs->first_axis != 1 || (stride - runs->length) * size > LONGEST_GAP)
        return 1;
    int64_t fitting = BUFFER_BYTES / (stride * size), left = runs->box->size[1] - index % runs->box->size[1];
    return fitting < 1 ? 1 : fitting < left ? fitting : left;
}

static bool read_rows(struct volume *volume, int64_t first, int64_t length, int64_t rows, uint8_t *voxels,
                      struct problem *problem)
{
    if (rows == 1)
        return read_run(volume, first, length, voxels, problem);
    uint8_t buffer[BUFFER_BYTES];
    int64_t stride = volume->info.size[0];
    if (!read_stored(volume, first, (rows - 1) * stride + length, buffer, problem))
        return false;
    for (int64_t row = 0; row < rows; row++)
        decode(volume, buffer + row * stride * stored_voxel_bytes(volume), length,
               voxels + row * length * voxel_bytes(volume->info.type));
    return true;
}

static bool copy_held(const struct volume *volume, const struct volume_box *box, uint8_t *voxels)
{
    struct volume_box within = *box;
    for (int axis = 0; axis < 4; axis++)
        within.start[axis] -= volume->held_box.start[axis];
    struct box_runs runs;
    struct problem outside;
    if (!box_runs_find(&runs, volume->held_box.size, &within, &outside))
        return false;
    size_t size = voxel_bytes(volume->info.type);
    for (int64_t index = 0; index < runs.count; index++)
        memcpy(voxels + index * runs.length * size, volume->held + box_run_start(&runs, index) * size,
               runs.length * size);
    return true;
}

bool volume_read(struct volume *volume, const struct volume_box *box, void *voxels, struct problem *problem)
{
    if (volume->held && copy_held(volume, box, voxels))
        return true;
    struct box_runs runs;
    bool sound = box_runs_find(&runs, volume->info.size, box, problem), sequential = volume->source->sequential;
    if (sequential)
        pthread_mutex_lock(&volume->turn);
    for (int64_t index = 0, rows; sound && index < runs.count; index += rows) {
        rows = close_rows(volume, &runs, index);
        sound = read_rows(volume, box_run_start(&runs, index), runs.length, rows,
                          (uint8_t *)voxels + index * runs.length * voxel_bytes(volume->info.type), problem);
    }
    if (sequential)
        pthread_mutex_unlock(&volume->turn);
    return sound;
}

bool volume_read_values(struct volume *volume, const struct volume_box *box, double *values, struct problem *problem)
{
    if (!volume_read(volume, box, values, problem))
        return false;
    voxels_to_values(&volume->info, values, box->size[0] * box->size[1] * box->size[2] * box->size[3], values);
    return true;
}

bool volume_hold(struct volume *volume, const struct volume_box *box, struct problem *problem)
{
    uint8_t *voxels =
        malloc(box->size[0] * box->size[1] * box->size[2] * box->size[3] * voxel_bytes(volume->info.type));
    if (!voxels)
        return problem_set(problem, "out of memory");
    // A gzip stream's checksum is at its end.
    const int64_t *size = volume->info.size;
    struct volume_box last = {{size[0] - 1, size[1] - 1, size[2] - 1, size[3] - 1}, {1, 1, 1, 1}};
    bool has_last = true;
    for (int axis = 0; axis < 4; axis++)
        has_last = has_last && box->start[axis] + box->size[axis] == size[axis];
    if (!volume_read(volume, box, voxels, problem) ||
        (!has_last && !volume_read(volume, &last, &(double){0}, problem))) {
        free(voxels);
        return false;
    }
    free(volume->held);
    volume->held = voxels;
    volume->held_box = *box;
    return true;
}

// Returns the length of the header that it wrote, or 0.
static size_t copy_as_nifti(struct volume *volume, int file, const char *shown, struct problem *problem)
{
    uint8_t buffer[4 * BUFFER_BYTES];
    size_t start = make_nifti_header(&volume->info, "", true, buffer), size = voxel_bytes(volume->info.type);
    int64_t count = volume_voxel_count(&volume->info), most = (int64_t)(sizeof buffer / size);
    bool written = write_at(file, buffer, start, 0, problem);
    for (int64_t done = 0; written && done < count; done += most) {
        int64_t piece = count - done < most ? count - done : most;
        if (!read_run(volume, done, piece, buffer, problem))
            return 0;
        written = write_at(file, buffer, piece * size, (int64_t)(start + done * size), problem);
        progress_advance(piece);
    }
    if (!written)
        problem_set(problem, "cannot unpack into %s: %s", shown, problem->text);
    return written ? start : 0;
}

bool volume_unpack(struct volume *volume, const char *folder, struct problem *problem)
{
    if (!volume->source->sequential)
        return true;
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s/unpacked.partial-", folder ? folder : "");
    int file;
    const char *path = temporary_file(folder ? prefix : NULL, &file, problem);
    if (!path)
        return false;
    int64_t count = volume_voxel_count(&volume->info);
    progress_begin("Unpacking", count);
    snprintf(prefix, sizeof prefix, "%s%.*s%s", folder ? "" : "$TMPDIR (", (int)(strrchr(path, '/') - path), path,
             folder ? "" : ")");
    struct file_span span = {.start = (int64_t)copy_as_nifti(volume, file, prefix, problem),
                             .count = count * (int64_t)voxel_bytes(volume->info.type)};
    progress_end();
    close(file);
    struct source *copy = span.start ? file_source(path, span, problem) : NULL;
    temporary_remove(copy ? volume->temporary : path);
    if (!copy)
        return false;
    volume->source->close(volume->source);
    volume->source = copy;
    volume->encoding = (struct encoding){0};
    volume->temporary = path;
    snprintf(volume->path, sizeof volume->path, "%s", path);
    *volume->options.raw = '\0';
    return true;
}
