// Finds the memory that a process can use without swapping or being killed.
#include "hosts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static double unused_memory(void)
{
    static const char label[] = "MemAvailable:";
    double bytes = INFINITY;
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file)
        return bytes;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (!strncmp(line, label, strlen(label)))
            bytes = 1024 * strtod(line + strlen(label), NULL);
    fclose(file);
    return bytes;
}

struct host this_host(size_t usable_bytes)
{
    struct host host = {.available_bytes = fmin((double)usable_bytes, unused_memory())};
    gethostname(host.name, sizeof host.name - 1);
    return host;
}

double room_in_this_process(size_t usable_bytes)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return fmin(this_host(usable_bytes).available_bytes, (double)limit.rlim_cur);
}

double room_on(const struct host *hosts, size_t count)
{
    double smallest_share = INFINITY;
    for (size_t i = 0; i < count; i++) {
        int sharers = 0;
        for (size_t j = 0; j < count; j++)
            sharers += !strcmp(hosts[i].name, hosts[j].name);
        smallest_share = fmin(smallest_share, hosts[i].available_bytes / sharers);
    }
    return smallest_share * (double)count;
}
