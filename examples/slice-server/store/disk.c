#include "disk.h"

#include "cache.h"

#include <unistd.h>

// What a cached extent costs beyond its record: its token, its entry and the allocator's share.
enum { CACHE_OVERHEAD = 640, MOST_CACHED_EXTENTS = 1 << 26 };

bool disk_open(struct disk *disk, const struct disk_setup *setup, struct problem *problem)
{
    const char *path = *setup->held_path && access(setup->path, F_OK) != 0 ? setup->held_path : setup->path;
    int64_t extents = setup->cache_bytes / (int64_t)(record_bytes(&setup->layout) + CACHE_OVERHEAD);
    if (!stripe_init(&disk->stripe, &setup->layout, setup->number, path, problem))
        return false;
    if (!(disk->cache = cache_create((int32_t)MIN(MAX(extents, 1), MOST_CACHED_EXTENTS)))) {
        stripe_release(&disk->stripe);
        return problem_set(problem, "out of memory for the cache");
    }
    disk->descriptor = stripe_open(&disk->stripe);
    return true;
}
