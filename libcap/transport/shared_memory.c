// A ring has numbered slots. A short run of bytes lies in the slot itself, so that the receiver finds it in the cache
// line that it was watching; for a longer one the slot only gives the size, and the bytes lie in the ring's area.
#include "transport/shared_memory.h"

#include "transport/doorbell.h"
#include "transport/traffic.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    SEPARATE = 128, // processors fetch cache lines in pairs
    SLOT_COUNT = 64,
    SLOTS_PER_RELEASE = 16,
    SLOT_BYTES = 248,
    MAX_RUN = 32 << 10, // the receiver copies one run out while the sender copies the next one in
    LARGE_PART = 128 << 10,
    MIN_AREA = 64 << 10,
    MAX_AREA = 2 << 20,
    AREAS_BUDGET = 64 << 20,
};

struct slot {
    _Alignas(SEPARATE) _Atomic uint32_t number; // counts from 1, and wraps
    uint32_t size;
    char bytes[SLOT_BYTES];
};

struct position {
    uint32_t slots, area;
};

struct ring {
    _Alignas(SEPARATE) _Atomic uint64_t taken;   // the receiver's position
    _Alignas(SEPARATE) atomic_bool sender_waits; // only the sender clears it: a ring may come too early
    struct slot slots[SLOT_COUNT];
    char area[];
};

struct tenant {
    _Alignas(SEPARATE) atomic_bool asleep;
    int process, doorbell;
};

// The rings follow the tenants.
struct header {
    int count;
    uint32_t area_size;
    struct tenant tenants[];
};

struct ring_link {
    struct link link;
    struct doorbell doorbell;
    struct ring *out, *in;
    struct position written, known_taken;
    _Atomic uint64_t stalled_at; // `out->taken` when the ring was found full
    _Alignas(CACHE_LINE) _Atomic uint32_t slots_read;
    uint32_t area_read, run_offset;
};

static struct ring_link *links;
static int link_count;
static uint32_t area_size;

static uint64_t pack(struct position position)
{
    return (uint64_t)position.area << 32 | position.slots;
}

// Sending

// The size of the next run, which is 0 if the ring seems full.
static size_t room_for(const struct ring_link *self, size_t wanted)
{
    if (self->written.slots - self->known_taken.slots == SLOT_COUNT)
        return 0;
    if (wanted <= SLOT_BYTES)
        return wanted;
    size_t vacant = area_size - (self->written.area - self->known_taken.area);
    size_t before_end = area_size - (self->written.area & (area_size - 1));
    return MIN(MIN(wanted, MAX_RUN), MIN(vacant, before_end));
}

static size_t find_room(struct ring_link *self, size_t wanted)
{
    size_t room = room_for(self, wanted);
    if (LIKELY(room))
        return room;
    uint64_t taken = atomic_load(&self->out->taken);
    self->known_taken = (struct position){(uint32_t)taken, (uint32_t)(taken >> 32)};
    return room_for(self, wanted);
}

static bool can_resume(struct ring_link *self)
{
    return atomic_load(&self->out->sender_waits) && atomic_load(&self->out->taken) != atomic_load(&self->stalled_at);
}

static void await_room(struct ring_link *self)
{
    atomic_store(&self->stalled_at, pack(self->known_taken));
    atomic_store(&self->out->sender_waits, true);
    if (can_resume(self))
        doorbell_ring(&own_doorbell);
}

// Stores that bypass the cache. Where the two processes share no cache, the receiver reads memory twice as fast as
// it can take lines out of the sender's cache, and a large message does not push the sender's own data out.
static void gather_past_cache(struct part_cursor *from, char *to, size_t size)
{
#ifdef __SSE2__
    size_t run = MIN(size, from->part->iov_len - from->offset - 1) / CACHE_LINE * CACHE_LINE;
    const char *source = (const char *)from->part->iov_base + from->offset;
#pragma GCC unroll 4
    for (size_t i = 0; i < run; i += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(source + i)));
    _mm_sfence();
    from->offset += run, to += run, size -= run;
#endif
    gather_parts(from, to, size);
}

static void publish(struct ring_link *self, struct slot *slot, size_t size)
{
    slot->size = (uint32_t)size;
    atomic_store(&slot->number, ++self->written.slots);
    doorbell_ring(&self->doorbell);
}

static void write_run(struct ring_link *self, struct part_cursor *from, size_t size)
{
    struct slot *slot = &self->out->slots[self->written.slots % SLOT_COUNT];
    if (size <= SLOT_BYTES) {
        gather_parts(from, slot->bytes, size);
    } else {
        char *to = self->out->area + (self->written.area & (area_size - 1));
        if (from->part->iov_len >= LARGE_PART)
            gather_past_cache(from, to, size);
        else
            gather_parts(from, to, size);
        self->written.area += round_up(size, CACHE_LINE);
    }
    publish(self, slot, size);
}

static bool write_short(struct link *link, const void *head, uint32_t size)
{
    struct ring_link *self = (struct ring_link *)link;
    if (sizeof size + size > SLOT_BYTES || !find_room(self, sizeof size + size))
        return false;
    struct slot *slot = &self->out->slots[self->written.slots % SLOT_COUNT];
    memcpy(slot->bytes + sizeof size, head, size);
    memcpy(slot->bytes, &size, sizeof size);
    publish(self, slot, sizeof size + size);
    return true;
}

static size_t write_ring(struct link *link, const struct parts *parts)
{
    struct ring_link *self = (struct ring_link *)link;
    struct part_cursor from = {parts->part, 0};
    size_t written = 0;
    for (size_t size; written < parts->size; written += size) {
        size = find_room(self, parts->size - written);
        if (size == 0) {
            await_room(self);
            break;
        }
        write_run(self, &from, size);
    }
    return written;
}

// Receiving

static struct slot *arrived_slot(struct ring_link *self)
{
    uint32_t read = atomic_load_explicit(&self->slots_read, memory_order_relaxed);
    struct slot *slot = &self->in->slots[read % SLOT_COUNT];
    return atomic_load(&slot->number) == read + 1 ? slot : NULL;
}

static void release_slot(struct ring_link *self, uint32_t size)
{
    uint32_t read = atomic_load_explicit(&self->slots_read, memory_order_relaxed) + 1;
    atomic_store_explicit(&self->slots_read, read, memory_order_relaxed);
    self->run_offset = 0;
    if (size > SLOT_BYTES)
        self->area_read += round_up(size, CACHE_LINE);
    else if (read % SLOTS_PER_RELEASE)
        return;
    atomic_store(&self->in->taken, pack((struct position){read, self->area_read}));
    if (atomic_load(&self->in->sender_waits))
        doorbell_ring(&self->doorbell);
}

static ssize_t read_ring(struct link *link, const struct parts *parts)
{
    struct ring_link *self = (struct ring_link *)link;
    struct part_cursor to = {parts->part, 0};
    size_t stored = 0;
    for (struct slot *slot; stored < parts->size && (slot = arrived_slot(self));) {
        uint32_t size = slot->size;
        const char *run = size <= SLOT_BYTES ? slot->bytes : self->in->area + (self->area_read & (area_size - 1));
        size_t taken = MIN(size - self->run_offset, parts->size - stored);
        scatter_parts(&to, run + self->run_offset, taken);
        stored += taken;
        self->run_offset += taken;
        if (self->run_offset == size)
            release_slot(self, size);
    }
    return (ssize_t)stored;
}

static bool receive_from_ring(struct ring_link *self)
{
    struct slot *slot;
    int count = 0;
    for (; count < SLOT_COUNT && (slot = arrived_slot(self)); count++) {
        uint32_t size = slot->size;
        if (size > SLOT_BYTES || self->run_offset || !link_receive_in_place(&self->link, slot->bytes, size))
            return link_receive(&self->link) || count > 0;
        release_slot(self, size);
    }
    return count > 0;
}

static bool poll_rings(void)
{
    bool moved = false;
    for (struct ring_link *self = links; self < links + link_count; self++) {
        moved |= receive_from_ring(self);
        if (UNLIKELY(can_resume(self))) {
            atomic_store(&self->out->sender_waits, false);
            moved |= link_resume(&self->link);
        }
    }
    return moved;
}

static bool rings_have_work(void)
{
    for (struct ring_link *self = links; self < links + link_count; self++)
        if (!atomic_load(&self->link.dropped) && (arrived_slot(self) || can_resume(self)))
            return true;
    return false;
}

static const struct transport rings = {
    .write = write_ring,
    .write_short = write_short,
    .read = read_ring,
    .poll = poll_rings,
    .has_work = rings_have_work,
};

// The segment

static size_t ring_offset(const struct header *header, int from, int to)
{
    size_t index = (size_t)to * (size_t)header->count + (size_t)from;
    return sizeof *header + (size_t)header->count * sizeof *header->tenants +
           index * (sizeof(struct ring) + header->area_size);
}

static uint32_t choose_area_size(int count)
{
    uint32_t size = MAX_AREA;
    while (size > MIN_AREA && (size_t)size * (size_t)count * (size_t)count > AREAS_BUDGET)
        size /= 2;
    return size;
}

static bool fill_segment(struct segment *segment, const int *processes)
{
    struct header header = {.count = segment->count, .area_size = choose_area_size(segment->count)};
    if (ftruncate(segment->memory, (off_t)ring_offset(&header, 0, header.count)) != 0)
        return false;
    size_t size = ring_offset(&header, 0, 0);
    struct header *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, segment->memory, 0);
    if (shared == MAP_FAILED)
        return false;
    *shared = header;
    bool filled = true;
    for (int i = 0; filled && i < segment->count; i++) {
        shared->tenants[i].process = processes[i];
        shared->tenants[i].doorbell = segment->doorbells[i] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        filled = segment->doorbells[i] >= 0;
    }
    munmap(shared, size);
    return filled;
}

struct segment *segment_create(const int *processes, int count)
{
    static struct segment segment;
    segment = (struct segment){memfd_create("cap", MFD_CLOEXEC), allocate_zeroed((size_t)count, sizeof(int)), count};
    return segment.memory >= 0 && fill_segment(&segment, processes) ? &segment : NULL;
}

static struct header *map_segment(int memory)
{
    struct stat status;
    void *header = MAP_FAILED;
    if (fstat(memory, &status) == 0)
        header = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (header == MAP_FAILED)
        die(STATUS_FAILED, "cannot map the memory that the processes share: %s", strerror(errno));
    madvise(header, (size_t)status.st_size, MADV_DONTDUMP);
    return header;
}

void segment_attach(int memory, int self)
{
    struct header *header = map_segment(memory);
    int own = 0;
    while (header->tenants[own].process != self)
        own++;
    fcntl(memory, F_SETFD, FD_CLOEXEC);
    area_size = header->area_size;
    links = allocate_aligned(CACHE_LINE, (size_t)header->count * sizeof *links);
    for (int other = 0; other < header->count; other++) {
        struct tenant *tenant = &header->tenants[other];
        struct doorbell doorbell = {&tenant->asleep, tenant->doorbell};
        fcntl(doorbell.event, F_SETFD, FD_CLOEXEC);
        if (other == own) {
            close(own_doorbell.event);
            own_doorbell = doorbell;
            continue;
        }
        struct ring_link *link = &links[link_count++];
        *link = (struct ring_link){.doorbell = doorbell,
                                   .out = (struct ring *)((char *)header + ring_offset(header, own, other)),
                                   .in = (struct ring *)((char *)header + ring_offset(header, other, own))};
        link_initialize(&link->link, &rings, tenant->process);
        traffic_add_link(&link->link);
    }
    traffic_add_transport(&rings, -1);
}
