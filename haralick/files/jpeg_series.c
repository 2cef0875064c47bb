// Normalises a slice of a map and writes it, row by row.
#include "jpeg_series.h"

#include "file_io.h"
#include "picture.h"

#include <inttypes.h>
#include <stdlib.h>

static void shade(const float *values, int64_t count, struct range range, uint8_t *greys)
{
    double scale = range.high > range.low ? 255 / (range.high - range.low) : 0;
    for (int64_t k = 0; k < count; k++)
        greys[k] = isnan(values[k]) ? 0 : (uint8_t)lrint((values[k] - range.low) * scale);
}

static bool write_rows(struct volume *map, const struct volume_box *slice, struct range range,
                       struct picture_writer *picture, struct problem *problem)
{
    int64_t step[AXES];
    contiguous_step(slice->size, LONGEST_JPEG_SIDE, step);
    float *values = malloc(volume_of(step) * sizeof *values);
    uint8_t *greys = malloc(volume_of(step));
    bool written = (values && greys) || out_of_memory(problem);
    for (int64_t k = 0; values && greys && written && k < box_count(slice->size, step); k++) {
        struct volume_box rows = nth_box(slice, step, k);
        if ((written = volume_read(map, &rows, values, problem)))
            shade(values, volume_of(rows.size), range, greys);
        written = written && picture_write(picture, greys, (int)rows.size[1], problem);
    }
    free(values);
    free(greys);
    return written;
}

bool write_jpeg_slice(const char *staging, enum feature feature, int64_t slice, struct range range,
                      struct problem *problem)
{
    char path[PATH_MAX];
    const char *name = feature_names[feature];
    struct volume *map =
        format_path(path, problem, "%s/%s.nii", staging, name) ? volume_open(path, NULL, problem) : NULL;
    if (!map)
        return false;
    struct volume_box whole = box_of_size(volume_info(map)->size), box = nth_slice(&whole, slice);
    struct picture_settings settings = {.format = PICTURE_JPEG, .shape = {(int)box.size[0], (int)box.size[1], 1, 8}};
    struct picture_writer *picture = NULL;
    if (format_path(path, problem, "%s/%s/t%04" PRId64 "-z%04" PRId64 ".jpg", staging, name, box.start[3],
                    box.start[2]))
        picture = picture_create(path, &settings, problem);
    bool written = picture && write_rows(map, &box, range, picture, problem);
    volume_close(map);
    if (written)
        return picture_finish(picture, problem);
    picture_abandon(picture);
    return false;
}
