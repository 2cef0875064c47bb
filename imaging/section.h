// One picture or one page of a TIFF file, row by row.
#pragma once

#include "volume_internal.h"

struct section {
    int width, height;
    int channels;         // 1 or 3, and one more for alpha
    enum voxel_type type; // of a sample
    int bits;             // that a sample has in the file
    int orientation;      // as in TIFF and EXIF: 1 if the rows are stored as they are shown, up to 8
    bool inverted, is_jpeg;
    double spacing[2]; // in millimetres; 0 if unknown

    bool (*read_row)(struct section *section, void *row, struct problem *problem);
    void (*close)(struct section *section);
};

static inline size_t section_pixel_bytes(const struct section *section)
{
    return section->channels * voxel_bytes(section->type);
}

// Gives the rows as a viewer shows them. `page` is one of tiff_pages' offsets, or 0. All problems name the file.
struct section *section_open(const char *path, uint64_t page, bool with_alpha, struct problem *problem);

// Gives the rows as they are stored.
struct section *tiff_section_open(const char *path, uint64_t page, bool with_alpha, struct problem *problem);

struct tiff_pages {
    uint64_t *offsets; // z fastest, without thumbnails; the caller frees them
    int64_t count, times;
    double spacing[4];     // in millimetres and seconds, from ImageJ's or OME's description; 0 if unknown
    int64_t unlisted_from; // ImageJ lists one page of a large stack, and the voxels of all follow from this byte
    bool swapped;
};

bool list_tiff_pages(const char *path, bool stack, struct tiff_pages *pages, struct problem *problem);

// The sections of a folder, in natural order; the caller frees each name and the list. Returns how many, or 0.
int list_sections(const char *folder, char ***names, struct problem *problem);

// Whether the names count through neighbouring sections. A problem gives the cause alone.
bool check_section_names(char *const *names, int count, struct problem *problem);
