// Reads the text files that describe a stored volume: cap-haralick's index.txt and cap-slice's store.txt. Each line
// is a key and a value, and the first is the file's kind and version. Blank lines, comments, a byte order mark, any
// line ending and keys in any letter case are allowed.
#pragma once

#include "volume.h"

// `key` is in lower case, and `value` has no spaces around it. A problem gives the cause alone.
typedef bool description_line(void *context, const char *key, const char *value, struct problem *problem);

struct description_format {
    const char *kind;
    int version; // the newest that the caller knows

    // The keys that stand exactly once, ending with NULL; at most 32. Of them, these go into the volume_info:
    //   size, type, scale, spacing, start-time, nifti-codes;
    //   world-x, world-y and world-z, or world with all three rows;
    //   space (screen or ras: geometry.space is 0 or 1) and unit (unknown or mm: geometry.units is 0 or 2).
    const char *const *head_keys;
    description_line *head_line; // gets the other head keys
    description_line *entry;     // gets all other lines, in order, once the whole head is read
};

// A problem names the file and the line.
bool description_read(const char *path, const struct description_format *format, struct volume_info *info,
                      void *context, struct problem *problem);

// Whether the file begins with this kind, in any version.
bool description_is_of_kind(const char *path, const char *kind);
