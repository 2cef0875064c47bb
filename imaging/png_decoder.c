// Reads PNG with libpng, which reports errors by longjmp.
#include "picture_codec.h"

#include <endian.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

struct state {
    png_structp png;
    png_infop info;
    int passes;
    uint8_t *whole;    // an interlaced picture
    bool grey_palette; // libpng then gives indices, and these are their levels
    uint8_t levels[256];
};

static void on_error(png_structp png, const char *message)
{
    struct picture_reader *reader = png_get_error_ptr(png);
    problem_set(&reader->problem, "damaged PNG: %s", feof(reader->file) ? "the file is truncated" : message);
    png_longjmp(png, 1);
}

// Warnings are about colour profiles and other chunks that do not change the samples.
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static bool read_grey_palette(struct state *state)
{
    png_colorp colours = NULL;
    int count = 0;
    png_get_PLTE(state->png, state->info, &colours, &count);
    for (int i = 0; i < count; i++) {
        if (colours[i].red != colours[i].green || colours[i].red != colours[i].blue)
            return false;
        state->levels[i] = colours[i].red;
    }
    return true;
}

static void choose_conversions(struct picture_reader *reader)
{
    struct state *state = reader->state;
    png_structp png = state->png;
    bool has_palette = png_get_color_type(png, state->info) == PNG_COLOR_TYPE_PALETTE;
    reader->notes.stored_bits = has_palette ? 8 : png_get_bit_depth(png, state->info);
    if (reader->with_alpha && png_get_valid(png, state->info, PNG_INFO_tRNS)) {
        png_set_expand(png);
        reader->notes.stored_bits = reader->notes.stored_bits == 16 ? 16 : 8;
    } else if (has_palette) {
        state->grey_palette = read_grey_palette(state);
        if (!state->grey_palette)
            png_set_palette_to_rgb(png);
    }
    png_set_packing(png);
    if (!reader->with_alpha)
        png_set_strip_alpha(png);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    state->passes = png_set_interlace_handling(png);
    png_read_update_info(png, state->info);
}

static bool start(struct picture_reader *reader)
{
    struct state *state = reader->state = calloc(1, sizeof *state);
    if (!state || !(state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning)) ||
        !(state->info = png_create_info_struct(state->png)))
        return problem_set(&reader->problem, "out of memory");
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_init_io(state->png, reader->file);
    png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // skips text and profiles
    png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(state->png, state->info);
    png_uint_32 exif_bytes;
    png_bytep exif;
    if (png_get_eXIf_1(state->png, state->info, &exif_bytes, &exif) && !picture_keep_exif(reader, exif, exif_bytes))
        return false;
    choose_conversions(reader);
    reader->shape = (struct picture_shape){
        (int)png_get_image_width(state->png, state->info), (int)png_get_image_height(state->png, state->info),
        png_get_channels(state->png, state->info), png_get_bit_depth(state->png, state->info)};
    if (state->passes > 1 && picture_row_bytes(&reader->shape) * reader->shape.height > MOST_WHOLE_PICTURE_BYTES)
        return problem_set(&reader->problem, "an interlaced PNG may hold at most 1 GiB: save it without interlacing");
    return true;
}

static void read_interlaced_row(struct picture_reader *reader, uint8_t *row)
{
    struct state *state = reader->state;
    size_t row_bytes = picture_row_bytes(&reader->shape);
    if (!state->whole) {
        if (!(state->whole = calloc(reader->shape.height, row_bytes)))
            png_error(state->png, "out of memory");
        for (int pass = 0; pass < state->passes; pass++)
            for (int y = 0; y < reader->shape.height; y++)
                png_read_row(state->png, state->whole + y * row_bytes, NULL);
    }
    memcpy(row, state->whole + reader->rows_read * row_bytes, row_bytes);
}

static bool read_row(struct picture_reader *reader, uint8_t *row)
{
    struct state *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    if (state->passes > 1)
        read_interlaced_row(reader, row);
    else
        png_read_row(state->png, row, NULL);
    for (int x = 0; state->grey_palette && x < reader->shape.width; x++)
        row[x] = state->levels[row[x]];
    return true;
}

static bool end(struct picture_reader *reader)
{
    struct state *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_read_end(state->png, NULL);
    return true;
}

static void release(struct picture_reader *reader)
{
    struct state *state = reader->state;
    png_destroy_read_struct(&state->png, &state->info, NULL);
    free(state->whole);
    free(state);
}

const struct picture_decoder png_decoder = {start, read_row, end, release};
