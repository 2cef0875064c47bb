// Reads JPEG with libjpeg, whose error handler must not return.
#include "picture_codec.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct state {
    struct jpeg_decompress_struct jpeg; // first, so that the callbacks can cast
    struct jpeg_error_mgr errors;
    struct picture_reader *reader;
    jmp_buf escape;
};

static void on_error(j_common_ptr jpeg)
{
    struct state *state = (struct state *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    problem_set(&state->reader->problem, "damaged or unsupported JPEG: %s", message);
    longjmp(state->escape, 1);
}

// Whether the bytes that were skipped before the end marker are all the same, as those of a damaged scan are not.
static bool is_padded_end(const struct state *state)
{
    enum { MOST_PADDING = 4096 };
    uint8_t bytes[MOST_PADDING];
    const int *skipped = state->errors.msg_parm.i; // their number, and the marker
    FILE *file = state->reader->file;
    long end = ftell(file) - (long)state->jpeg.src->bytes_in_buffer;
    return skipped[1] == JPEG_EOI && skipped[0] <= MOST_PADDING &&
           pread(fileno(file), bytes, skipped[0], end - skipped[0]) == skipped[0] &&
           (skipped[0] <= 2 || memcmp(bytes, bytes + 1, skipped[0] - 3) == 0);
}

// libjpeg only warns of a truncated or corrupt file, and makes up the missing pixels.
static void on_message(j_common_ptr jpeg, int level)
{
    const struct state *state = (struct state *)jpeg;
    int code = jpeg->err->msg_code;
    // Cameras pad between segments. In the midst of the pixels, such bytes mean that the decoder lost its place.
    bool padding = code == JWRN_EXTRANEOUS_DATA && (state->jpeg.input_scan_number == 0 || is_padded_end(state));
    if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

static bool start(struct picture_reader *reader)
{
    struct state *state = reader->state = calloc(1, sizeof *state);
    if (!state)
        return problem_set(&reader->problem, "out of memory");
    state->reader = reader;
    state->jpeg.err = jpeg_std_error(&state->errors);
    state->errors.error_exit = on_error;
    state->errors.emit_message = on_message;
    if (setjmp(state->escape))
        return false;
    jpeg_create_decompress(&state->jpeg);
    jpeg_stdio_src(&state->jpeg, reader->file);
    jpeg_save_markers(&state->jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&state->jpeg, TRUE);
    reader->notes = (struct picture_notes){PICTURE_JPEG, .stored_bits = 8};
    for (jpeg_saved_marker_ptr marker = state->jpeg.marker_list; marker && !reader->notes.exif; marker = marker->next)
        if (marker->data_length > 6 && memcmp(marker->data, "Exif", 5) == 0 &&
            !picture_keep_exif(reader, marker->data + 6, marker->data_length - 6))
            return false;
    reader->shape = (struct picture_shape){(int)state->jpeg.image_width, (int)state->jpeg.image_height,
                                           state->jpeg.num_components, 8};
    if (state->jpeg.out_color_space != JCS_GRAYSCALE && state->jpeg.out_color_space != JCS_RGB)
        return problem_set(&reader->problem, "this JPEG is neither grey nor RGB");
    if (jpeg_has_multiple_scans(&state->jpeg) &&
        picture_row_bytes(&reader->shape) * reader->shape.height > MOST_WHOLE_PICTURE_BYTES)
        return problem_set(&reader->problem, "a progressive JPEG may hold at most 1 GiB: save it as a baseline one");
    return true;
}

static bool read_row(struct picture_reader *reader, uint8_t *row)
{
    struct state *state = reader->state;
    if (setjmp(state->escape))
        return false;
    if (reader->rows_read == 0)
        jpeg_start_decompress(&state->jpeg);
    jpeg_read_scanlines(&state->jpeg, &row, 1);
    return true;
}

static bool end(struct picture_reader *reader)
{
    struct state *state = reader->state;
    if (setjmp(state->escape))
        return false;
    jpeg_finish_decompress(&state->jpeg);
    return true;
}

static void release(struct picture_reader *reader)
{
    struct state *state = reader->state;
    jpeg_destroy_decompress(&state->jpeg);
    free(state);
}

const struct picture_decoder jpeg_decoder = {start, read_row, end, release};
