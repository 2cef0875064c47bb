// Writes float32 NIfTI files by position.
#include "float_volume.h"

#include "box_runs.h"
#include "output.h"
#include "volume_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct float_volume {
    struct output *output;
    uint8_t header[MOST_NIFTI_HEADER_BYTES];
    size_t header_bytes;
};

bool write_at(int descriptor, const void *bytes, size_t count, int64_t offset, struct problem *problem)
{
    for (size_t done = 0; done < count;) {
        ssize_t put = pwrite(descriptor, (const char *)bytes + done, count - done, offset + (int64_t)done);
        if (put < 0 && errno != EINTR)
            return problem_set(problem, "%s", strerror(errno));
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

// A disk that is too small is then reported before the work, where the file system can tell.
static bool reserve(int file, const struct volume_info *info, struct problem *problem)
{
    int64_t bytes = float_volume_data_offset(info->size) + volume_voxel_count(info) * (int64_t)sizeof(float);
    return fallocate(file, 0, 0, bytes) == 0 ||
           ((errno == EOPNOTSUPP || errno == EINTR) && ftruncate(file, bytes) == 0) ||
           problem_set(problem, "%s", strerror(errno));
}

static size_t make_header(struct volume_info info, const char *description, uint8_t header[MOST_NIFTI_HEADER_BYTES])
{
    info.type = VOXEL_FLOAT32;
    info.slope = 1;
    info.intercept = 0;
    return make_nifti_header(&info, description ? description : "", false, header);
}

struct float_volume *float_volume_create(const char *path, const struct volume_info *info, const char *description,
                                         struct problem *problem)
{
    struct float_volume *volume = calloc(1, sizeof *volume);
    if (!volume) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    volume->header_bytes = make_header(*info, description, volume->header);
    if ((volume->output = output_open(path, problem))) {
        if (output_temporary_path(volume->output) ? reserve(fileno(output_stream(volume->output)), info, problem)
                                                  : problem_set(problem, "not a regular file"))
            return volume;
        problem_set(problem, "cannot write %s: %s", path, problem->text);
    }
    float_volume_abandon(volume);
    return NULL;
}

bool float_volume_begin(int descriptor, const struct volume_info *info, const char *description,
                        struct problem *problem)
{
    uint8_t header[MOST_NIFTI_HEADER_BYTES];
    return reserve(descriptor, info, problem) &&
           write_at(descriptor, header, make_header(*info, description, header), 0, problem);
}

bool float_volume_fill(int descriptor, const int64_t size[4], float value, struct problem *problem)
{
    float values[1 << 15];
    const int64_t most = sizeof values / sizeof *values, count = size[0] * size[1] * size[2] * size[3];
    for (int64_t k = 0; k < most; k++)
        values[k] = value;
    for (int64_t done = 0; done < count; done += most)
        if (!write_at(descriptor, values, MIN(most, count - done) * sizeof *values,
                      float_volume_data_offset(size) + done * (int64_t)sizeof *values, problem))
            return false;
    return true;
}

const char *float_volume_temporary_path(const struct float_volume *volume)
{
    return output_temporary_path(volume->output);
}

int64_t float_volume_data_offset(const int64_t size[4])
{
    return (int64_t)nifti_header_bytes(size);
}

bool float_volume_write(int descriptor, const int64_t size[4], const struct volume_box *box, const float *values,
                        struct problem *problem)
{
    struct box_runs runs;
    bool written = box_runs_find(&runs, size, box, problem);
    for (int64_t index = 0; written && index < runs.count; index++)
        written =
            write_at(descriptor, values + index * runs.length, runs.length * sizeof *values,
                     float_volume_data_offset(size) + box_run_start(&runs, index) * (int64_t)sizeof *values, problem);
    return written;
}

bool float_volume_finish(struct float_volume *volume, struct problem *problem)
{
    fwrite(volume->header, 1, volume->header_bytes, output_stream(volume->output));
    bool whole = output_commit(volume->output, problem);
    free(volume);
    return whole;
}

void float_volume_abandon(struct float_volume *volume)
{
    if (volume)
        output_discard(volume->output);
    free(volume);
}
