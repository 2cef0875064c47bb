// settings.json, which says how the results beside it were made.
#pragma once

#include "options.h"
#include "study/case.h"

#include <jansson.h>

#define SETTINGS_NAME "settings.json"

// What was found in a region: its label, spacing, levels and range. `name` is its case's, or NULL.
json_t *row_settings(const char *name, const struct row *row);

// What black and white stand for in each feature's pictures.
json_t *jpeg_settings(const struct analysis *analysis, const struct range *ranges);

// `plan` is NULL where images or regions differ. The keys of `found` are added.
bool write_settings(const struct options *options, const struct plan *plan, json_t *found, struct problem *problem);
