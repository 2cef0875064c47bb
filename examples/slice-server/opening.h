// Opens what the command line names: stores as they are, and volumes by way of temporary stores.
#pragma once

#include "scene.h"
#include "store/import.h"

// A NULL path stands for the phantom.
bool import_volume(const char *path, const struct source_options *options, const struct destination *destination,
                   struct problem *problem);

// The layers have their paths and styles. `options` are the scan's. `to_browse` asks for the scan's contrast too.
bool scene_open(struct scene *scene, const struct source_options *options, int64_t cache_bytes, bool to_browse,
                struct problem *problem);
