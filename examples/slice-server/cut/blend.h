// Lays the overlays over the scan, some rows at a time.
#pragma once

#include "colours.h"
#include "picture.h"

enum { MOST_OVERLAYS = 8, MOST_SHEETS = 1 + MOST_OVERLAYS, WIDEST_OUTLINE = 8 };

// How the sheets of a slice become a picture. Sheet 0 is the scan's, in PIXEL_LEVELS. Each other is an overlay's, in
// PIXEL_LABEL or PIXEL_SHADE.
struct blend {
    struct picture_settings picture;
    int sheets, scan_channels, outline;
    struct paint {
        enum colour_map colours;
        float opacity;
    } paints[MOST_SHEETS];
};

static inline size_t sheet_row_bytes(const struct blend *blend, int sheet)
{
    return (size_t)blend->picture.shape.width * (sheet ? 4 : blend->scan_channels);
}

// Whether the scan's sheet is the picture already.
static inline bool blend_is_plain(const struct blend *blend)
{
    return blend->sheets == 1 && blend->scan_channels == blend->picture.shape.channels;
}

// Each sheet is given at row `first`, and has the picture's rows within `outline` of those to be made.
// Grey is repeated to make colour, and colour gives its luma to grey.
// Returns `*size` bytes for picture_write_packed, which the caller frees; or NULL if memory is short.
uint8_t *blend_and_pack(const struct blend *blend, const uint8_t *const sheets[], int first, int rows, size_t *size);
