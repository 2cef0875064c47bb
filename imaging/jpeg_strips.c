// Compresses the strips of a JPEG independently. A packed strip is a whole small JPEG. Its tables depend on the
// settings alone, so the first strip's serve for all, and each strip's data becomes one restart interval.
#include "picture_codec.h"

#include <stdlib.h>
#include <string.h>

enum { FRAME = 0xc0, RESTART = 0xd0, END = 0xd9, SCAN = 0xda, INTERVAL = 0xdd };
enum { MARKER_BYTES = 2, HEIGHT_IN_FRAME = 5, COLOUR_BLOCK = 16, GREY_BLOCK = 8, HEADER_ROOM = 2048 };

// The bound that libjpeg-turbo gives: two bytes for each sample of whole blocks.
static size_t packed_room(const struct picture_settings *settings, int rows)
{
    const struct picture_shape *shape = &settings->shape;
    return (size_t)2 * (shape->width + COLOUR_BLOCK) * (rows + COLOUR_BLOCK) * shape->channels + HEADER_ROOM;
}

static size_t pack(const struct picture_settings *settings, const void *pixels, int rows, uint8_t *packed)
{
    struct picture_settings own = *settings;
    own.shape.height = rows;
    own.strip_rows = 0;
    struct problem ignored;
    size_t size = 0;
    void *file = picture_encode(&own, pixels, &size, &ignored);
    if (file && size <= packed_room(settings, rows))
        memcpy(packed, file, size);
    else
        size = 0;
    free(file);
    return size;
}

static const uint8_t *after_segment(const uint8_t *segment)
{
    return segment + MARKER_BYTES + (segment[2] << 8 | segment[3]);
}

static const uint8_t *find_segment(const uint8_t *file, int marker)
{
    const uint8_t *segment = file + MARKER_BYTES;
    while (segment[1] != marker)
        segment = after_segment(segment);
    return segment;
}

// The first strip's, with the whole picture's height, and the interval.
static bool write_header(struct picture_writer *writer, const uint8_t *file, const uint8_t *scan)
{
    const struct picture_shape *shape = &writer->settings.shape;
    int block = shape->channels == 1 ? GREY_BLOCK : COLOUR_BLOCK;
    int blocks = (shape->width + block - 1) / block * (writer->settings.strip_rows / block);
    const uint8_t *height = find_segment(file, FRAME) + HEIGHT_IN_FRAME;
    return picture_emit(writer, file, height - file) &&
           picture_emit(writer, (uint8_t[]){shape->height >> 8, shape->height}, 2) &&
           picture_emit(writer, height + 2, scan - height - 2) &&
           picture_emit(writer, (uint8_t[]){0xff, INTERVAL, 0, 4, blocks >> 8, blocks}, 6) &&
           picture_emit(writer, scan, after_segment(scan) - scan);
}

static bool write_strip(struct picture_writer *writer, const uint8_t *packed, size_t size, int rows)
{
    const struct picture_settings *settings = &writer->settings;
    const uint8_t *scan = find_segment(packed, SCAN), *data = after_segment(scan);
    bool is_last = writer->rows_written + rows == settings->shape.height;
    int marker = is_last ? END : RESTART + writer->rows_written / settings->strip_rows % 8;
    return (writer->rows_written > 0 || write_header(writer, packed, scan)) &&
           picture_emit(writer, data, packed + size - MARKER_BYTES - data) &&
           picture_emit(writer, (uint8_t[]){0xff, marker}, MARKER_BYTES);
}

const struct strip_coder jpeg_strips = {packed_room, pack, write_strip};
