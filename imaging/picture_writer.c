// The part of writing a picture that all formats share.
#include "output.h"
#include "picture_codec.h"

#include <stdlib.h>
#include <string.h>

bool picture_format_of(const char *path, enum picture_format *format, int *channels, struct problem *problem)
{
    static const struct {
        const char *ending;
        enum picture_format format;
        int channels;
    } known[] = {{".png", PICTURE_PNG, 0}, {".jpg", PICTURE_JPEG, 0}, {".jpeg", PICTURE_JPEG, 0},
                 {".pgm", PICTURE_PNM, 1}, {".ppm", PICTURE_PNM, 3},  {".pnm", PICTURE_PNM, 0}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof known / sizeof *known; i++)
        if (strcasecmp(ending, known[i].ending) == 0) {
            *format = known[i].format;
            *channels = known[i].channels;
            return true;
        }
    return problem_set(problem, "\"%.800s\" should end in .png, .jpg, .pgm or .ppm", path);
}

size_t picture_row_bytes(const struct picture_shape *shape)
{
    return (size_t)shape->width * shape->channels * (shape->bits / 8);
}

bool picture_emit(struct picture_writer *writer, const void *bytes, size_t count)
{
    if (writer->output)
        return output_write(writer->output, bytes, count, &writer->problem);
    if (count > writer->capacity - writer->size) {
        size_t capacity = 2 * writer->capacity + count;
        uint8_t *larger = realloc(writer->memory, capacity);
        if (!larger)
            return problem_set(&writer->problem, "out of memory");
        writer->memory = larger;
        writer->capacity = capacity;
    }
    memcpy(writer->memory + writer->size, bytes, count);
    writer->size += count;
    return true;
}

static bool pass_on(bool succeeded, const struct picture_writer *writer, struct problem *problem)
{
    if (!succeeded)
        *problem = writer->problem;
    return succeeded;
}

struct picture_writer *picture_create(const char *path, const struct picture_settings *settings,
                                      struct problem *problem)
{
    static const struct picture_encoder *const encoders[] = {
        [PICTURE_PNG] = &png_encoder, [PICTURE_JPEG] = &jpeg_encoder, [PICTURE_PNM] = &pnm_encoder};
    const struct picture_shape *shape = &settings->shape;
    if (shape->width < 1 || shape->height < 1 || (shape->channels != 1 && shape->channels != 3) ||
        (shape->bits != 8 && (shape->bits != 16 || settings->format == PICTURE_JPEG))) {
        problem_set(problem, "cannot write a picture of %dx%d with %d channels of %d bits", shape->width, shape->height,
                    shape->channels, shape->bits);
        return NULL;
    }
    struct picture_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    writer->settings = *settings;
    writer->encoder = encoders[settings->format];
    bool opened = !path || (writer->output = output_open(path, &writer->problem));
    if (pass_on(opened && writer->encoder->start(writer), writer, problem))
        return writer;
    picture_abandon(writer);
    return NULL;
}

bool picture_write(struct picture_writer *writer, const void *pixels, int rows, struct problem *problem)
{
    if (rows > writer->settings.shape.height - writer->rows_written)
        return problem_set(problem, "the picture has only %d rows", writer->settings.shape.height);
    writer->rows_written += rows;
    return pass_on(writer->encoder->write(writer, pixels, rows), writer, problem);
}

// Large enough that a strip's tables and its message cost little, and whole blocks of a JPEG.
int picture_strip_rows(const struct picture_shape *shape)
{
    enum { LEAST_BYTES = 48 << 10, BLOCK = 16 };
    return ((int)((LEAST_BYTES - 1) / picture_row_bytes(shape)) / BLOCK + 1) * BLOCK;
}

static const struct strip_coder *strip_coder_for(const struct picture_settings *settings)
{
    if (settings->format == PICTURE_PNG)
        return &png_strips;
    return settings->format == PICTURE_JPEG && settings->strip_rows ? &jpeg_strips : NULL;
}

size_t picture_packed_room(const struct picture_settings *settings, int rows)
{
    const struct strip_coder *coder = strip_coder_for(settings);
    return coder ? coder->room(settings, rows) : rows * picture_row_bytes(&settings->shape);
}

size_t picture_pack(const struct picture_settings *settings, const void *pixels, int rows, uint8_t *packed)
{
    const struct strip_coder *coder = strip_coder_for(settings);
    if (coder)
        return coder->pack(settings, pixels, rows, packed);
    memcpy(packed, pixels, picture_packed_room(settings, rows));
    return picture_packed_room(settings, rows);
}

bool picture_write_packed(struct picture_writer *writer, const uint8_t *packed, size_t size, int rows,
                          struct problem *problem)
{
    const struct strip_coder *coder = strip_coder_for(&writer->settings);
    if (!coder)
        return picture_write(writer, packed, rows, problem);
    bool written = coder->write(writer, packed, size, rows);
    writer->rows_written += rows;
    return pass_on(written, writer, problem);
}

static bool end_picture(struct picture_writer *writer, struct problem *problem)
{
    if (writer->rows_written != writer->settings.shape.height)
        return problem_set(problem, "the picture got %d of its %d rows", writer->rows_written,
                           writer->settings.shape.height);
    return pass_on(!writer->encoder->end || writer->encoder->end(writer), writer, problem);
}

bool picture_finish(struct picture_writer *writer, struct problem *problem)
{
    bool whole = end_picture(writer, problem);
    if (whole) {
        whole = output_commit(writer->output, problem);
        writer->output = NULL;
    }
    picture_abandon(writer);
    return whole;
}

void picture_abandon(struct picture_writer *writer)
{
    if (!writer)
        return;
    if (writer->state)
        writer->encoder->release(writer);
    output_discard(writer->output);
    free(writer->memory);
    free(writer);
}

void *picture_finish_in_memory(struct picture_writer *writer, size_t *size, struct problem *problem)
{
    void *memory = NULL;
    if (end_picture(writer, problem)) {
        memory = writer->memory;
        *size = writer->size;
        writer->memory = NULL;
    }
    picture_abandon(writer);
    return memory;
}

void *picture_encode(const struct picture_settings *settings, const void *pixels, size_t *size, struct problem *problem)
{
    struct picture_writer *writer = picture_create(NULL, settings, problem);
    if (writer && picture_write(writer, pixels, settings->shape.height, problem))
        return picture_finish_in_memory(writer, size, problem);
    picture_abandon(writer);
    return NULL;
}
