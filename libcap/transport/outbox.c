// The sending half of a link. Senders append to one batch while a single writer, who holds no lock, drains the other,
// so small messages merge and nobody waits for another thread's system call.
#include "transport/link.h"

enum {
    PROMPT_SIZE = 32 << 10,  // merging more than this gains nothing
    PROMPT_COUNT = 128,      // and with these the receiver can start while the sender goes on
    KEPT_CAPACITY = 4 << 20, // a batch that has grown past this is freed after use
    WRITES_PER_TURN = 4,
};

struct insertion {
    size_t position;
    struct bulk *bulk;
};

static _Alignas(CACHE_LINE) struct link *_Atomic listed_links;

static size_t insertion_count(const struct batch *batch)
{
    return batch->insertions.size / sizeof(struct insertion);
}

static struct insertion insertion_at(const struct batch *batch, size_t index)
{
    return ((const struct insertion *)batch->insertions.bytes)[index];
}

static void append_message(struct batch *batch, const void *head, size_t head_size, struct bulk *bulk)
{
    uint32_t word = (uint32_t)head_size | (bulk ? HAS_BULK : 0);
    buffer_append(&batch->bytes, &word, sizeof word);
    if (bulk) {
        uint64_t size = 0;
        for (size_t i = 0; i < bulk->count; i++)
            size += bulk->pieces[i].size;
        buffer_append(&batch->bytes, &size, sizeof size);
        struct insertion insertion = {batch->bytes.size + head_size, bulk};
        buffer_append(&batch->insertions, &insertion, sizeof insertion);
    }
    buffer_append(&batch->bytes, head, head_size);
    batch->count++;
}

static void list_for_flush(struct link *link)
{
    struct outbox *outbox = &link->outbox;
    if (outbox->listed)
        return;
    outbox->listed = true;
    outbox->next_listed = atomic_load_explicit(&listed_links, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&listed_links, &outbox->next_listed, link))
        continue;
}

static void collect_parts(const struct outbox *outbox, struct parts *parts)
{
    const struct batch *batch = &outbox->draining;
    size_t position = outbox->bytes_sent;
    struct bulk_cursor cursor = outbox->cursor;
    parts->count = 0;
    parts->size = 0;
    for (size_t i = outbox->insertions_sent; i < insertion_count(batch); i++) {
        struct insertion next = insertion_at(batch, i);
        if (!parts_add(parts, batch->bytes.bytes + position, next.position - position) ||
            !parts_add_bulk(parts, next.bulk, cursor))
            return;
        position = next.position;
        cursor = (struct bulk_cursor){0};
    }
    parts_add(parts, batch->bytes.bytes + position, batch->bytes.size - position);
}

static void clear_draining(struct outbox *outbox)
{
    struct batch *batch = &outbox->draining;
    batch->count = batch->bytes.size = batch->insertions.size = outbox->bytes_sent = outbox->insertions_sent = 0;
    if (batch->bytes.capacity > KEPT_CAPACITY)
        buffer_free(&batch->bytes);
}

static void account_for(struct outbox *outbox, size_t written)
{
    struct batch *batch = &outbox->draining;
    while (outbox->insertions_sent < insertion_count(batch)) {
        struct insertion next = insertion_at(batch, outbox->insertions_sent);
        size_t before_bulk = MIN(written, next.position - outbox->bytes_sent);
        outbox->bytes_sent += before_bulk;
        written -= before_bulk;
        if (outbox->bytes_sent < next.position || !bulk_advance(next.bulk, &outbox->cursor, &written))
            return;
        outbox->insertions_sent++;
        next.bulk->done(next.bulk, true);
    }
    outbox->bytes_sent += written;
    if (outbox->bytes_sent == batch->bytes.size)
        clear_draining(outbox);
}

static void abandon_draining(struct outbox *outbox)
{
    for (size_t i = outbox->insertions_sent; i < insertion_count(&outbox->draining); i++) {
        struct bulk *bulk = insertion_at(&outbox->draining, i).bulk;
        bulk->done(bulk, false);
    }
    clear_draining(outbox);
}

// Returns false if the transport had no room for all that it was offered.
static bool write_once(struct link *link, bool *moved)
{
    if (UNLIKELY(atomic_load(&link->dropped))) {
        abandon_draining(&link->outbox);
        return true;
    }
    struct parts parts;
    collect_parts(&link->outbox, &parts);
    size_t written = link->transport->write(link, &parts);
    *moved |= written > 0;
    account_for(&link->outbox, written);
    return written == parts.size;
}

static bool has_batch_to_drain(struct outbox *outbox)
{
    if (outbox->draining.bytes.size == 0) {
        struct batch empty = outbox->draining;
        outbox->draining = outbox->filling;
        outbox->filling = empty;
    }
    return outbox->draining.bytes.size > 0;
}

static bool write_and_unlock(struct link *link)
{
    struct outbox *outbox = &link->outbox;
    bool moved = false;
    if (outbox->writing) {
        outbox->try_again = true;
        spin_unlock(&outbox->lock);
        return false;
    }
    outbox->writing = true;
    for (int writes = 0; !outbox->stalled && has_batch_to_drain(outbox); writes++) {
        if (writes >= WRITES_PER_TURN && !atomic_load(&link->dropped)) {
            list_for_flush(link);
            doorbell_ring(own_doorbell);
            break;
        }
        outbox->try_again = false;
        spin_unlock(&outbox->lock);
        bool had_room = write_once(link, &moved);
        spin_lock(&outbox->lock);
        outbox->stalled = !had_room && !outbox->try_again;
    }
    outbox->writing = false;
    spin_unlock(&outbox->lock);
    return moved;
}

// The first message since the last flush may well be the only one, and somebody is waiting for it.
static bool send_directly(struct link *link, const void *head, size_t head_size)
{
    const struct outbox *outbox = &link->outbox;
    return !outbox->listed && !outbox->stalled && !outbox->writing && link->transport->write_short &&
           !PEEK(link->dropped) && link->transport->write_short(link, head, (uint32_t)head_size);
}

void link_send(struct link *link, const void *head, size_t head_size, struct bulk *bulk)
{
    struct outbox *outbox = &link->outbox;
    spin_lock(&outbox->lock);
    if (bulk || !send_directly(link, head, head_size))
        append_message(&outbox->filling, head, head_size, bulk);
    if (!outbox->stalled && !outbox->writing) {
        if (bulk || outbox->filling.bytes.size >= PROMPT_SIZE || outbox->filling.count >= PROMPT_COUNT) {
            write_and_unlock(link);
            return;
        }
        list_for_flush(link);
    }
    spin_unlock(&outbox->lock);
}

bool link_resume(struct link *link)
{
    spin_lock(&link->outbox.lock);
    link->outbox.stalled = false;
    return write_and_unlock(link);
}

void link_await_writer(struct link *link)
{
    for (bool writing = true; writing; sched_yield()) {
        spin_lock(&link->outbox.lock);
        writing = link->outbox.writing;
        spin_unlock(&link->outbox.lock);
    }
}

static void free_if_empty(struct batch *batch)
{
    if (batch->count == 0) {
        buffer_free(&batch->bytes);
        buffer_free(&batch->insertions);
    }
}

void link_free_outbox(struct link *link)
{
    spin_lock(&link->outbox.lock);
    free_if_empty(&link->outbox.filling);
    if (!link->outbox.writing)
        free_if_empty(&link->outbox.draining);
    spin_unlock(&link->outbox.lock);
}

bool links_have_unsent(void)
{
    return atomic_load(&listed_links) != NULL;
}

bool links_flush(void)
{
    bool moved = false;
    if (!links_have_unsent())
        return false;
    for (struct link *link = atomic_exchange(&listed_links, NULL), *next; link; link = next) {
        spin_lock(&link->outbox.lock);
        next = link->outbox.next_listed;
        link->outbox.listed = false;
        moved |= write_and_unlock(link);
    }
    return moved;
}
