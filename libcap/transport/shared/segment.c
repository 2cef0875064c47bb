#include "transport/shared/segment.h"

#include "map/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

// Rings fill the lower half, and the areas of large messages the upper one, so those cannot crowd out a ring.
struct header {
    _Atomic uint64_t rings_used, areas_used;
    struct resident residents[MAX_PROCESSES];
};

static struct {
    int memory;
    uint64_t half;
    struct header *header;
} segment;

static uint64_t header_size(void)
{
    return round_up(sizeof(struct header), RING_SIZE);
}

int segment_create(int neighbours)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t size = MIN(limit.rlim_cur, sizeof(off_t) < 8 ? INT32_MAX : 1ULL << 46);
    if (neighbours < 2 || size / 2 < header_size() + (uint64_t)neighbours * (uint64_t)neighbours * RING_SIZE)
        return -1;
    int memory = memfd_create("cap", MFD_CLOEXEC);
    if (memory < 0 || ftruncate(memory, (off_t)size) == 0)
        return memory;
    close(memory);
    return -1;
}

void *segment_map(uint64_t place, size_t size)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, segment.memory, (off_t)place);
    if (mapped == MAP_FAILED)
        return NULL;
    madvise(mapped, size, MADV_DONTDUMP);
    return mapped;
}

void segment_attach(int memory)
{
    struct stat status;
    segment.memory = memory;
    if (fstat(memory, &status) != 0 || !(segment.header = segment_map(0, header_size())))
        die(STATUS_FAILED, "cannot map the memory that the processes share: %s", strerror(errno));
    segment.half = (uint64_t)status.st_size / 2 / RING_SIZE * RING_SIZE;
    own_doorbell = &segment_resident(layout.self)->doorbell;
    atomic_store(&segment_resident(layout.self)->large_areas, 0);
}

struct resident *segment_resident(int process)
{
    return &segment.header->residents[process];
}

uint64_t segment_reserve_ring(void)
{
    uint64_t place = header_size() + atomic_fetch_add(&segment.header->rings_used, RING_SIZE);
    return place + RING_SIZE <= segment.half ? place : 0;
}

uint64_t segment_reserve_area(size_t size)
{
    uint64_t used = atomic_fetch_add(&segment.header->areas_used, size);
    return used + size <= segment.half ? segment.half + used : 0;
}

void segment_clear(uint64_t place, size_t size)
{
    fallocate(segment.memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)place, (off_t)size);
}
