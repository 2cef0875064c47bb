// The MPI transport. Short parts are copied together into one MPI message. A long one is a message of its own, which
// goes from and, if the reader offers a part that holds it, into the token's storage; its bytes count as written or
// read only when MPI is done with them.
#include "transport/mpi/links.h"

#include "map/layout.h"
#include "transport/doorbell.h"
#include "transport/mpi/transfer.h"
#include "transport/traffic.h"

enum {
    LONG_PART = 16 << 10,
    MAX_COPY = 64 << 10,
    MAX_COPIES = 8,
    SHORTEST_NAP_NS = 20000,
    LONGEST_NAP_NS = 5000000,
};

struct copy {
    struct transfer transfer;
    struct buffer bytes;
};

struct rank_link {
    struct link link;
    pthread_mutex_t lock; // between the thread that writes and the one that polls
    struct copy copies[MAX_COPIES];
    unsigned copies_started, copies_over;
    struct transfer direct;
    size_t direct_size;
    bool stalled;
    atomic_bool is_sending;
};

// One message is received at a time.
struct arrival {
    struct rank_link *from; // NULL if there is none
    size_t size, offset;
    bool started, is_staged;
    struct transfer transfer;
    struct buffer stage;
};

static struct rank_link *links;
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
        doorbell_ring(&own_doorbell);
}

static bool has_room(struct rank_link *self)
{
    while (self->copies_over != self->copies_started &&
           transfer_is_over(&self->copies[self->copies_over % MAX_COPIES].transfer))
        self->copies_over++;
    return self->copies_started - self->copies_over < MAX_COPIES && transfer_is_over(&self->direct);
}

// Returns the bytes that it has copied: the short parts from `from` on.
static size_t send_copy(struct rank_link *self, struct part_cursor *from, const struct iovec *end)
{
    size_t size = 0;
    for (const struct iovec *part = from->part; part < end && part->iov_len < LONG_PART && size < MAX_COPY; part++)
        size += part->iov_len;
    struct copy *copy = &self->copies[self->copies_started++ % MAX_COPIES];
    buffer_reserve(&copy->bytes, size);
    gather_parts(from, copy->bytes.bytes, size);
    transfer_send(&copy->transfer, self->link.process, TAG_LINK, copy->bytes.bytes, size);
    return size;
}

static size_t write_to_rank(struct link *link, const struct parts *parts)
{
    struct rank_link *self = (struct rank_link *)link;
    struct part_cursor from = {parts->part, 0};
    size_t written = 0;
    pthread_mutex_lock(&self->lock);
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
            transfer_send(&self->direct, link->process, TAG_LINK, from.part->iov_base, self->direct_size);
        } else {
            written += send_copy(self, &from, parts->part + parts->count);
        }
    }
    self->stalled = written < parts->size;
    set_sending(self);
    pthread_mutex_unlock(&self->lock);
    atomic_store_explicit(&was_active, true, memory_order_relaxed);
    return written;
}

// Returns whether a stalled link can go on, which `will_resume` promises to see to.
static bool advance_sends(struct rank_link *self, bool will_resume)
{
    if (!atomic_load(&self->is_sending))
        return false;
    pthread_mutex_lock(&self->lock);
    bool can_resume = has_room(self) && self->stalled;
    if (can_resume && will_resume)
        self->stalled = false;
    set_sending(self);
    pthread_mutex_unlock(&self->lock);
    return can_resume;
}

// Receiving

static void start_receiving(struct iovec room)
{
    arrival.started = true;
    arrival.is_staged = arrival.size > room.iov_len;
    if (arrival.is_staged)
        buffer_reserve(&arrival.stage, arrival.size);
    transfer_receive(&arrival.transfer, arrival.from->link.process, TAG_LINK,
                     arrival.is_staged ? arrival.stage.bytes : room.iov_base, arrival.size);
}

static ssize_t read_from_rank(struct link *link, const struct parts *parts)
{
    if (!arrival.from || &arrival.from->link != link)
        return 0;
    if (!arrival.started)
        start_receiving(parts->part[0]);
    if (!transfer_is_over(&arrival.transfer))
        return 0;
    size_t size = MIN(arrival.size - arrival.offset, parts->size);
    if (arrival.is_staged)
        scatter_parts(&(struct part_cursor){parts->part, 0}, arrival.stage.bytes + arrival.offset, size);
    arrival.offset += size;
    if (arrival.offset == arrival.size)
        arrival.from = NULL;
    return (ssize_t)size;
}

static void discard_arrival(void)
{
    if (!arrival.started)
        start_receiving((struct iovec){0});
    if (transfer_is_over(&arrival.transfer))
        arrival.from = NULL;
}

static bool receive_some(void)
{
    int rank;
    if (!arrival.from) {
        if (!transfer_probe(TAG_LINK, &rank, &arrival.size))
            return false;
        arrival.from = &links[rank];
        arrival.offset = 0;
        arrival.started = false;
    }
    if (atomic_load(&arrival.from->link.dropped))
        discard_arrival();
    else
        link_receive(&arrival.from->link);
    atomic_store_explicit(&is_receiving, arrival.from != NULL, memory_order_relaxed);
    atomic_store_explicit(&was_active, true, memory_order_relaxed);
    return true;
}

static bool poll_ranks(void)
{
    bool moved = receive_some();
    for (int rank = 0; rank < layout.process_count && atomic_load(&links_sending); rank++)
        if (advance_sends(&links[rank], true))
            moved |= link_resume(&links[rank].link);
    return moved;
}

static bool ranks_have_work(void)
{
    for (int rank = 0; rank < layout.process_count && atomic_load(&links_sending); rank++)
        if (advance_sends(&links[rank], false))
            return true;
    return atomic_load(&is_receiving) || transfer_probe(TAG_LINK, &(int){0}, &(size_t){0});
}

// A sixteenth of the time since the last message, so waking late adds little to a wait of any length.
static uint64_t nap(void)
{
    static uint64_t last_active;
    if (atomic_exchange(&was_active, false) || atomic_load(&links_sending))
        last_active = clock_ns();
    return MIN(SHORTEST_NAP_NS + (clock_ns() - last_active) / 16, LONGEST_NAP_NS);
}

static const struct transport ranks = {
    .write = write_to_rank,
    .read = read_from_rank,
    .poll = poll_ranks,
    .has_work = ranks_have_work,
    .nap = nap,
};

void ranks_add_links(void)
{
    links = allocate_zeroed((size_t)layout.process_count, sizeof *links);
    for (int rank = 0; rank < layout.process_count; rank++) {
        link_initialize(&links[rank].link, &ranks, rank);
        pthread_mutex_init(&links[rank].lock, NULL);
        if (rank != layout.self)
            traffic_add_link(&links[rank].link);
    }
    traffic_add_transport(&ranks, -1);
}
