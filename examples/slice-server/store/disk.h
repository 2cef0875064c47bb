// One disk of a store, open for reading, with its cache.
#pragma once

#include "stripe.h"

// Plain data, for any process.
struct disk_setup {
    struct layout layout;
    int number; // in its store
    int64_t cache_bytes;
    char path[PATH_MAX];
    char held_path[48]; // for a temporary store, which has no name for long: where the user process holds it open
};

struct disk {
    struct stripe stripe;
    int descriptor;
    struct cache *cache; // NULL until it is open
};

// A stripe that is missing is reported only when a slice needs it.
bool disk_open(struct disk *disk, const struct disk_setup *setup, struct problem *problem);
