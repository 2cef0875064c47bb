// Which voxels count, and on what grid. Plain data, with no padding.
#pragma once

#include "boxes.h"
#include "texture/quantise.h"

// Which values of the mask count. Unless it is said, the mask must have only one besides 0.
enum { LABEL_UNSAID, LABEL_ONE, LABEL_ANY, LABEL_EACH };
struct label {
    int64_t kind;
    double value;
};

// Voxel k of the new grid lies at origin + k * step of the old one.
struct resampling {
    int wanted, rounded;
    int64_t from[3];
    double origin[3], step[3];
};

struct selection {
    struct label label; // one, or any
    struct range keep;
    struct resampling resampling;
};

// A number, "each" or "any". A problem gives the cause alone.
bool parse_label(const char *text, struct label *label, struct problem *problem);

static inline bool has_label(double mask, struct label label)
{
    return label.kind == LABEL_ONE ? mask == label.value : mask != 0 && isfinite(mask);
}
