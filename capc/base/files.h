// Paths, and reading files.
#pragma once

#include "base/source.h"

bool is_file(const char *path);
bool is_same_file(const char *left, const char *right);
// In any letter case.
bool has_extension(const char *path, const char *extension);
const char *base_name(const char *path);
const char *folder_of(struct arena *arena, const char *path);
// `name` itself if it is absolute or the folder is ".".
const char *join_path(struct arena *arena, const char *folder, const char *name);
const char *with_extension(struct arena *arena, const char *path, const char *extension);
// Absolute and without links, or as given if it does not exist.
const char *real_path(struct arena *arena, const char *path);
// From one absolute folder to another.
const char *relative_path(struct arena *arena, const char *from, const char *to);

// These set errno when they fail.
bool read_file(const char *path, struct text *text);
struct source *load_source(struct arena *arena, const char *path);
