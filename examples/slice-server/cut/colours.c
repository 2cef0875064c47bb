#include "colours.h"

#include <math.h>
#include <stddef.h>

const char *const colour_map_names[] = {"viridis", "inferno", "hot", "blue-red", "grey", "labels", NULL};

// Viridis and inferno are by Nathaniel Smith, Stéfan van der Walt and Eric Firing, and in the public domain.
const struct stops colour_stops[] = {
    [COLOURS_VIRIDIS] = {9, {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
    [COLOURS_INFERNO] = {9, {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4}},
    [COLOURS_HOT] = {4, {0x000000, 0xff0000, 0xffff00, 0xffffff}},
    [COLOURS_BLUE_RED] = {3, {0x2050d0, 0xf0f0f0, 0xd02020}},
    [COLOURS_GREY] = {2, {0x000000, 0xffffff}},
    [COLOURS_LABELS] = {11,
                        {0xff3030, 0x30e050, 0x4090ff, 0xffe020, 0xff50e0, 0x20e8e8, 0xff9020, 0xb080ff, 0xb8f060,
                         0xffa8b0, 0x10a890}},
};

uint32_t colour_of_level(enum colour_map map, int level)
{
    const struct stops *stops = &colour_stops[map];
    int place = level * (stops->count - 1), stop = place / 255, past = place % 255;
    uint32_t from = stops->colours[stop], to = stops->colours[stop + (past > 0)], colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |= ((from >> shift & 255) * (255 - past) + (to >> shift & 255) * past + 127) / 255 << shift;
    return colour;
}

uint32_t colour_of_label(float label)
{
    const struct stops *stops = &colour_stops[COLOURS_LABELS];
    return stops->colours[((int)fmodf(roundf(label), (float)stops->count) + 2 * stops->count - 1) % stops->count];
}
