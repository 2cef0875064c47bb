// Draws parallel operations as Graphviz DOT.
#pragma once

#include "base/unit.h"

struct graph {
    const char *choice;   // the one operation to draw, as "Run" or "FarmT::Run"; NULL for all
    struct guess nearest; // to the choice
    struct strings operations;
    int node_count;
};

void draw_unit(struct graph *graph, struct unit *unit);
const char *finish_graph(const struct graph *graph, struct arena *arena);
