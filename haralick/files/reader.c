// Reads slices a few rows at a time, masks them, and measures or quantises them.
#include "reader.h"

#include "file_io.h"
#include "study/resample.h"

#include <stdlib.h>
#include <zlib.h>

enum { BUFFER_VOXELS = 1 << 14 };

struct reader {
    struct storage *storage;
    struct volume *volume, *mask;
    double values[BUFFER_VOXELS], spare[BUFFER_VOXELS];
};

static struct volume *open_source(const struct source *source, struct problem *problem)
{
    return volume_open(source->path, *source->raw ? source->raw : NULL, problem);
}

struct reader *reader_of(struct volume *image, struct volume *mask, struct problem *problem)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        out_of_memory(problem);
        return NULL;
    }
    reader->volume = image;
    reader->mask = mask;
    return reader;
}

struct reader *reader_open(const struct source *image, bool stored, struct problem *problem)
{
    struct reader *reader = reader_of(NULL, NULL, problem);
    if (!reader)
        return NULL;
    if (stored ? !!(reader->storage = storage_open(image->path, problem))
               : !!(reader->volume = open_source(image, problem)))
        return reader;
    free(reader);
    return NULL;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    storage_close(reader->storage);
    if (reader->volume)
        volume_close(reader->volume);
    if (reader->mask)
        volume_close(reader->mask);
    free(reader);
}

bool reader_set_mask(struct reader *reader, const struct source *mask, struct problem *problem)
{
    return reader->mask || !*mask->path || (reader->mask = open_source(mask, problem));
}

const struct storage *reader_storage(const struct reader *reader)
{
    return reader->storage;
}

static const struct volume_info *image_info(const struct reader *reader)
{
    return reader->storage ? &reader->storage->head.info : volume_info(reader->volume);
}

bool reader_owns(const struct reader *reader, int nth, int count, const struct volume_box *slice, int64_t block)
{
    int64_t number = slice->start[3] * image_info(reader)->size[2] + slice->start[2];
    return reader->storage ? holds(reader->storage->held, number) : (number + block) % count == nth;
}

static bool read_image(struct reader *reader, const struct volume_box *box, const struct resampling *resampling,
                       struct problem *problem)
{
    if (resampling->wanted)
        return read_resampled(reader->volume, resampling, NULL, box, reader->values, problem);
    if (!(reader->storage ? storage_read(reader->storage, box, reader->spare, problem)
                          : volume_read(reader->volume, box, reader->spare, problem)))
        return false;
    voxels_to_values(image_info(reader), reader->spare, volume_of(box->size), reader->values);
    return true;
}

static bool apply_mask(struct reader *reader, struct volume_box box, const struct selection *selection,
                       struct problem *problem)
{
    const struct resampling *resampling = &selection->resampling;
    if (volume_info(reader->mask)->size[3] == 1)
        box.start[3] = 0;
    if (!(resampling->wanted ? read_resampled(reader->mask, resampling, &selection->label, &box, reader->spare, problem)
                             : volume_read_values(reader->mask, &box, reader->spare, problem)))
        return false;
    const struct label label = resampling->wanted ? (struct label){LABEL_ONE, 1} : selection->label;
    for (int64_t k = 0, count = volume_of(box.size); k < count; k++)
        reader->values[k] = has_label(reader->spare[k], label) ? reader->values[k] : NAN;
    return true;
}

// Fills reader->values, with NaN for the voxels that are left out.
static bool read_values(struct reader *reader, const struct volume_box *box, const struct selection *selection,
                        struct problem *problem)
{
    if (!read_image(reader, box, &selection->resampling, problem))
        return false;
    const struct range keep = selection->keep;
    for (int64_t k = 0, count = isfinite(keep.low) ? volume_of(box->size) : 0; k < count; k++)
        reader->values[k] = reader->values[k] >= keep.low && reader->values[k] <= keep.high ? reader->values[k] : NAN;
    return !reader->mask || apply_mask(reader, *box, selection, problem);
}

// Tied to its place, and spread over 64 bits, so that the checksums of parts can be added in any order.
static uint64_t checksum_of(const struct volume_box *box, const double *values)
{
    uint64_t place = crc32_z(0, (const void *)box, sizeof *box);
    return (place << 32 | 1) * crc32_z(place, (const void *)values, volume_of(box->size) * sizeof *values);
}

bool reader_measure(struct reader *reader, const struct volume_box *slice, const struct selection *selection,
                    struct survey *survey, struct problem *problem)
{
    int64_t step[AXES];
    contiguous_step(slice->size, BUFFER_VOXELS, step);
    for (int64_t k = 0; k < box_count(slice->size, step); k++) {
        struct volume_box part = nth_box(slice, step, k);
        if (!read_values(reader, &part, selection, problem))
            return false;
        survey_values(reader->values, volume_of(part.size), survey);
        if (survey->wants_checksum)
            survey->checksum += checksum_of(&part, reader->values);
    }
    return true;
}

bool reader_levels(struct reader *reader, const struct volume_box *slice, const struct settings *settings,
                   level_t *levels, struct problem *problem)
{
    int64_t step[AXES];
    contiguous_step(slice->size, BUFFER_VOXELS, step);
    for (int64_t k = 0; k < box_count(slice->size, step); k++) {
        struct volume_box part = nth_box(slice, step, k);
        if (!read_values(reader, &part, &settings->selection, problem))
            return false;
        quantise(reader->values, volume_of(part.size), &settings->binning, levels);
        levels += volume_of(part.size);
    }
    return true;
}
