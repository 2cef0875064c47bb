// Finds the labels of a mask, and the box that holds each.
#pragma once

#include "selection.h"

struct region {
    struct label label; // one, or any
    struct volume_box box;
};

struct regions {
    struct region *each; // by rising label; the caller frees them
    int count;
};

// The regions that `wanted` asks for, at least one, on the image's own grid. With no mask, the whole image.
// `name` is the mask's, for problems.
bool find_regions(struct volume *mask, const char *name, struct label wanted, const int64_t size[AXES],
                  struct regions *regions, struct problem *problem);

// As a table shows it: a number, "any", or nothing.
const char *label_text(struct label label, char text[static 32]);
