// What an RFR does: it reads its own slices of a box, from a storage folder or as its share of one file.
#pragma once

#include "plan.h"
#include "storage.h"

#include <limits.h>

// Plain data: what volume_open takes. An empty `path` means none, and an empty `raw` a file with a header.
struct source {
    char path[PATH_MAX], raw[256];
    int is_copy; // unpacked for this run
};

struct reader;

// `image` is the reader's own storage folder if `stored`.
struct reader *reader_open(const struct source *image, bool stored, struct problem *problem);
void reader_close(struct reader *reader);

// A reader of volumes that stay the caller's, who frees it. `mask` may be NULL.
struct reader *reader_of(struct volume *image, struct volume *mask, struct problem *problem);

// Does nothing if it has a mask, or there is none.
bool reader_set_mask(struct reader *reader, const struct source *mask, struct problem *problem);

// NULL for a share of one file.
const struct storage *reader_storage(const struct reader *reader);

// Whether reader `nth` of `count` reads this slice. Those of one file take turns by slice and by block, so that they
// share a single slice too.
bool reader_owns(const struct reader *reader, int nth, int count, const struct volume_box *slice, int64_t block);

// Both take a box of one slice, on the grid of the analysis.
bool reader_measure(struct reader *reader, const struct volume_box *slice, const struct selection *selection,
                    struct survey *survey, struct problem *problem);
bool reader_levels(struct reader *reader, const struct volume_box *slice, const struct settings *settings,
                   level_t *levels, struct problem *problem);
