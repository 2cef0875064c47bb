// Fuzzes the pattern readers, and checks that what they accept lands whole in a tile.
#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 20 };

static void check_loading(struct pattern *pattern)
{
    struct world world;
    struct problem problem;
    struct tile tile;
    if (!world_around(pattern, 1, &world, &problem) || !world_fits(&world, MOST_BYTES, &problem) ||
        !tile_open(&tile, world_tile(&world, 0), world.rule))
        return;
    struct spans *cells = &pattern->cells;
    tile_put_spans(&tile, (struct span_view){cells->spans, cells->count, cells->words, 0});
    struct box read = pattern->box, loaded = tile_census(&tile).box;
    if (box_is_empty(read) != box_is_empty(loaded) ||
        (!world.torus.width && read.right - read.left != loaded.right - loaded.left) ||
        (!world.torus.height && read.bottom - read.top != loaded.bottom - loaded.top))
        abort();
    tile_close(&tile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("pattern", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    struct overrides overrides = {.has_rule = size % 5 == 0, .rule.rule = CONWAY_RULE};
    if (size % 3 == 0)
        overrides.size = (struct size){70, 9};
    struct pattern pattern;
    struct problem problem = {""};
    if (pattern_read(path, &overrides, MOST_BYTES, &pattern, &problem)) {
        check_loading(&pattern);
        spans_free(&pattern.cells);
    } else if (!problem.text[0]) {
        abort();
    }
    close(file);
    return 0;
}
