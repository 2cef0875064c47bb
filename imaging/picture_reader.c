// The part of reading a picture that all formats share.
#include "picture_codec.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool start_reading(struct picture_reader *reader)
{
    unsigned char magic[4] = {0};
    reader->file = fopen(reader->path, "rbe");
    if (!reader->file || (fread(magic, 1, sizeof magic, reader->file) == 0 && ferror(reader->file)) ||
        fseek(reader->file, 0, SEEK_SET) != 0)
        return problem_set(&reader->problem, "%s", strerror(errno));
    if (memcmp(magic, "\x89PNG", 4) == 0)
        reader->decoder = &png_decoder;
    else if (memcmp(magic, "\xff\xd8\xff", 3) == 0)
        reader->decoder = &jpeg_decoder;
    else
        return problem_set(&reader->problem, "not a PNG or JPEG picture");
    return reader->decoder->start(reader);
}

bool picture_keep_exif(struct picture_reader *reader, const uint8_t *bytes, size_t count)
{
    static const char start[6] = "Exif";
    if (!(reader->notes.exif = malloc(reader->notes.exif_bytes = sizeof start + count)))
        return problem_set(&reader->problem, "out of memory");
    memcpy(mempcpy(reader->notes.exif, start, sizeof start), bytes, count);
    return true;
}

static struct picture_reader *open_reader(const char *path, bool with_alpha, struct picture_shape *shape,
                                          struct problem *problem)
{
    struct picture_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    snprintf(reader->path, sizeof reader->path, "%s", path);
    reader->with_alpha = with_alpha;
    if (start_reading(reader)) {
        *shape = reader->shape;
        return reader;
    }
    problem_set(problem, "%s: %s", path, reader->problem.text);
    picture_close(reader);
    return NULL;
}

struct picture_reader *picture_open(const char *path, struct picture_shape *shape, struct problem *problem)
{
    return open_reader(path, false, shape, problem);
}

struct picture_reader *picture_open_with_alpha(const char *path, struct picture_shape *shape, struct problem *problem)
{
    return open_reader(path, true, shape, problem);
}

const struct picture_notes *picture_notes(const struct picture_reader *reader)
{
    return &reader->notes;
}

static bool read_row(struct picture_reader *reader, uint8_t *row)
{
    if (reader->rows_read == reader->shape.height)
        return problem_set(&reader->problem, "the picture has only %d rows", reader->shape.height);
    return reader->decoder->read_row(reader, row) &&
           (++reader->rows_read < reader->shape.height || reader->decoder->end(reader));
}

bool picture_read(struct picture_reader *reader, void *pixels, int rows, struct problem *problem)
{
    for (int row = 0; row < rows && !reader->failed; row++)
        reader->failed = !read_row(reader, (uint8_t *)pixels + row * picture_row_bytes(&reader->shape));
    return !reader->failed || problem_set(problem, "%s: %s", reader->path, reader->problem.text);
}

void picture_close(struct picture_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->decoder->release(reader);
    if (reader->file)
        fclose(reader->file);
    free(reader->notes.exif);
    free(reader);
}
