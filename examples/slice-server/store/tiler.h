// The reading and writing of an import. It makes one pass for each level of each volume: the first reads the source,
// and each leaves the voxels for the next in a spool.
#pragma once

#include "beam.h"
#include "census.h"
#include "source.h"
#include "stripe.h"

struct tiling {
    struct source *source;
    const struct stripe *stripes; // one for each disk
    const int *descriptors;
    const char *spool_folder;
    bool lasting; // the stripes will be synced
};

// Fills the stripes, shows progress, and sets what the census finds in `meaning`. One at a time.
bool tile_source(const struct tiling *tiling, struct meaning *meaning, struct problem *problem);

// The schedule of a pass, in importer.pc. It reads `first` and each later beam in order, and writes them in any.
bool run_pass(struct beam first, struct problem *problem);

// For that schedule. One thread may read while another writes, both in the process that called tile_source.
bool pass_next_beam(struct beam *beam);
bool pass_read(const struct beam *beam, uint8_t *voxels, struct problem *problem);
bool pass_write(const struct beam *beam, const uint8_t *records, const uint8_t *halved, struct problem *problem);
void pass_count(const struct tally *tally, const float *samples, size_t count);
