// Cuts slices out of the stores of a scene, in parallel. Once they are open, any number of threads may use it at once.
#pragma once

#include "cut/errand.h"
#include "view.h"

struct slice {
    uint8_t *pixels; // rows from the top, without gaps
    void *owner;
};

// Due before an import or any other call.
void slicer_prepare(int disks);

// The cache is shared out among the layer's disks. A stripe that is missing is reported only when a slice needs it.
bool slicer_open(const char *store, const struct layer *layer, int64_t cache_bytes, struct problem *problem);

// The scan's pixels alone.
bool slicer_cut(const struct order *order, struct slice *slice, struct problem *problem);
void slice_release(struct slice *slice);

// Writes the whole picture. The writer has the order's settings.
bool slicer_draw(const struct order *order, struct picture_writer *writer, struct problem *problem);

// The channels of one of a layer's voxels, as they are stored.
bool slicer_probe(const struct layer *layer, const int voxel[3], int time, double channels[3], struct problem *problem);

// Finds from some of its extents what the manifest of a store of version 1 does not say.
void slicer_survey(struct layer *layer);

// The most that one slice has on their way at once.
static inline int errands_in_flight(const struct order *order)
{
    return MIN(MAX(8, 4 * order->cuts->layout.disks), 64);
}
