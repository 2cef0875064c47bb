// Reads slices a few rows at a time, masks them, and measures or quantises them.
#include "reader.h"

#include "file_io.h"

#include <stdlib.h>

enum { BUFFER_VOXELS = 1 << 14 };

struct reader {
    struct storage *storage;
    struct volume *volume, *mask;
    int nth, count;
    double values[BUFFER_VOXELS], spare[BUFFER_VOXELS];
};

static struct volume *open_source(const struct source *source, struct problem *problem)
{
    return volume_open(source->path, *source->raw ? source->raw : NULL, problem);
}

struct reader *reader_open(const struct source *image, bool stored, int nth, int count, struct problem *problem)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        out_of_memory(problem);
        return NULL;
    }
    reader->nth = nth;
    reader->count = count;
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
    return (reader->mask = open_source(mask, problem));
}

const struct storage *reader_storage(const struct reader *reader)
{
    return reader->storage;
}

static const struct volume_info *image_info(const struct reader *reader)
{
    return reader->storage ? &reader->storage->head.info : volume_info(reader->volume);
}

bool reader_owns(const struct reader *reader, const struct volume_box *slice, int64_t block)
{
    int64_t number = slice->start[3] * image_info(reader)->size[2] + slice->start[2];
    return reader->storage ? holds(reader->storage->held, number) : (number + block) % reader->count == reader->nth;
}

// Fills reader->values, with NaN where the mask leaves a voxel out.
static bool read_values(struct reader *reader, struct volume_box box, struct problem *problem)
{
    size_t count = volume_of(box.size);
    if (!(reader->storage ? storage_read(reader->storage, &box, reader->spare, problem)
                          : volume_read(reader->volume, &box, reader->spare, problem)))
        return false;
    voxels_to_values(image_info(reader), reader->spare, count, reader->values);
    if (!reader->mask)
        return true;
    if (volume_info(reader->mask)->size[3] == 1)
        box.start[3] = 0;
    if (!volume_read_values(reader->mask, &box, reader->spare, problem))
        return false;
    apply_mask(reader->values, reader->spare, count);
    return true;
}

// Quantises the slice into `levels` over `*range`, or without `levels` widens that range.
static bool scan(struct reader *reader, const struct volume_box *slice, struct range *range, int level_count,
                 level_t *levels, struct problem *problem)
{
    int64_t step[AXES];
    contiguous_step(slice->size, BUFFER_VOXELS, step);
    for (int64_t k = 0, done = 0; k < box_count(slice->size, step); k++) {
        struct volume_box part = nth_box(slice, step, k);
        if (!read_values(reader, part, problem))
            return false;
        if (levels)
            quantise(reader->values, volume_of(part.size), *range, level_count, levels + done);
        else
            *range = join_ranges(*range, range_of_values(reader->values, volume_of(part.size)));
        done += volume_of(part.size);
    }
    return true;
}

bool reader_measure(struct reader *reader, const struct volume_box *slice, struct range *range, struct problem *problem)
{
    return scan(reader, slice, range, 0, NULL, problem);
}

bool reader_levels(struct reader *reader, const struct volume_box *slice, const struct settings *settings,
                   level_t *levels, struct problem *problem)
{
    struct range range = settings->range;
    return scan(reader, slice, &range, settings->analysis.levels, levels, problem);
}
