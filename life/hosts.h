// How much memory the machines under the servers can give to a world.
#pragma once

#include <stddef.h>

struct host {
    char name[72];
    double available_bytes;
};

// Both take what cap_usable_memory gives.
struct host this_host(size_t usable_bytes);
double room_in_this_process(size_t usable_bytes);

// The room for equal tiles, one on each of `count` servers. Servers on one host share its memory.
double room_on(const struct host *hosts, size_t count);
