#include "blend.h"

#include "plane.h"

#include <math.h>
#include <stdlib.h>

enum { OPAQUE = 256 };

static void paint_pixel(uint8_t pixel[3], uint32_t colour, int opacity)
{
    for (int channel = 0; channel < 3; channel++)
        pixel[channel] =
            (pixel[channel] * (OPAQUE - opacity) + (colour >> (16 - 8 * channel) & 255) * opacity + OPAQUE / 2) /
            OPAQUE;
}

static void paint_shades(uint8_t *row, int width, const uint32_t *shades, const uint32_t colours[256], int opacity)
{
    for (int x = 0; x < width; x++)
        if (shades[x])
            paint_pixel(&row[3 * x], colours[(shades[x] - 1) & 255], opacity);
}

// The outline lies inside its region, so that neighbouring regions each show their own.
static bool is_on_outline(const struct blend *blend, const float *label, int x, int y)
{
    int width = blend->picture.shape.width, height = blend->picture.shape.height;
    for (int far = 1; far <= blend->outline; far++)
        if ((x >= far && label[-far] != *label) || (x + far < width && label[far] != *label) ||
            (y >= far && label[-far * width] != *label) || (y + far < height && label[far * width] != *label))
            return true;
    return false;
}

static void paint_outlines(const struct blend *blend, uint8_t *row, int y, const float *labels, int opacity)
{
    for (int x = 0; x < blend->picture.shape.width; x++)
        if (labels[x] != 0 && isfinite(labels[x]) && is_on_outline(blend, &labels[x], x, y))
            paint_pixel(&row[3 * x], colour_of_label(labels[x]), opacity);
}

static void spread_scan(const struct blend *blend, const uint8_t *scan, uint8_t *row)
{
    int channels = blend->scan_channels;
    for (int x = 0; x < blend->picture.shape.width; x++)
        for (int channel = 0; channel < 3; channel++)
            row[3 * x + channel] = scan[channels == 1 ? x : 3 * x + channel];
}

static void blend_rows(const struct blend *blend, const uint8_t *const sheets[], int first, int rows, uint8_t *pixels)
{
    const struct picture_shape *shape = &blend->picture.shape;
    uint32_t colours[MOST_SHEETS][256];
    for (int sheet = 1; sheet < blend->sheets; sheet++)
        for (int level = 0; level < 256; level++)
            colours[sheet][level] = colour_of_level(blend->paints[sheet].colours, level);

    uint8_t in_colour[3 * MOST_PIXELS_ALONG];
    for (int y = 0; y < rows; y++, pixels += picture_row_bytes(shape)) {
        uint8_t *row = shape->channels == 3 ? pixels : in_colour;
        spread_scan(blend, sheets[0] + y * sheet_row_bytes(blend, 0), row);
        for (int sheet = 1; sheet < blend->sheets; sheet++) {
            const void *values = sheets[sheet] + y * sheet_row_bytes(blend, sheet);
            int opacity = (int)lrintf(blend->paints[sheet].opacity * OPAQUE);
            if (blend->paints[sheet].colours == COLOURS_LABELS)
                paint_outlines(blend, row, first + y, values, opacity);
            else
                paint_shades(row, shape->width, values, colours[sheet], opacity);
        }
        for (int x = 0; shape->channels == 1 && x < shape->width; x++)
            pixels[x] = (299 * row[3 * x] + 587 * row[3 * x + 1] + 114 * row[3 * x + 2] + 500) / 1000;
    }
}

uint8_t *blend_and_pack(const struct blend *blend, const uint8_t *const sheets[], int first, int rows, size_t *size)
{
    bool plain = blend_is_plain(blend);
    size_t room = picture_packed_room(&blend->picture, rows);
    uint8_t *packed = malloc(room + (plain ? 0 : rows * picture_row_bytes(&blend->picture.shape)));
    if (!packed)
        return NULL;
    if (!plain)
        blend_rows(blend, sheets, first, rows, packed + room);
    if ((*size = picture_pack(&blend->picture, plain ? sheets[0] : packed + room, rows, packed)))
        return packed;
    free(packed);
    return NULL;
}
