// A growing run of bytes, and the walk over a message's bulk.
#pragma once

#include "base/support.h"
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

// Steps over bytes that lie within one part, and returns where they are.
static inline char *part_advance(struct part_cursor *cursor, size_t size)
{
    char *bytes = (char *)cursor->part->iov_base + cursor->offset;
    cursor->offset += size;
    if (cursor->offset == cursor->part->iov_len)
        *cursor = (struct part_cursor){cursor->part + 1, 0};
    return bytes;
}

static inline void gather_parts(struct part_cursor *from, char *to, size_t size)
{
    for (size_t run; size; to += run, size -= run) {
        run = MIN(size, from->part->iov_len - from->offset);
        memcpy(to, part_advance(from, run), run);
    }
}

static inline void scatter_parts(struct part_cursor *to, const char *from, size_t size)
{
    for (size_t run; size; from += run, size -= run) {
        run = MIN(size, to->part->iov_len - to->offset);
        memcpy(part_advance(to, run), from, run);
    }
}
