// PNG, JPEG, PGM and PPM pictures, written and read row by row from the top, so that none need fit in memory.
#pragma once

#include "problem.h"

#include <stddef.h>
#include <stdint.h>

// PNM is PGM for one channel and PPM for three.
enum picture_format { PICTURE_PNG, PICTURE_JPEG, PICTURE_PNM };

struct picture_shape {
    int width, height;
    int channels; // 1 for grey, 3 for RGB
    int bits;     // 8, or 16 for uint16_t samples in this machine's byte order (not JPEG)
};

struct picture_settings {
    enum picture_format format;
    struct picture_shape shape;
    int quality;    // JPEG: 1 to 100, or 0 for 90
    bool fast;      // PNG: several times faster, and somewhat larger; equal strips may pack to different bytes
    int strip_rows; // JPEG: 0, or the rows of every packed strip but the last, from picture_strip_rows
};

// Goes by the ending, in any letter case: .png, .jpg, .jpeg, .pgm, .ppm or .pnm.
// `*channels` becomes 1 for .pgm, 3 for .ppm, and otherwise 0: either.
bool picture_format_of(const char *path, enum picture_format *format, int *channels, struct problem *problem);

size_t picture_row_bytes(const struct picture_shape *shape);

struct picture_writer;

// The file appears at `path` only once picture_finish succeeds. With NULL, it goes to memory.
struct picture_writer *picture_create(const char *path, const struct picture_settings *settings,
                                      struct problem *problem);

// Adds `rows` rows that follow each other without gaps. After a failure, abandon the writer.
bool picture_write(struct picture_writer *writer, const void *pixels, int rows, struct problem *problem);

// In place of picture_write, for compressing in parallel: any thread or process packs a strip of rows into at
// most picture_packed_room bytes, and the writer takes the strips in order. PNM, and JPEG with no `strip_rows`, are
// packed as they are. picture_pack returns the size, or 0 if it ran out of memory.
int picture_strip_rows(const struct picture_shape *shape);
size_t picture_packed_room(const struct picture_settings *settings, int rows);
size_t picture_pack(const struct picture_settings *settings, const void *pixels, int rows, uint8_t *packed);
bool picture_write_packed(struct picture_writer *writer, const uint8_t *packed, size_t size, int rows,
                          struct problem *problem);

// All free the writer. The second gives `*size` bytes that the caller frees, or NULL. Abandoning NULL is fine.
bool picture_finish(struct picture_writer *writer, struct problem *problem);
void *picture_finish_in_memory(struct picture_writer *writer, size_t *size, struct problem *problem);
void picture_abandon(struct picture_writer *writer);

// A whole picture at once, to `*size` bytes of memory that the caller frees.
void *picture_encode(const struct picture_settings *settings, const void *pixels, size_t *size,
                     struct problem *problem);

struct picture_reader;

// Opens a PNG or JPEG, known by its content. Palettes become RGB (grey, if all their colours are), samples of under 8
// bits are widened with their values kept, and transparency is dropped. A damaged picture is an error.
struct picture_reader *picture_open(const char *path, struct picture_shape *shape, struct problem *problem);
// The same, but where the picture has transparency, alpha follows each pixel as a second or fourth channel.
struct picture_reader *picture_open_with_alpha(const char *path, struct picture_shape *shape, struct problem *problem);

struct picture_notes {
    enum picture_format format;
    int stored_bits;
    uint8_t *exif; // as in a JPEG, from "Exif" on
    size_t exif_bytes;
};

const struct picture_notes *picture_notes(const struct picture_reader *reader);
bool picture_read(struct picture_reader *reader, void *pixels, int rows, struct problem *problem);
void picture_close(struct picture_reader *reader);
