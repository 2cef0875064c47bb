// Compresses the strips of a PNG independently. Each is a run of deflate blocks that ends on a whole byte and refers to
// nothing before it, so together they make one zlib stream. A packed strip is its Adler-32 checksum and an IDAT chunk
// of those blocks.
#include "picture_codec.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { CHECKSUM_BYTES = 4, CHUNK_HEAD = 8, CHUNK_FRAME = 12, FLUSH_BYTES = 64, RAW_DEFLATE = -15 };
enum { FILTER_SUB = 1, FILTER_UP = 2 };

// Each row begins with a byte that names its filter.
static size_t filtered_bytes(const struct picture_shape *shape, int rows)
{
    return rows * (picture_row_bytes(shape) + 1);
}

static size_t packed_room(const struct picture_settings *settings, int rows)
{
    return CHECKSUM_BYTES + CHUNK_FRAME + compressBound(filtered_bytes(&settings->shape, rows)) + FLUSH_BYTES;
}

static void subtract(const uint8_t *restrict from, const uint8_t *restrict other, size_t count, uint8_t *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i] - other[i];
}

// Sub, the difference from the pixel on the left, is the filter that needs nothing from the strip above.
static void filter_rows(const struct picture_settings *settings, const uint8_t *pixels, int rows, uint8_t *filtered)
{
    const struct picture_shape *shape = &settings->shape;
    size_t row_bytes = picture_row_bytes(shape), pixel_bytes = row_bytes / shape->width;
    for (int row = 0; row < rows; row++, pixels += row_bytes, filtered += row_bytes) {
        bool up = settings->fast && row > 0;
        size_t plain = up ? 0 : pixel_bytes;
        *filtered++ = up ? FILTER_UP : FILTER_SUB;
        memcpy(filtered, pixels, plain);
        subtract(pixels + plain, up ? pixels - row_bytes : pixels, row_bytes - plain, filtered + plain);
        for (size_t i = 0; shape->bits == 16 && BYTE_ORDER == LITTLE_ENDIAN && i < row_bytes; i += 2) {
            uint8_t low = filtered[i];
            filtered[i] = filtered[i + 1];
            filtered[i + 1] = low;
        }
    }
}

// All the memory that packing takes, in one block. As several, malloc would give it back to the kernel after each
// strip, which costs as much as compressing it.
struct workspace {
    size_t used;
    struct isal_zstream fast_stream;
    _Alignas(16) uint8_t tables[512 << 10]; // twice what zconf.h says that deflate needs
    uint8_t filtered[];
};

static void *take_memory(void *argument, unsigned count, unsigned size)
{
    struct workspace *space = argument;
    size_t start = space->used;
    space->used += ((size_t)count * size + 15) / 16 * 16;
    return space->used <= sizeof space->tables ? space->tables + start : NULL;
}

static void leave_memory(void *argument, void *memory)
{
    (void)argument;
    (void)memory;
}

// Both return the size of the blocks, or 0.
// NOLINTNEXTLINE(readability-non-const-parameter)
static size_t deflate_well(struct workspace *space, size_t size, uint8_t *blocks, size_t room)
{
    space->used = 0;
    z_stream stream = {.next_in = space->filtered,
                       .avail_in = size,
                       .next_out = blocks,
                       .avail_out = room,
                       .zalloc = take_memory,
                       .zfree = leave_memory,
                       .opaque = space};
    bool done = deflateInit2(&stream, 4, Z_DEFLATED, RAW_DEFLATE, 8, Z_DEFAULT_STRATEGY) == Z_OK &&
                deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    return done ? room - stream.avail_out : 0;
}

// ISA-L is several times faster than zlib at its fastest. In 2.30, which matches it finds depends on the address of
// `stream`, so files that are to be reproducible do not use it.
static size_t deflate_fast(struct workspace *space, size_t size, uint8_t *blocks, size_t room)
{
    struct isal_zstream *stream = &space->fast_stream;
    _Static_assert(ISAL_DEF_LVL1_DEFAULT <= sizeof space->tables, "ISA-L's tables fit");
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = space->tables;
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->flush = FULL_FLUSH;
    stream->next_in = space->filtered;
    stream->avail_in = size;
    stream->next_out = blocks;
    stream->avail_out = room;
    return isal_deflate_stateless(stream) == COMP_OK ? room - stream->avail_out : 0;
}

static uint8_t *put_32(uint8_t *to, uint32_t number)
{
    return mempcpy(to, &(uint32_t){htobe32(number)}, sizeof number);
}

// Frames the data that stands CHUNK_HEAD into `chunk`, and returns the chunk's size.
static size_t close_chunk(uint8_t *chunk, size_t count)
{
    uint8_t *name = put_32(chunk, count);
    put_32((uint8_t *)mempcpy(name, "IDAT", 4) + count,
           crc32_gzip_refl(crc32_gzip_refl(0, (const uint8_t *)"IDAT", 4), chunk + CHUNK_HEAD, count));
    return count + CHUNK_FRAME;
}

static size_t pack(const struct picture_settings *settings, const void *pixels, int rows, uint8_t *packed)
{
    size_t room = packed_room(settings, rows), size = filtered_bytes(&settings->shape, rows);
    struct workspace *space = room <= INT_MAX ? malloc(sizeof *space + size) : NULL;
    if (!space)
        return 0;
    filter_rows(settings, pixels, rows, space->filtered);
    uint8_t *chunk = put_32(packed, isal_adler32(1, space->filtered, size));
    size = (settings->fast ? deflate_fast : deflate_well)(space, size, chunk + CHUNK_HEAD,
                                                          room - CHECKSUM_BYTES - CHUNK_FRAME);
    free(space);
    return size ? CHECKSUM_BYTES + close_chunk(chunk, size) : 0;
}

static bool start_stream(struct picture_writer *writer)
{
    uint8_t chunk[CHUNK_FRAME + 2] = {[CHUNK_HEAD] = 0x78, 0x01}; // zlib's header
    writer->checksum = 1;
    return picture_emit(writer, chunk, close_chunk(chunk, 2));
}

static bool end_stream(struct picture_writer *writer)
{
    uint8_t chunk[CHUNK_FRAME + 2 + CHECKSUM_BYTES] = {[CHUNK_HEAD] = 0x03, 0x00}; // an empty last block
    put_32(chunk + CHUNK_HEAD + 2, writer->checksum);
    return picture_emit(writer, chunk, close_chunk(chunk, 2 + CHECKSUM_BYTES));
}

static bool write_strip(struct picture_writer *writer, const uint8_t *packed, size_t size, int rows)
{
    const struct picture_shape *shape = &writer->settings.shape;
    if (writer->rows_written == 0 && !start_stream(writer))
        return false;
    uint32_t checksum;
    memcpy(&checksum, packed, CHECKSUM_BYTES);
    writer->checksum = adler32_combine(writer->checksum, be32toh(checksum), (z_off_t)filtered_bytes(shape, rows));
    return picture_emit(writer, packed + CHECKSUM_BYTES, size - CHECKSUM_BYTES) &&
           (writer->rows_written + rows < shape->height || end_stream(writer));
}

const struct strip_coder png_strips = {packed_room, pack, write_strip};
