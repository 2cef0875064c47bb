// Cuts slices out of the stores of a scene, in parallel. Once they are open, any number of threads may use it at once.
#pragma once

#include "cut/errand.h"
#include "store/disk.h"
#include "view.h"

// Bytes that stay until they are returned. Returning none is fine.
struct loan {
    const uint8_t *bytes;
    void *owner;
};
void loan_return(struct loan *loan);

// Due before an import or any other call, with the number of disks of all layers.
void slicer_prepare(int count);
bool slicer_open(const struct disk_setup *setups, int count, struct problem *problem);

// The scan's pixels alone: rows from the top, without gaps.
bool slicer_cut(const struct order *order, struct loan *pixels, struct problem *problem);

// Writes the whole picture. The writer has the order's settings.
bool slicer_draw(const struct order *order, struct picture_writer *writer, struct problem *problem);

bool slicer_fetch(const struct layer *layer, struct extent extent, struct loan *voxels, struct problem *problem);

// The most that one slice has on their way at once.
static inline int errands_in_flight(const struct order *order)
{
    return MIN(MAX(8, 4 * order->cuts->layout.disks), 64);
}
