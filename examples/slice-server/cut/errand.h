// Groups the extents that a plane cuts by their disk. An extent alone is so little work that its message would cost as
// much.
#pragma once

#include "plane.h"

enum { ERRAND_EXTENTS = 12, LOOKAHEAD = 8 * ERRAND_EXTENTS };

struct errand {
    int disk, count;
    struct extent extents[ERRAND_EXTENTS];
};

// Starts with `walk` begun, and the rest zero.
struct errands {
    struct walk walk;
    int count;
    struct found {
        struct extent extent;
        int disk;
    } found[LOOKAHEAD];
};

// `like` gives the level and time. False when none is left.
bool next_errand(struct errands *errands, const struct layout *layout, const struct plane *plane, struct extent like,
                 struct errand *errand);
