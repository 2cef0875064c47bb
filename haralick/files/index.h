// The text file that describes a storage folder or a folder of unstitched output. docs/haralick.md has its format.
#pragma once

#include "description.h"
#include "output.h"

#define INDEX_NAME "index.txt"
#define STORAGE_KIND "cap-haralick-storage"
#define UNSTITCHED_KIND "cap-haralick-unstitched"

// Plain data. `id` is drawn anew for each set of files that belong together.
struct index_head {
    uint64_t id;
    struct volume_info info;
};

uint64_t new_index_id(void);

// Writes the head. The caller adds the entries, and commits.
struct output *begin_index(const char *folder, const char *kind, const struct index_head *head,
                           struct problem *problem);

// Whether the folder has an index of this kind, in any version.
bool has_index(const char *folder, const char *kind);

// `*head` is set before the first entry.
bool read_index(const char *folder, const char *kind, struct index_head *head, description_line *entry, void *context,
                struct problem *problem);
