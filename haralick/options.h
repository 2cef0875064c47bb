// The command line of an analysis.
#pragma once

#include "plan.h"

extern const char help[];
extern const char *const direction_names[], *const format_names[];

struct options {
    char *const *inputs; // one image, or storage folders
    int input_count;
    const char *output, *mask, *cases;
    struct volume_options input;
    struct label label;
    int window_axes; // how many extents --window gave
    bool has_window, has_levels;
    struct settings settings;
};

// Both end the program if something is wrong.
void parse_options(int argc, char **argv, struct options *options);
void fit_window(struct options *options, const struct volume_info *image);
