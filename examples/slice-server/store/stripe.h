// A stripe is the file that holds one disk's extents, each followed by its checksum.
#pragma once

#include "layout.h"
#include "problem.h"

#include <limits.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "stores are little-endian, and their extents are used as they are read"
#endif

// How every problem with an extent begins.
#define EXTENT_PROBLEM "extent "

struct stripe {
    struct layout layout;
    int64_t *row_starts;             // for each row of extents along x, how many records come before it
    int64_t first_rows[MOST_LEVELS]; // where each level begins among those
    int64_t records_per_volume;
    char path[PATH_MAX];
};

static inline size_t record_bytes(const struct layout *layout)
{
    return layout_extent_bytes(layout) + sizeof(uint32_t);
}

bool stripe_path(const struct layout *layout, int disk, const char *folder, char path[PATH_MAX],
                 struct problem *problem);

// Works out where the records are, without touching the file.
bool stripe_init(struct stripe *stripe, const struct layout *layout, int disk, const char *path,
                 struct problem *problem);
void stripe_release(struct stripe *stripe);

// `extent` must be one of this disk's.
int64_t stripe_offset(const struct stripe *stripe, struct extent extent);

// A descriptor for reading, or -1.
int stripe_open(const struct stripe *stripe);

// Checks that the file holds the extent, opening it first if `*descriptor` is negative.
bool stripe_find(const struct stripe *stripe, int *descriptor, struct extent extent, struct problem *problem);
bool stripe_verify(const struct stripe *stripe, struct extent extent, const void *record, struct problem *problem);

// The checksum covers the store's id and the extent's number too, so a sound record in the wrong place fails it.
uint32_t record_checksum(const struct layout *layout, struct extent extent, const void *voxels);
