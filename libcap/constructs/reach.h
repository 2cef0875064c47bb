// The threads that the parts of a construct may visit, whatever its indices and tests turn out to be.
#pragma once

#include "schedule/run.h"

struct reach {
    struct reach *next; // for another high-level thread
    uint32_t node;      // that the operation runs on
    uint32_t count;
    uint32_t in_arrays; // these come first
    uint32_t threads[];
};

// It is worked out once for each step and high-level thread, and lasts.
const struct reach *reach_of(const struct run *run);
