// Measures the regions of one image on one thread, reading the image once.
#pragma once

#include "labels.h"
#include "plan.h"

// Plain data.
struct row {
    struct label label;
    int64_t voxels;
    struct binning binning;
    double spacing[AXES];
    double values[FEATURES]; // of the wanted features
};

struct study_case {
    const char *image, *mask; // the latter may be NULL
    struct volume_options input;
    struct label label;
};

typedef void row_sink(void *context, const struct row *row);

// How many cases may be measured at once by so many workers, and the bytes for each.
bool share_memory(int64_t memory, int workers, int *at_once, int64_t *each, struct problem *problem);

// Stays within `memory` bytes, beyond the program's own. What does not fit is unpacked into `folder`, or $TMPDIR.
bool measure_case(const struct study_case *study_case, const struct settings *settings, int64_t memory,
                  const char *folder, row_sink *sink, void *context, struct problem *problem);

// Fills in a case from a line of a study, whose own label and series replace those of the command line.
bool take_listed_case(const char *cells, struct study_case *study_case, struct problem *problem);

// A region with no voxels has only NaN.
struct row empty_row(struct label label, const struct volume_info *grid);

// Says why there are no voxels, and returns false.
bool no_voxels(const char *image, const char *mask, const struct settings *settings, struct problem *problem);
