// Opens a section of any format, and turns it as its orientation says.
#include "section.h"

#include "file_io.h"
#include "picture.h"

#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

struct picture_section {
    struct section section;
    struct picture_reader *reader;
};

static bool read_picture_row(struct section *section, void *row, struct problem *problem)
{
    return picture_read(((struct picture_section *)section)->reader, row, 1, problem);
}

static void close_picture(struct section *section)
{
    picture_close(((struct picture_section *)section)->reader);
    free(section);
}

static int exif_orientation(const struct picture_notes *notes)
{
    ExifData *exif = notes->exif_bytes ? exif_data_new_from_data(notes->exif, notes->exif_bytes) : NULL;
    ExifEntry *entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    int orientation = entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation;
}

static struct section *open_picture(const char *path, bool with_alpha, struct problem *problem)
{
    struct picture_shape shape;
    struct picture_reader *reader = (with_alpha ? picture_open_with_alpha : picture_open)(path, &shape, problem);
    struct picture_section *picture = reader ? malloc(sizeof *picture) : NULL;
    if (!picture) {
        if (reader)
            out_of_memory(problem);
        picture_close(reader);
        return NULL;
    }
    const struct picture_notes *notes = picture_notes(reader);
    picture->reader = reader;
    picture->section = (struct section){shape.width,
                                        shape.height,
                                        shape.channels,
                                        shape.bits == 16 ? VOXEL_UINT16 : VOXEL_UINT8,
                                        notes->stored_bits,
                                        exif_orientation(notes),
                                        .is_jpeg = notes->format == PICTURE_JPEG,
                                        .read_row = read_picture_row,
                                        .close = close_picture};
    return &picture->section;
}

struct turned {
    struct section section, *stored;
    uint8_t *pixels; // all that are stored, once a row is asked for
    int next_row;
};

static bool read_turned_row(struct section *section, void *row, struct problem *problem)
{
    struct turned *turned = (struct turned *)section;
    struct section *stored = turned->stored;
    size_t bytes = section_pixel_bytes(stored), row_bytes = bytes * stored->width;
    if (!turned->pixels && !(turned->pixels = malloc(row_bytes * stored->height)))
        return out_of_memory(problem);
    for (int y = 0; turned->next_row == 0 && y < stored->height; y++)
        if (!stored->read_row(stored, turned->pixels + y * row_bytes, problem))
            return false;
    int how = stored->orientation, y = turned->next_row++;
    bool transposed = how >= 5, from_right = how == 2 || how == 3 || how >= 7;
    bool from_bottom = how == 3 || how == 4 || how == 6 || how == 7;
    for (int x = 0; x < section->width; x++) {
        int column = transposed ? y : x, line = transposed ? x : y;
        memcpy((uint8_t *)row + x * bytes,
               turned->pixels + (from_bottom ? stored->height - 1 - line : line) * row_bytes +
                   (from_right ? stored->width - 1 - column : column) * bytes,
               bytes);
    }
    return true;
}

static void close_turned(struct section *section)
{
    struct turned *turned = (struct turned *)section;
    turned->stored->close(turned->stored);
    free(turned->pixels);
    free(turned);
}

static struct section *turn(struct section *stored, const char *path, struct problem *problem)
{
    bool fits = (double)section_pixel_bytes(stored) * stored->width * stored->height <= (double)MOST_BLOCK_BYTES;
    struct turned *turned = fits ? calloc(1, sizeof *turned) : NULL;
    if (!turned) {
        problem_set(problem, "%s: %s", path, fits ? "out of memory" : "a turned picture may hold at most 1 GiB");
        stored->close(stored);
        return NULL;
    }
    struct section *shown = &turned->section;
    *shown = *(turned->stored = stored);
    shown->read_row = read_turned_row;
    shown->close = close_turned;
    if (stored->orientation >= 5) {
        shown->width = stored->height;
        shown->height = stored->width;
        shown->spacing[0] = stored->spacing[1];
        shown->spacing[1] = stored->spacing[0];
    }
    return shown;
}

struct section *section_open(const char *path, uint64_t page, bool with_alpha, struct problem *problem)
{
    struct section *stored = format_of(path) == INPUT_TIFF ? tiff_section_open(path, page, with_alpha, problem)
                                                           : open_picture(path, with_alpha, problem);
    return stored && stored->orientation >= 2 && stored->orientation <= 8 ? turn(stored, path, problem) : stored;
}
