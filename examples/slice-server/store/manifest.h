// The manifest, STORE/store.txt, describes a store. A folder is a store exactly when it has one.
#pragma once

#include "affine.h"
#include "layout.h"
#include "problem.h"

#include <limits.h>

#define MANIFEST_NAME "store.txt"

// What the voxels mean.
struct meaning {
    double slope, intercept; // value = voxel * slope + intercept
    double range[2];         // the least and greatest finite value
    double contrast[2];      // the values between which nearly all of the subject lies; zeros in version 1
    bool inverted;           // the least value is shown as white
    bool like_labels;        // the values look like the numbers of regions
    struct affine to_world;  // to the subject's right, front and top
    bool oriented;           // if not, the world's axes are only those of the screen
    bool in_millimetres;     // if not, its unit is unknown
    struct affine as_filed;  // to_world as the file had it, which is what maps made from that file refer to
    bool placed_by_hand;     // by --spacing or --axes
    double start_time, time_step;
};

struct manifest {
    int version;
    struct layout layout;
    struct meaning meaning;
    char *folders[MOST_DISKS]; // absolute, or relative to the store; owned
};

enum { NEWEST_STORE_VERSION = 2 };

bool manifest_exists(const char *store);
bool manifest_read(const char *store, struct manifest *manifest, struct problem *problem);
bool manifest_write(const char *store, const struct manifest *manifest, struct problem *problem);
void manifest_release(struct manifest *manifest);

// A disk's folder as an absolute path. The folder need not exist on this host.
bool manifest_folder(const char *store, const struct manifest *manifest, int disk, char folder[PATH_MAX],
                     struct problem *problem);
