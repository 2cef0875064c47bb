// Paths, whole reads and writes, and the files of a folder.
#pragma once

#include "output.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

bool format_path(char path[PATH_MAX], struct problem *problem, const char *format, ...) PRINTF_LIKE(3);

// A name that a file gives, as a path: one that is not absolute counts from that file's folder.
bool path_beside(char path[PATH_MAX], const char *file, const char *name, struct problem *problem);

struct output *output_in(const char *folder, const char *name, struct problem *problem);

// Both return false. The first takes the cause from errno.
bool file_problem(struct problem *problem, const char *path);

static inline bool out_of_memory(struct problem *problem)
{
    problem_set(problem, "out of memory");
    return false;
}

// All of the bytes, or a problem that names `path`.
bool read_at(int descriptor, const char *path, void *bytes, size_t count, int64_t offset, struct problem *problem);
bool write_all_at(int descriptor, const char *path, const void *bytes, size_t count, int64_t offset,
                  struct problem *problem);
bool write_all(int descriptor, const char *path, const void *bytes, size_t count, struct problem *problem);

// Closes a file that was written, and returns whether that and the writing succeeded.
bool close_written(int descriptor, const char *path, bool written, struct problem *problem);

// Converts between this machine's byte order and the files', which is little-endian.
void swap_little_endian(void *elements, size_t count, size_t element_bytes);

// Has the disk begin to write what the files of a folder hold so far, so that syncing them later is quick.
void start_syncing(const char *folder);

// Waits until every file of a folder is on the disk: call it before removing what they are to replace.
bool sync_files(const char *folder, struct problem *problem);

// Moves every file of one folder to another, which is created if need be. All are on the disk before the first
// replaces anything, and so are their new names on return.
bool move_files(const char *from, const char *to, struct problem *problem);

// Removes the files whose names match a shell pattern. A missing folder has none.
bool remove_files(const char *folder, const char *pattern, struct problem *problem);
