// The colour maps of overlays.
#pragma once

#include <stdint.h>

enum colour_map { COLOURS_VIRIDIS, COLOURS_INFERNO, COLOURS_HOT, COLOURS_BLUE_RED, COLOURS_GREY, COLOURS_LABELS };
extern const char *const colour_map_names[]; // ends with NULL

// Evenly spaced from the window's low end to its high one. Label n has stop (n - 1) modulo the count.
struct stops {
    int count;
    uint32_t colours[12]; // 0xRRGGBB
};
extern const struct stops colour_stops[];

uint32_t colour_of_level(enum colour_map map, int level);
uint32_t colour_of_label(float label);
