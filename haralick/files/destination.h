// Where the output filters write. Plain data.
#pragma once

#include <limits.h>
#include <stdint.h>

struct destination {
    char folder[PATH_MAX];  // as the user named it, for messages
    char staging[PATH_MAX]; // a folder in it, for files that are moved out when all are whole
    uint64_t id;            // tells this job from any other
    int parts;              // of unstitched output
    int durable;            // a checkpoint will rely on what has been written, so it must be on the disk
};
