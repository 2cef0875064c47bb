#include "arrays.h"

#include "map/layout_inner.h"

#include <stddef.h>

static int shape_around(uint32_t node, struct group *group)
{
    *group = (struct group){node, 1};
    if (layout.nodes[node].parent == NO_NODE)
        return cap_rt_single;
    const struct node *parent = &layout.nodes[layout.nodes[node].parent];
    int m = 0;
    while (node - parent->groups[m].first >= parent->groups[m].count)
        m++;
    *group = parent->groups[m];
    return parent->type->members[m].shape;
}

struct group array_around(uint32_t thread)
{
    struct group group;
    shape_around(thread, &group);
    return group;
}

uint32_t outermost_element(uint32_t thread)
{
    uint32_t element = NO_NODE;
    struct group group;
    for (uint32_t node = thread; node != NO_NODE; node = layout.nodes[node].parent)
        element = shape_around(node, &group) == cap_rt_single ? element : node;
    return element;
}

bool array_can_grow(uint32_t node)
{
    struct group group;
    return shape_around(node, &group) == cap_rt_open && layout_size_source(group.first) != SIZE_SET_BY_PROGRAM;
}
