// The geometry of a slice: which extents it cuts, and which of its pixels lie in each.
#pragma once

#include "store/layout.h"

enum { MOST_PIXELS_ALONG = 8192, FARTHEST_COORDINATE = 1000000 };

// Pixel (i, j) is at origin + i right + j down.
struct plane {
    double origin[3], right[3], down[3];
    int width, height;
    double low[3], high[3]; // the volume's bounds, which lie less than a voxel past its outer ones
};

// Neighbouring pixels in one row.
struct span {
    uint16_t row, first, count;
};

// A picture's place among the voxels of a volume.
struct frame {
    double center[3], right[3], down[3];
    int width, height;
};

// The coarsest level that loses nothing that the picture's pixels could show.
int level_for(const struct frame *frame, const struct layout *layout);

// In the voxels of a level. The volume reaches `border` voxels of level 0, at most 0.5, past its outer ones' centres.
struct plane plane_through(const struct frame *frame, const struct layout *layout, int level, double border);

// Writes the spans that lie in an extent, at most one to a row, and returns how many.
// Each pixel inside the volume lies in exactly one extent.
int plane_spans(const struct plane *plane, struct extent extent, struct span *spans, int room);

// The extents from `low` up to, but not including, `high`.
struct block {
    int16_t low[3], high[3];
};

// A walk over the extents that hold any pixel, neighbours soon after each other.
struct walk {
    int depth;
    struct block pending[48]; // each axis can be halved 13 times
};

void walk_begin(struct walk *walk, const struct plane *plane);

// Sets the extent's place alone.
bool walk_next(struct walk *walk, const struct plane *plane, struct extent *extent);

size_t pixels_in_spans(const struct span *spans, int count);

// Pastes pixels that follow each other without gaps into their spans of a picture.
void paste_spans(const struct span *spans, size_t count, const uint8_t *pixels, int pixel_bytes, int width,
                 uint8_t *picture);
