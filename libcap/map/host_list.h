// --cap-hosts: a list of hosts, a file of them, or a Slurm allocation's nodes, as the processes of a map.
#pragma once

#include "map.h"

// These fill a zeroed map with the user process and one for each host, or set its error. The first takes the option's
// value, and the second the bytes of a list for a map whose `file` is set.
void host_list_load(struct map *map, const char *option);
void host_list_parse(struct map *map, const char *bytes, size_t size);
