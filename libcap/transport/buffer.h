// A growing run of bytes, and the walk over a message's bulk.
#pragma once

#include "support.h"
#include "transport/transport.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

struct buffer {
    char *bytes;
    size_t size, capacity;
};

static inline void buffer_reserve(struct buffer *buffer, size_t more)
{
    if (LIKELY(buffer->bytes && buffer->capacity - buffer->size >= more))
        return;
    buffer->capacity = MAX(buffer->size + more, MAX(2 * buffer->capacity, 256));
    buffer->bytes = reallocate(buffer->bytes, buffer->capacity, 1);
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer_reserve(buffer, size);
    if (size)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

static inline void buffer_remove_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size && buffer->size)
        memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}

static inline void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

// The parts of one read or write.
enum { MAX_PARTS = 128 };
struct parts {
    int count;
    size_t size;
    struct iovec part[MAX_PARTS];
};

// Large messages move in pieces of this size, so that one link does not keep a carrier from the others.
enum { MAX_TRANSFER = 2 << 20 };

// Returns whether all of the bytes found room.
static inline bool parts_add(struct parts *parts, void *bytes, size_t size)
{
    size_t taken = parts->count < MAX_PARTS ? MIN(size, MAX_TRANSFER - parts->size) : 0;
    if (taken)
        parts->part[parts->count++] = (struct iovec){bytes, taken};
    parts->size += taken;
    return taken == size;
}

struct bulk_cursor {
    size_t piece, offset;
};

static inline bool parts_add_bulk(struct parts *parts, const struct bulk *bulk, struct bulk_cursor from)
{
    for (; from.piece < bulk->count; from.piece++, from.offset = 0) {
        const struct piece *piece = &bulk->pieces[from.piece];
        if (!parts_add(parts, (char *)piece->data + from.offset, piece->size - from.offset))
            return false;
    }
    return true;
}

// Moves on by at most `*size` bytes, which it deducts. Returns whether the bulk's end is reached.
static inline bool bulk_advance(const struct bulk *bulk, struct bulk_cursor *cursor, size_t *size)
{
    for (; cursor->piece < bulk->count; cursor->piece++, cursor->offset = 0) {
        size_t left = bulk->pieces[cursor->piece].size - cursor->offset;
        if (*size < left) {
            cursor->offset += *size;
            *size = 0;
            return false;
        }
        *size -= left;
    }
    *cursor = (struct bulk_cursor){0};
    return true;
}

// A place in a list of parts, for the transports that copy.
struct part_cursor {
    const struct iovec *part;
    size_t offset;
};

static inline void gather_parts(struct part_cursor *from, char *to, size_t size)
{
    while (size) {
        size_t run = MIN(size, from->part->iov_len - from->offset);
        memcpy(to, (char *)from->part->iov_base + from->offset, run);
        to += run, size -= run, from->offset += run;
        if (from->offset == from->part->iov_len)
            *from = (struct part_cursor){from->part + 1, 0};
    }
}

static inline void scatter_parts(struct part_cursor *to, const char *from, size_t size)
{
    while (size) {
        size_t run = MIN(size, to->part->iov_len - to->offset);
        memcpy((char *)to->part->iov_base + to->offset, from, run);
        from += run, size -= run, to->offset += run;
        if (to->offset == to->part->iov_len)
            *to = (struct part_cursor){to->part + 1, 0};
    }
}
