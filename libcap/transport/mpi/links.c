// Short parts are copied together into one MPI message, for which a receive is already posted. A long one is announced
// by an empty message, and follows as one of its own. It goes from and, if the reader offers a part that holds it, into
// the token's storage; its bytes count as written or read only when MPI is done with them.
#include "transport/mpi/links.h"

#include "transport/mpi/transfer.h"

enum {
    SHORT_MESSAGE = 1 << 10,
    LONG_PART = 16 << 10,
    MAX_COPIES = 8,
    MESSAGES_PER_POLL = 16,
    SHORTEST_NAP_NS = 20000,
    LONGEST_NAP_NS = 5000000,
};

struct copy {
    struct transfer transfer;
    struct buffer bytes;
};

struct rank_link {
    struct link link;
    spinlock lock; // between the thread that writes and the one that polls
    struct copy copies[MAX_COPIES];
    unsigned copies_started, copies_over;
    struct transfer announcement, direct;
    size_t direct_size;
    bool stalled;
    atomic_bool is_sending;
    struct rank_link *next;
};

// One message is received at a time.
struct arrival {
    struct rank_link *from; // NULL if there is none
    size_t size, offset;
    const char *bytes; // of a short one
    bool started, is_staged;
    struct transfer transfer;
    struct buffer stage;
};

static struct rank_link *_Atomic links;
static struct arrival arrival;
static atomic_int links_sending;
static atomic_bool is_receiving, was_active;

// Sending

static void set_sending(struct rank_link *self)
{
    bool is_sending = self->stalled || self->copies_over != self->copies_started;
    if (is_sending == atomic_load(&self->is_sending))
        return;
    atomic_store(&self->is_sending, is_sending);
    atomic_fetch_add(&links_sending, is_sending ? 1 : -1);
    if (is_sending)
        doorbell_ring(own_doorbell);
}

static bool has_room(struct rank_link *self)
{
    while (self->copies_over != self->copies_started &&
           transfer_is_over(&self->copies[self->copies_over % MAX_COPIES].transfer))
        self->copies_over++;
    return self->copies_started - self->copies_over < MAX_COPIES && transfer_is_over(&self->announcement) &&
           transfer_is_over(&self->direct);
}

// Returns the bytes that it has copied: the short parts from `from` on.
static size_t send_copy(struct rank_link *self, struct part_cursor *from, const struct iovec *end)
{
    size_t size = 0;
    for (const struct iovec *part = from->part;
         part < end && part->iov_len < LONG_PART && size <= MAX_POSTED_SIZE - LONG_PART; part++)
        size += part->iov_len;
    struct copy *copy = &self->copies[self->copies_started++ % MAX_COPIES];
    buffer_reserve(&copy->bytes, size);
    gather_parts(from, copy->bytes.bytes, size);
    transfer_send(&copy->transfer, self->link.process, TAG_SHORT, copy->bytes.bytes, size);
    return size;
}

static size_t write_to_rank(struct link *link, const struct parts *parts)
{
    struct rank_link *self = (struct rank_link *)link;
    struct part_cursor from = {parts->part, 0};
    size_t written = 0;
    spin_lock(&self->lock);
    while (has_room(self) && written < parts->size) {
        if (self->direct_size) {
            // The part is offered again, perhaps longer than it was.
            bool is_whole = self->direct_size == from.part->iov_len;
            written += self->direct_size;
            self->direct_size = 0;
            from.part++;
            if (!is_whole)
                break;
        } else if (from.part->iov_len >= LONG_PART) {
            self->direct_size = from.part->iov_len;
            transfer_send(&self->announcement, link->process, TAG_SHORT, "", 0);
            transfer_send(&self->direct, link->process, TAG_LONG, from.part->iov_base, self->direct_size);
        } else {
            written += send_copy(self, &from, parts->part + parts->count);
        }
    }
    self->stalled = written < parts->size;
    set_sending(self);
    spin_unlock(&self->lock);
    atomic_store_explicit(&was_active, true, memory_order_relaxed);
    return written;
}

static bool write_short(struct link *link, const void *head, uint32_t size)
{
    struct rank_link *self = (struct rank_link *)link;
    if (size == 0 || size > SHORT_MESSAGE || PEEK(self->is_sending))
        return false;
    spin_lock(&self->lock);
    struct iovec parts[] = {{&size, sizeof size}, {(void *)head, size}};
    send_copy(self, &(struct part_cursor){parts, 0}, parts + 2);
    has_room(self);
    set_sending(self);
    spin_unlock(&self->lock);
    POKE(was_active, true);
    return true;
}

// Returns whether a stalled link can go on, which `will_resume` promises to see to.
static bool advance_sends(struct rank_link *self, bool will_resume)
{
    if (!atomic_load(&self->is_sending) || atomic_load(&self->link.dropped))
        return false;
    spin_lock(&self->lock);
    bool can_resume = has_room(self) && self->stalled;
    if (can_resume && will_resume)
        self->stalled = false;
    set_sending(self);
    spin_unlock(&self->lock);
    return can_resume;
}

// Receiving

// Returns whether the long message is here. If it fits, it lies in `room`.
static bool receive_long(struct iovec room)
{
    int rank = arrival.from->link.process;
    if (!arrival.started && transfer_probe(TAG_LONG, &rank, &arrival.size)) {
        arrival.started = true;
        arrival.is_staged = arrival.size > room.iov_len;
        if (arrival.is_staged)
            buffer_reserve(&arrival.stage, arrival.size);
        transfer_receive(&arrival.transfer, rank, TAG_LONG, arrival.is_staged ? arrival.stage.bytes : room.iov_base,
                         arrival.size);
    }
    return arrival.started && transfer_is_over(&arrival.transfer);
}

static void end_arrival(void)
{
    arrival.from = NULL;
    transfer_release();
}

static ssize_t read_from_rank(struct link *link, const struct parts *parts)
{
    if (arrival.from != (struct rank_link *)link || (!arrival.bytes && !receive_long(parts->part[0])))
        return 0;
    size_t size = MIN(arrival.size - arrival.offset, parts->size);
    const char *bytes = arrival.bytes ? arrival.bytes : arrival.is_staged ? arrival.stage.bytes : NULL;
    if (bytes)
        scatter_parts(&(struct part_cursor){parts->part, 0}, bytes + arrival.offset, size);
    arrival.offset += size;
    if (arrival.offset == arrival.size)
        end_arrival();
    return (ssize_t)size;
}

static bool receive_some(void)
{
    if (!arrival.from) {
        int rank;
        const char *bytes = transfer_peek(&rank, &arrival.size);
        if (!bytes)
            return false;
        arrival.from = (struct rank_link *)link_to(rank);
        arrival.bytes = arrival.size ? bytes : NULL;
        arrival.offset = 0;
        arrival.started = false;
    }
    struct link *link = &arrival.from->link;
    if (atomic_load(&link->dropped) ||
        (arrival.bytes && !arrival.offset && link_receive_in_place(link, arrival.bytes, arrival.size)))
        end_arrival();
    else
        link_receive(link);
    POKE(is_receiving, arrival.from != NULL);
    POKE(was_active, true);
    return true;
}

static bool poll_ranks(void)
{
    // Messages that have queued up are taken together, so that their answers share one. A lone one is not kept waiting.
    static bool had_one;
    bool moved = receive_some();
    for (int count = 1; moved && had_one && count < MESSAGES_PER_POLL && !arrival.from && receive_some(); count++)
        continue;
    had_one = moved;
    for (struct rank_link *self = links; self && atomic_load(&links_sending); self = self->next)
        if (advance_sends(self, true))
            moved |= link_resume(&self->link);
    return moved;
}

static bool ranks_have_work(void)
{
    for (struct rank_link *self = links; self && atomic_load(&links_sending); self = self->next)
        if (advance_sends(self, false))
            return true;
    return atomic_load(&is_receiving) || transfer_peek(&(int){0}, &(size_t){0});
}

// A sixteenth of the time since the last message, so waking late adds little to a wait of any length.
static uint64_t nap(void)
{
    static uint64_t last_active;
    if (atomic_exchange(&was_active, false) || atomic_load(&links_sending))
        last_active = clock_ns();
    return MIN(SHORTEST_NAP_NS + (clock_ns() - last_active) / 16, LONGEST_NAP_NS);
}

// Links are opened one at a time.
static void open_link(struct link *link)
{
    struct rank_link *self = (struct rank_link *)link;
    self->next = links;
    links = self;
}

static void close_link(struct link *link)
{
    if (atomic_exchange(&((struct rank_link *)link)->is_sending, false))
        links_sending--;
}

const struct transport mpi_transport = {
    .link_size = sizeof(struct rank_link),
    .open = open_link,
    .close = close_link,
    .write = write_to_rank,
    .write_short = write_short,
    .read = read_from_rank,
    .poll = poll_ranks,
    .has_work = ranks_have_work,
    .nap = nap,
};
