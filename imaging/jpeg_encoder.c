// Writes JPEG with libjpeg, whose error handler must not return.
#include "picture_codec.h"

#include <jpeglib.h>
#include <setjmp.h>
#include <stdlib.h>

struct state {
    struct jpeg_compress_struct jpeg; // first, so that the callbacks can cast
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    struct picture_writer *writer;
    jmp_buf escape;
    JOCTET buffer[1 << 15];
};

static void on_error(j_common_ptr jpeg)
{
    struct state *state = (struct state *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    problem_set(&state->writer->problem, "cannot write a JPEG: %s", message);
    longjmp(state->escape, 1);
}

static void reset_buffer(j_compress_ptr jpeg)
{
    struct state *state = (struct state *)jpeg;
    state->destination.next_output_byte = state->buffer;
    state->destination.free_in_buffer = sizeof state->buffer;
}

static void emit(struct state *state, size_t count)
{
    if (!picture_emit(state->writer, state->buffer, count))
        longjmp(state->escape, 1);
    reset_buffer(&state->jpeg);
}

static boolean on_full_buffer(j_compress_ptr jpeg)
{
    struct state *state = (struct state *)jpeg;
    emit(state, sizeof state->buffer);
    return TRUE;
}

static void on_last_buffer(j_compress_ptr jpeg)
{
    struct state *state = (struct state *)jpeg;
    emit(state, sizeof state->buffer - state->destination.free_in_buffer);
}

static bool start(struct picture_writer *writer)
{
    struct state *state = writer->state = calloc(1, sizeof *state);
    if (!state)
        return problem_set(&writer->problem, "out of memory");
    state->writer = writer;
    state->jpeg.err = jpeg_std_error(&state->errors);
    state->errors.error_exit = on_error;
    if (setjmp(state->escape))
        return false;
    jpeg_create_compress(&state->jpeg);
    state->destination = (struct jpeg_destination_mgr){
        .init_destination = reset_buffer, .empty_output_buffer = on_full_buffer, .term_destination = on_last_buffer};
    state->jpeg.dest = &state->destination;
    state->jpeg.image_width = writer->settings.shape.width;
    state->jpeg.image_height = writer->settings.shape.height;
    state->jpeg.input_components = writer->settings.shape.channels;
    state->jpeg.in_color_space = writer->settings.shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&state->jpeg);
    jpeg_set_quality(&state->jpeg, writer->settings.quality ? writer->settings.quality : 90, TRUE);
    jpeg_start_compress(&state->jpeg, TRUE);
    return true;
}

static bool write_rows(struct picture_writer *writer, const uint8_t *pixels, int rows)
{
    struct state *state = writer->state;
    if (setjmp(state->escape))
        return false;
    for (int row = 0; row < rows; row++) {
        JSAMPROW samples = (JSAMPROW)pixels + row * picture_row_bytes(&writer->settings.shape);
        jpeg_write_scanlines(&state->jpeg, &samples, 1);
    }
    return true;
}

static bool end(struct picture_writer *writer)
{
    struct state *state = writer->state;
    if (setjmp(state->escape))
        return false;
    if (!writer->settings.strip_rows)
        jpeg_finish_compress(&state->jpeg);
    return true;
}

static void release(struct picture_writer *writer)
{
    struct state *state = writer->state;
    jpeg_destroy_compress(&state->jpeg);
    free(state);
}

const struct picture_encoder jpeg_encoder = {start, write_rows, end, release};
