// Writes PNG with libpng, which reports errors by longjmp.
#include "picture_codec.h"

#include <endian.h>
#include <png.h>
#include <zlib.h>

static void on_error(png_structp png, const char *message)
{
    struct picture_writer *writer = png_get_error_ptr(png);
    problem_set(&writer->problem, "cannot write a PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_bytes(png_structp png, png_bytep bytes, size_t count)
{
    if (!picture_emit(png_get_io_ptr(png), bytes, count))
        png_longjmp(png, 1);
}

static void on_flush(png_structp png)
{
    (void)png;
}

static bool write_header(png_structp png, png_infop info, const struct picture_shape *shape)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_IHDR(png, info, shape->width, shape->height, shape->bits,
                 shape->channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    return true;
}

static bool start(struct picture_writer *writer)
{
    png_structp png = writer->state = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info)
        return problem_set(&writer->problem, "out of memory");
    png_set_write_fn(png, writer, on_bytes, on_flush);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    if (writer->settings.fast) {
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
        png_set_compression_level(png, 1);
        png_set_compression_strategy(png, Z_RLE);
    }
    bool written = write_header(png, info, &writer->settings.shape);
    png_destroy_info_struct(png, &info);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    return written;
}

static bool write_rows(struct picture_writer *writer, const uint8_t *pixels, int rows)
{
    if (setjmp(png_jmpbuf(writer->state)))
        return false;
    for (int row = 0; row < rows; row++)
        png_write_row(writer->state, pixels + row * picture_row_bytes(&writer->settings.shape));
    return true;
}

static bool end(struct picture_writer *writer)
{
    if (setjmp(png_jmpbuf(writer->state)))
        return false;
    png_write_chunk(writer->state, (png_const_bytep) "IEND", NULL, 0);
    return true;
}

static void release(struct picture_writer *writer)
{
    png_structp png = writer->state;
    png_destroy_write_struct(&png, NULL);
}

const struct picture_encoder png_encoder = {start, write_rows, end, release};
