// Makes a store from a source.
#pragma once

#include "source.h"

struct destination {
    const char *store;
    bool scratch; // a temporary folder, which need not survive a power cut
    bool labels;  // its levels pick voxels, and do not mix them
    int disks;
    const char *folders[MOST_DISKS]; // NULL for STORE/disk0, STORE/disk1, ...
};

// Whether a folder is a store, or what is left of an import into it.
bool import_has_begun(const char *store);

// A store that is there already stays whole until the new one is, and is then replaced.
bool import_store(struct source *source, const struct destination *destination, struct problem *problem);
