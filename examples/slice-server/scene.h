// A scan and its overlays: where each lies among the scan's voxels, in space and in time, and how it is shown.
#pragma once

#include "cut/blend.h"
#include "store/manifest.h"

// What a user may say about a layer. The scan has only a window. Starts zeroed.
enum style_field { STYLE_WINDOW, STYLE_COLOURS, STYLE_OPACITY, STYLE_FIELDS };
struct style {
    bool given[STYLE_FIELDS];
    double window[2];
    struct paint paint;
};

struct layer {
    const char *path; // as the user gave it; NULL for the phantom
    struct manifest manifest;
    int first_disk;          // among the disks of all layers
    struct affine from_scan; // from the scan's voxels to its own
    struct style style;
};

// Layer 0 is the scan.
struct scene {
    int count;
    struct layer layers[MOST_SHEETS];
};

// The last name in its path, in UTF-8, for the caller to free; or NULL.
char *layer_name(const struct layer *layer);

// Sets `from_scan`, and the parts of the overlays' styles that were not given.
bool scene_arrange(struct scene *scene, struct problem *problem);

// The layer whose volumes `time` counts: the scan, or a series that lies over a scan with no time of its own.
const struct layer *scene_clock(const struct scene *scene);

bool scene_check_time(const struct scene *scene, int time, struct problem *problem);

// Which of a layer's volumes is shown at a time, or -1 for none.
int layer_time(const struct scene *scene, const struct layer *layer, int time);

// The voxel of a layer that is nearest to a point among the scan's; false outside.
bool layer_voxel(const struct layer *layer, const double point[3], int voxel[3]);

// The values that the routes show as 0 and 255 when no window is given.
void default_window(const struct manifest *manifest, double window[2]);

// A window that shows the subject, whatever outliers and padding the volume has.
void suitable_window(const struct manifest *manifest, double window[2]);
