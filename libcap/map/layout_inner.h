// What the files that make, print and hand over the layout share.
#pragma once

#include "sizes.h"

typedef struct size array_sizer(const struct array *array, long long siblings);

// Fills layout.nodes, with every thread in the user process, and sets each instance's root.
void layout_build_nodes(array_sizer *sizer);

// Who decided the size of the array that this node is an element of.
enum size_source layout_size_source(uint32_t node);

// Sets every node's process as the map says, or without one as the options do.
void layout_place(struct map *map);

// Which of `count` equal blocks has the element `index` of `total`.
static inline int block_of(long long index, long long total, long long count)
{
    return (int)(index * count / total);
}

// Writes the layout to standard output, as a map.
void layout_print(void);
