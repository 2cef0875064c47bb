// Proposes a map. It moves only the elements of outermost arrays, each with all that is in it: a thread that is in no
// array may well use what main has opened.
#pragma once

#include "graph.h"
#include "map/layout.h"

enum { MOST_HOSTS = 64, MOST_POOLS = 32 };

// Host 0 has the user process.
struct placement {
    int hosts;
    uint8_t *host_of; // for each node

    // A pool is an outermost array that [*] picks from. It is dealt in blocks, and grows to fill the hosts if it can.
    struct pool {
        struct group array;
        uint32_t shares[MOST_HOSTS]; // how many of its threads each host has
    } pools[MOST_POOLS];
    int pool_count;
    int16_t *pool_of; // for each node, or -1
    bool has_grown;
};

// What the elements do, and send to each other.
struct workload;
struct workload *workload_of(const struct graph *graph);
void workload_free(struct workload *workload);

struct placement placement_for(const struct workload *workload, int hosts, int cpus);
void placement_free(struct placement *placement);

// As a .cnf whose hosts are called host2, host3 and so on. The caller frees it.
char *placement_text(const struct placement *placement);
