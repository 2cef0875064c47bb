// The transport between the processes of one host: a ring for each direction that is used, made by its sender.
//
// A ring has numbered slots. A short run of bytes lies in the slot itself, so that the receiver finds it in the cache
// line that it was watching; for a longer one the slot only gives the size, and the bytes lie in the ring's area. That
// starts small, and is replaced once if large messages come.
#include "map/layout.h"
#include "transport/shared/segment.h"

#include <errno.h>
#include <sys/mman.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    SLOT_COUNT = 64,
    SLOTS_PER_RELEASE = 16,
    SLOT_BYTES = 248,
    MAX_RUN = 32 << 10, // the receiver copies one run out while the sender copies the next one in
    LARGE_PART = 128 << 10,
    READ_AHEAD = 1 << 10,
    FIRST_AREA = 32 << 10,
    LARGE_AREA = 2 << 20, // for as many links from one process, and to one, as this:
    LARGE_AREAS = 8,
    MODEST_AREA = 256 << 10, // for the rest
    NEW_AREA = INT32_MAX,    // the size of a slot that holds a `struct extent`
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
    uint64_t next; // among the receiver's new rings
    int32_t sender;
    uint32_t sender_life, receiver_life;
    _Alignas(SEPARATE) _Atomic uint64_t taken;   // the receiver's position
    _Alignas(SEPARATE) atomic_bool sender_waits; // only the sender clears it: a ring may come too early
    _Atomic uint64_t awaited;                    // the position at which half of the ring is free again
    struct slot slots[SLOT_COUNT];
    char first_area[FIRST_AREA];
};

_Static_assert(sizeof(struct ring) <= RING_SIZE, "a ring fits its place");

struct extent {
    uint64_t place; // 0 for the first area
    uint32_t size;
};

// One direction of a link.
struct lane {
    struct ring *_Atomic ring;
    uint64_t place;
    char *area;
    struct extent extent;
};

struct ring_link {
    struct link link;
    struct ring_link *_Atomic next;
    struct doorbell *doorbell;
    struct lane out;
    struct position written, known_taken;
    bool has_grown;
    _Atomic uint32_t early_area; // see can_resume
    _Alignas(CACHE_LINE) struct lane in;
    _Atomic uint32_t slots_read;
    uint32_t area_read, run_offset;
};

// The lock is for changing the list. A link that leaves it keeps its `next`, for those who are walking past.
static struct ring_link *_Atomic links;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int large_areas;

static uint64_t pack(struct position position)
{
    return (uint64_t)position.area << 32 | position.slots;
}

static struct position unpack(uint64_t word)
{
    return (struct position){(uint32_t)word, (uint32_t)(word >> 32)};
}

// Whole slots' worth, so what is left before the area's end is never so short that it would go into a slot.
static uint32_t area_taken_by(size_t run)
{
    return (uint32_t)round_up(run, sizeof(struct slot));
}

// Whether the sender waits, and the receiver has come this near to where it awaits it.
static bool is_within(struct ring *ring, struct position distance)
{
    if (LIKELY(!atomic_load(&ring->sender_waits)))
        return false;
    struct position taken = unpack(atomic_load(&ring->taken)), awaited = unpack(atomic_load(&ring->awaited));
    return (int32_t)(taken.slots + distance.slots - awaited.slots) >= 0 &&
           (int32_t)(taken.area + distance.area - awaited.area) >= 0;
}

// Only for half a ring, since each waking may cost two switches between processes.
static bool sender_must_wake(struct ring *ring)
{
    return is_within(ring, (struct position){0});
}

static void *map_or_die(uint64_t place, size_t size)
{
    void *mapped = segment_map(place, size);
    if (!mapped)
        die(STATUS_FAILED, "out of memory: cannot map the memory that the processes share: %s", strerror(errno));
    return mapped;
}

static void open_lane(struct lane *lane, struct ring *ring, uint64_t place)
{
    lane->place = place;
    lane->area = ring->first_area;
    lane->extent.size = FIRST_AREA;
    atomic_store(&lane->ring, ring);
}

// Sending

static bool offer_ring(struct ring_link *self)
{
    uint64_t place = segment_reserve_ring();
    if (!place) {
        link_break(&self->link, "the shared memory is used up (ulimit -f)");
        return false;
    }
    struct ring *ring = map_or_die(place, RING_SIZE);
    ring->sender = layout.self;
    ring->sender_life = links_setup.life;
    ring->receiver_life = self->link.life;
    open_lane(&self->out, ring, place);
    _Atomic uint64_t *list = &segment_resident(self->link.process)->new_rings;
    uint64_t first = atomic_load(list);
    do
        ring->next = first;
    while (!atomic_compare_exchange_weak(list, &first, place));
    return true;
}

// The size of the next run, which is 0 if the ring seems full.
static size_t room_for(const struct ring_link *self, size_t wanted)
{
    if (self->written.slots - self->known_taken.slots == SLOT_COUNT)
        return 0;
    if (wanted <= SLOT_BYTES)
        return wanted;
    uint32_t size = self->out.extent.size;
    size_t run = MIN(MIN(wanted, MIN(MAX_RUN, size / 4)), size - (self->written.area & (size - 1)));
    return run <= size - (self->written.area - self->known_taken.area) ? run : 0;
}

static size_t find_room(struct ring_link *self, size_t wanted)
{
    size_t room = room_for(self, wanted);
    if (LIKELY(room))
        return room;
    self->known_taken = unpack(atomic_load(&PEEK(self->out.ring)->taken));
    return room_for(self, wanted);
}

static void await_room(struct ring_link *self)
{
    struct ring *ring = PEEK(self->out.ring);
    struct position half = {self->written.slots - SLOT_COUNT / 2, self->written.area - self->out.extent.size / 2};
    POKE(self->early_area, self->out.extent.size / 8 * 3);
    atomic_store(&ring->awaited, pack(half));
    atomic_store(&ring->sender_waits, true);
    if (sender_must_wake(ring))
        doorbell_ring(own_doorbell);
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

static struct slot *next_slot(struct ring_link *self)
{
    return &PEEK(self->out.ring)->slots[self->written.slots % SLOT_COUNT];
}

static void publish(struct ring_link *self, struct slot *slot, size_t size)
{
    slot->size = (uint32_t)size;
    atomic_store(&slot->number, ++self->written.slots);
    doorbell_ring(self->doorbell);
}

static void grow_area(struct ring_link *self)
{
    self->has_grown = true;
    atomic_int *receivers = &segment_resident(self->link.process)->large_areas;
    bool is_large = large_areas < LARGE_AREAS && *receivers < LARGE_AREAS;
    struct extent extent = {.size = is_large ? LARGE_AREA : MODEST_AREA};
    extent.place = segment_reserve_area(extent.size);
    char *area = extent.place ? segment_map(extent.place, extent.size) : NULL;
    if (!area)
        return;
    large_areas += is_large;
    *receivers += is_large;
    self->out.area = area;
    self->out.extent = extent;
    struct slot *slot = next_slot(self);
    memcpy(slot->bytes, &extent, sizeof extent);
    publish(self, slot, NEW_AREA);
}

static void write_run(struct ring_link *self, struct part_cursor *from, size_t size)
{
    struct slot *slot = next_slot(self);
    if (size <= SLOT_BYTES) {
        gather_parts(from, slot->bytes, size);
    } else {
        char *to = self->out.area + (self->written.area & (self->out.extent.size - 1));
        if (from->part->iov_len >= LARGE_PART)
            gather_past_cache(from, to, size);
        else
            gather_parts(from, to, size);
        self->written.area += area_taken_by(size);
    }
    publish(self, slot, size);
}

static bool write_short(struct link *link, const void *head, uint32_t size)
{
    struct ring_link *self = (struct ring_link *)link;
    if (sizeof size + size > SLOT_BYTES || !PEEK(self->out.ring) || !find_room(self, sizeof size + size))
        return false;
    struct slot *slot = next_slot(self);
    memcpy(slot->bytes + sizeof size, head, size);
    memcpy(slot->bytes, &size, sizeof size);
    publish(self, slot, sizeof size + size);
    return true;
}

static size_t write_ring(struct link *link, const struct parts *parts)
{
    struct ring_link *self = (struct ring_link *)link;
    if (!PEEK(self->out.ring) && !offer_ring(self))
        return 0;
    if (!self->has_grown && parts->size > FIRST_AREA / 4 && find_room(self, sizeof(struct extent)))
        grow_area(self);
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

static void accept_rings(struct resident *resident)
{
    for (uint64_t place = atomic_exchange(&resident->new_rings, 0), next; place; place = next) {
        struct ring *ring = map_or_die(place, RING_SIZE);
        struct link *link = link_from(ring->sender, ring->sender_life, ring->receiver_life);
        next = ring->next;
        if (link)
            open_lane(&((struct ring_link *)link)->in, ring, place);
        else
            munmap(ring, RING_SIZE);
    }
}

static struct slot *arrived_slot(struct ring_link *self)
{
    struct ring *ring = atomic_load(&self->in.ring);
    if (!ring)
        return NULL;
    uint32_t read = PEEK(self->slots_read);
    struct slot *slot = &ring->slots[read % SLOT_COUNT];
    return atomic_load(&slot->number) == read + 1 ? slot : NULL;
}

static void release_slot(struct ring_link *self, uint32_t size)
{
    struct ring *ring = PEEK(self->in.ring);
    uint32_t read = PEEK(self->slots_read) + 1;
    POKE(self->slots_read, read);
    self->run_offset = 0;
    if (size > SLOT_BYTES)
        self->area_read += area_taken_by(size);
    else if (read % SLOTS_PER_RELEASE)
        return;
    atomic_store(&ring->taken, pack((struct position){read, self->area_read}));
    if (sender_must_wake(ring))
        doorbell_ring(self->doorbell);
}

static void follow_to_new_area(struct ring_link *self, const struct slot *slot)
{
    memcpy(&self->in.extent, slot->bytes, sizeof self->in.extent);
    self->in.area = map_or_die(self->in.extent.place, self->in.extent.size);
    release_slot(self, 0);
}

// On some processors memcpy halves its speed when its two addresses are nearly a whole number of pages apart, and an
// array and the area often are.
static void scatter_by_lines(struct part_cursor *to, const char *from, size_t size)
{
    size_t run = MIN(size, to->part->iov_len - to->offset - 1) / CACHE_LINE * CACHE_LINE;
    char *target = (char *)to->part->iov_base + to->offset;
    for (size_t i = 0; i < run; i += CACHE_LINE) {
        char line[CACHE_LINE];
        __builtin_prefetch(from + i + READ_AHEAD);
        memcpy(line, from + i, sizeof line);
        memcpy(target + i, line, sizeof line);
    }
    to->offset += run;
    scatter_parts(to, from + run, size - run);
}

static ssize_t read_ring(struct link *link, const struct parts *parts)
{
    struct ring_link *self = (struct ring_link *)link;
    struct part_cursor to = {parts->part, 0};
    size_t stored = 0;
    for (struct slot *slot; stored < parts->size && (slot = arrived_slot(self));) {
        uint32_t size = slot->size;
        if (UNLIKELY(size == NEW_AREA)) {
            follow_to_new_area(self, slot);
            continue;
        }
        char *run = size <= SLOT_BYTES ? slot->bytes : self->in.area + (self->area_read & (self->in.extent.size - 1));
        size_t taken = MIN(size - self->run_offset, parts->size - stored);
        if (to.part->iov_len >= LARGE_PART)
            scatter_by_lines(&to, run + self->run_offset, taken);
        else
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

// A sender that is polling anyway goes on once an eighth is free, which keeps both ends from falling asleep.
static bool can_resume(struct ring_link *self)
{
    struct ring *ring = atomic_load(&self->out.ring);
    return ring && is_within(ring, (struct position){SLOT_COUNT * 3 / 8, PEEK(self->early_area)});
}

static bool poll_rings(void)
{
    struct resident *resident = segment_resident(layout.self);
    if (UNLIKELY(atomic_load(&resident->new_rings)))
        accept_rings(resident);
    bool moved = false;
    for (struct ring_link *self = links; self; self = self->next) {
        moved |= receive_from_ring(self);
        if (UNLIKELY(can_resume(self))) {
            atomic_store(&PEEK(self->out.ring)->sender_waits, false);
            moved |= link_resume(&self->link);
        }
    }
    return moved;
}

static bool rings_have_work(void)
{
    for (struct ring_link *self = links; self; self = self->next)
        if (!atomic_load(&self->link.dropped) && (arrived_slot(self) || can_resume(self)))
            return true;
    return atomic_load(&segment_resident(layout.self)->new_rings);
}

// A link's beginning and end

static void open_link(struct link *link)
{
    struct ring_link *self = (struct ring_link *)link;
    self->doorbell = &segment_resident(link->process)->doorbell;
    pthread_mutex_lock(&list_lock);
    self->next = links;
    links = self;
    pthread_mutex_unlock(&list_lock);
}

static void close_link(struct link *link)
{
    struct ring_link *self = (struct ring_link *)link, *_Atomic *place = &links;
    pthread_mutex_lock(&list_lock);
    while (*place != self)
        place = &(*place)->next;
    *place = self->next;
    pthread_mutex_unlock(&list_lock);
}

// The ring stays mapped, since a thread on its way to sleep may still look at it.
static void release_lane(struct lane *lane)
{
    if (lane->place)
        segment_clear(lane->place, RING_SIZE);
    if (lane->extent.place) {
        munmap(lane->area, lane->extent.size);
        segment_clear(lane->extent.place, lane->extent.size);
    }
}

static void release_link(struct link *link)
{
    struct ring_link *self = (struct ring_link *)link;
    large_areas -= self->out.extent.size == LARGE_AREA;
    segment_resident(layout.self)->large_areas -= self->in.extent.size == LARGE_AREA;
    release_lane(&self->in);
    release_lane(&self->out);
}

const struct transport ring_transport = {
    .link_size = sizeof(struct ring_link),
    .open = open_link,
    .close = close_link,
    .release = release_link,
    .write = write_ring,
    .write_short = write_short,
    .read = read_ring,
    .poll = poll_rings,
    .has_work = rings_have_work,
};
