// The sizes of thread arrays: who decides each, and cap_count and cap_set_count.
#pragma once

#include "map.h"

// One array among the threads of an instance, such as Node[1].Disk.
struct array {
    const cap_rt_instance *instance;
    const cap_rt_member *member;
    int depth;
    struct selector path[MAX_NESTING]; // `depth` single elements, then the array's own member
};

enum size_source {
    SIZE_DECLARED,
    SIZE_SET_BY_PROGRAM,
    SIZE_FROM_OPTION,
    SIZE_FROM_MAP,
    SIZE_FROM_PROCESSES,
    SIZE_FROM_CPUS
};

struct size {
    int count;
    enum size_source source;
};

// An open array that nothing else sizes has an element for each of the `cpus`, or of the `processes` if those are more.
void sizes_prepare(const struct map *map, int cpus, int processes);

// All the CPUs of --cap-hosts. The first call may have to ask the hosts.
int cpus_of_hosts(void);

// `siblings` is the product of the sizes of the enclosing arrays.
struct size size_of(const struct array *array, long long siblings);

// Runs `build` with cap_count and cap_set_count held back. From then on, cap_count reads the layout.
void sizes_freeze(void (*build)(void));
