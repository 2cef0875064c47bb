// The receiving half of a link: cuts the bytes into messages, and reads bulk straight into its final storage.
#include "transport/link.h"

#include <errno.h>

enum {
    READ_SIZE = 32 << 10,
    READ_SIZE_AFTER_BULK = 2 << 10, // more bulk is likely to follow, and what is read ahead of it is copied twice
    KEPT_CAPACITY = 4 << 20,
    BYTES_PER_TURN = 2 * MAX_TRANSFER,
};

static bool is_dropped(struct link *link)
{
    return atomic_load_explicit(&link->dropped, memory_order_relaxed);
}

static void finish_bulk(struct inbox *inbox, bool whole)
{
    struct bulk *bulk = inbox->bulk;
    inbox->bulk = NULL;
    bulk->done(bulk, whole);
}

// Moves bytes that were read ahead into the bulk. Returns how many it took.
static size_t fill_bulk(struct inbox *inbox, const char *bytes, size_t size)
{
    size_t used = 0;
    for (bool complete = false; !complete;) {
        const struct piece *piece = &inbox->bulk->pieces[inbox->cursor.piece];
        size_t run = MIN(size - used, piece->size - inbox->cursor.offset);
        if (run == 0)
            return used;
        memcpy((char *)piece->data + inbox->cursor.offset, bytes + used, run);
        used += run;
        complete = bulk_advance(inbox->bulk, &inbox->cursor, &run);
    }
    finish_bulk(inbox, true);
    return used;
}

static size_t refuse(struct link *link)
{
    link_break(link, "a malformed message arrived");
    return 0;
}

// Returns the bytes used, or 0 if they do not hold a whole head yet.
static size_t deliver_message(struct link *link, const char *bytes, size_t size)
{
    uint32_t word;
    uint64_t bulk_size = 0;
    if (size < sizeof word)
        return 0;
    memcpy(&word, bytes, sizeof word);
    if (word == 0)
        return sizeof word;

    size_t head_size = word & ~(uint32_t)HAS_BULK, start = sizeof word + (word & HAS_BULK ? sizeof bulk_size : 0);
    if (head_size == 0 || head_size > MAX_HEAD_SIZE)
        return refuse(link);
    size_t end = start + head_size;
    if (size < end)
        return 0;
    if (word & HAS_BULK)
        memcpy(&bulk_size, bytes + sizeof word, sizeof bulk_size);

    struct bulk *bulk = NULL;
    if (!transport_handlers.receive(link->process, bytes + start, head_size, bulk_size, &bulk))
        return refuse(link);
    if (bulk_size == 0)
        return end;
    link->inbox.bulk = bulk;
    return end + fill_bulk(&link->inbox, bytes + end, size - end);
}

static size_t deliver_messages(struct link *link, const char *bytes, size_t size)
{
    size_t position = 0;
    for (size_t used = 1; used && position < size && !is_dropped(link); position += used)
        used = deliver_message(link, bytes + position, size - position);
    return position;
}

bool link_receive_in_place(struct link *link, const char *bytes, size_t size)
{
    if (link->inbox.bulk || link->inbox.bytes.size || is_dropped(link))
        return false;
    size_t used = deliver_messages(link, bytes, size);
    if (used < size)
        buffer_append(&link->inbox.bytes, bytes + used, size - used);
    return true;
}

static void deliver_what_was_read(struct link *link)
{
    struct buffer *bytes = &link->inbox.bytes;
    buffer_remove_front(bytes, deliver_messages(link, bytes->bytes, bytes->size));
    if (UNLIKELY(bytes->capacity > KEPT_CAPACITY) && bytes->size == 0)
        buffer_free(bytes);
}

static void offer_room(struct inbox *inbox, struct parts *parts)
{
    parts->count = 0;
    parts->size = 0;
    if (inbox->bulk && !parts_add_bulk(parts, inbox->bulk, inbox->cursor))
        return;
    size_t room = inbox->bulk ? READ_SIZE_AFTER_BULK : MAX(READ_SIZE, inbox->bytes.size);
    buffer_reserve(&inbox->bytes, room);
    parts_add(parts, inbox->bytes.bytes + inbox->bytes.size, room);
}

static void account_for(struct link *link, size_t size)
{
    struct inbox *inbox = &link->inbox;
    if (inbox->bulk) {
        if (!bulk_advance(inbox->bulk, &inbox->cursor, &size))
            return;
        finish_bulk(inbox, true);
    }
    inbox->bytes.size += size;
    deliver_what_was_read(link);
}

bool link_receive(struct link *link)
{
    size_t total = 0;
    while (total < BYTES_PER_TURN && !is_dropped(link)) {
        struct parts parts;
        offer_room(&link->inbox, &parts);
        ssize_t size = link->transport->read(link, &parts);
        if (size < 0)
            link_break(link, errno ? strerror(errno) : CONNECTION_CLOSED);
        if (size <= 0)
            break;
        atomic_store_explicit(&link->heard, true, memory_order_relaxed);
        total += (size_t)size;
        account_for(link, (size_t)size);
        if ((size_t)size < parts.size)
            break;
    }
    return total > 0;
}

void link_abandon_inbox(struct link *link)
{
    if (link->inbox.bulk)
        finish_bulk(&link->inbox, false);
    buffer_free(&link->inbox.bytes);
}
