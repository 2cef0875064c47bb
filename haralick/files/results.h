// The output folder's life. Nothing in it changes until the work is done, and settings.json comes last.
#pragma once

#include "destination.h"
#include "index.h"
#include "options.h"
#include "study/case.h"

struct results {
    const struct options *options;
    const struct plan *plan;
    struct index_head head; // of the maps
    struct destination destination;
    const char *staging;
    struct float_volume *maps[FEATURES];
};

bool results_begin(struct results *results, const struct options *options, const struct plan *plan,
                   const struct volume_info *image, struct problem *problem);

// Writes NaN where no window is worked out.
bool results_blank(struct results *results, struct problem *problem);

// For JPEG: makes the maps readable in the staging folder, for the JIWs.
bool results_stage_maps(struct results *results, struct problem *problem);

// `ranges` are the maps' for JPEG, and `parts` is the number of USOs.
bool results_commit(struct results *results, const struct row *found, const struct range *ranges, int parts,
                    struct problem *problem);
