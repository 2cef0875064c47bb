// The output folder's life. Nothing in it changes until the work is done, and settings.json comes last.
#pragma once

#include "destination.h"
#include "index.h"
#include "options.h"
#include "reader.h"
#include "study/case.h"

struct results {
    const struct options *options;
    struct plan *plan;
    struct index_head head; // of the maps
    struct destination destination;
    const char *temporary;            // the staging folder, unless it is to outlast the program
    struct output *outputs[FEATURES]; // what the NIfTI maps will replace
    int64_t first_offset;             // where the filters' records begin in part 0 of unstitched output
};

// With `durable`, the staging folder lasts until the results are committed. If an earlier run of the same job left
// one, its files are kept, and the plan takes its blocks and chunks. `checksum` is of the voxels.
bool results_begin(struct results *results, const struct options *options, struct plan *plan,
                   const struct volume_info *image, int parts, bool durable, uint64_t checksum,
                   struct problem *problem);

// Gives an unpacked copy, whose name is random, a name that is the same in the next run.
bool results_name_source(const struct results *results, const char *name, struct source *source,
                         struct problem *problem);

// `ranges` are the maps', for JPEG.
bool results_commit(struct results *results, const struct row *found, const struct range *ranges,
                    struct problem *problem);
