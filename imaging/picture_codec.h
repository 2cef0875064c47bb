// What the reader, the writer and the code for each format know of each other.
#pragma once

#include "picture.h"

#include <limits.h>
#include <stdio.h>

// Interlaced PNG and progressive JPEG cannot be read row by row, and are refused above this size.
#define MOST_WHOLE_PICTURE_BYTES ((size_t)1 << 30)

struct picture_writer {
    struct picture_settings settings;
    const struct picture_encoder *encoder;
    void *state;           // the encoder's
    struct output *output; // NULL when writing to memory
    uint8_t *memory;
    size_t size, capacity;
    int rows_written;
    uint32_t checksum; // Adler-32 of a PNG's packed strips so far
    struct problem problem;
};

// A function that fails has set writer->problem. `end` may be NULL. `release` is called if there is a state.
struct picture_encoder {
    bool (*start)(struct picture_writer *writer);
    bool (*write)(struct picture_writer *writer, const uint8_t *pixels, int rows);
    bool (*end)(struct picture_writer *writer);
    void (*release)(struct picture_writer *writer);
};

extern const struct picture_encoder png_encoder, jpeg_encoder, pnm_encoder;

// How a format's strips are packed and joined. `write` comes before `rows_written` counts the strip.
struct strip_coder {
    size_t (*room)(const struct picture_settings *settings, int rows);
    size_t (*pack)(const struct picture_settings *settings, const void *pixels, int rows, uint8_t *packed);
    bool (*write)(struct picture_writer *writer, const uint8_t *packed, size_t size, int rows);
};

extern const struct strip_coder png_strips, jpeg_strips;

// Adds encoded bytes to the file or memory.
bool picture_emit(struct picture_writer *writer, const void *bytes, size_t count);

struct picture_reader {
    struct picture_shape shape;
    struct picture_notes notes;
    bool with_alpha;
    const struct picture_decoder *decoder;
    void *state; // the decoder's
    FILE *file;
    int rows_read;
    bool failed;
    struct problem problem;
    char path[PATH_MAX];
};

// Likewise. `start` sets the shape, and `end` checks what follows the last row.
struct picture_decoder {
    bool (*start)(struct picture_reader *reader);
    bool (*read_row)(struct picture_reader *reader, uint8_t *row);
    bool (*end)(struct picture_reader *reader);
    void (*release)(struct picture_reader *reader);
};

// Takes what follows "Exif" and two zeros.
bool picture_keep_exif(struct picture_reader *reader, const uint8_t *bytes, size_t count);

extern const struct picture_decoder png_decoder, jpeg_decoder;
