// Sizes a world and cuts it into tiles.
#include "world.h"

#include <inttypes.h>
#include <math.h>

struct axis {
    int64_t side;
    int64_t start; // in Golly's coordinates
    int64_t shift; // from the file's coordinates to the world's
};

// The pattern's live cells reach from `first` to before `end`, and its cell 0 is at `position`.
static struct axis plan_axis(int64_t torus, int64_t first, int64_t end, int64_t position, bool from_centre,
                             int64_t margin)
{
    if (torus)
        return (struct axis){torus, -(torus / 2), from_centre ? position + torus / 2 : 0};
    return (struct axis){greatest(end - first + 2 * margin, 1), position + first - margin, margin - first};
}

// How far past its box a pattern can grow. A cell outside the box has at most three neighbours in it.
static int64_t margin_for(const struct pattern *pattern, int64_t generations)
{
    bool can_grow = (pattern->rule.birth & 0xf) && !box_is_empty(pattern->box);
    return can_grow ? generations : 1;
}

static const char *advice_for(const struct world *world)
{
    return world->torus.width && world->torus.height ? ""
                                                     : "; it leaves room to grow: give --size or fewer generations";
}

bool world_around(struct pattern *pattern, int64_t generations, struct world *world, struct problem *problem)
{
    struct size torus = pattern->torus;
    if (rule_fills_empty_space(pattern->rule) && !(torus.width && torus.height))
        return problem_set(problem, "rule %s has B0, which fills the open plane, so it needs a size: give --size WxH",
                           rule_format(pattern->rule, torus).text);
    struct box box = pattern->box;
    int64_t margin = margin_for(pattern, generations);
    struct axis x = plan_axis(torus.width, box.left, box.right, pattern->x, pattern->from_centre, margin);
    struct axis y = plan_axis(torus.height, box.top, box.bottom, pattern->y, pattern->from_centre, margin);
    *world = (struct world){pattern->rule, .tiles = 1, .depth = 1, {x.side, y.side}, torus, x.start, y.start};
    if (x.side > LONGEST_SIDE || y.side > LONGEST_SIDE)
        return problem_set(problem, "a world of %" PRId64 "x%" PRId64 " cells is too large for memory%s", x.side,
                           y.side, advice_for(world));
    spans_place(&pattern->cells, x.shift, y.shift, x.side, y.side);
    return true;
}

// An exchange costs about as much time as 2 million cell updates. Borders d rows deep divide that by d, but have about
// d rows computed twice in each generation, so the best depth is near the square root of their ratio.
static int64_t best_depth(int64_t width, int64_t rows)
{
    enum { EXCHANGE_CELLS = 2 << 20, LEAST_FOR_CACHE = 32, DEEPEST = 256, NEGLIGIBLE_CELLS = 1 << 18 };
    int64_t depth = least(greatest((int64_t)sqrt((double)EXCHANGE_CELLS / (double)width), LEAST_FOR_CACHE), DEEPEST);
    int64_t affordable = greatest(rows / 16, NEGLIGIBLE_CELLS / width); // in memory
    return greatest(least(least(depth, affordable), rows), 1);
}

struct world world_cut(struct world world, int servers, bool deep_borders)
{
    world.tiles = (int)least(servers, world.size.height);
    world.depth = deep_borders ? best_depth(world.size.width, world.size.height / world.tiles) : 1;
    return world;
}

struct tile_shape world_tile(const struct world *world, int index)
{
    int64_t first = world->size.height * index / world->tiles, end = world->size.height * (index + 1) / world->tiles;
    return (struct tile_shape){world->size.width, first, end - first, world->depth};
}

int world_tile_of_row(const struct world *world, int64_t row)
{
    return (int)(((row + 1) * world->tiles - 1) / world->size.height);
}

double world_bytes(const struct world *world)
{
    return world->tiles * tile_bytes(world_tile(world, world->tiles - 1)); // no tile is larger than the last
}

bool world_fits(const struct world *world, double bytes, struct problem *problem)
{
    const double gibibyte = 1 << 30;
    double needed = world_bytes(world);
    return needed <= bytes ||
           problem_set(problem,
                       "a world of %" PRId64 "x%" PRId64
                       " cells is too large for memory: it needs %.1f GiB, and %.1f GiB are available%s",
                       world->size.width, world->size.height, needed / gibibyte, bytes / gibibyte, advice_for(world));
}

struct box world_extent(const struct world *world, struct box live)
{
    struct box extent = box_is_empty(live) ? (struct box){0, 0, 1, 1} : live;
    if (world->torus.width) {
        extent.left = 0;
        extent.right = world->size.width;
    }
    if (world->torus.height) {
        extent.top = 0;
        extent.bottom = world->size.height;
    }
    return extent;
}
