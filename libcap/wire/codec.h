// Writing and reading the head of a message. Numbers take seven bits a byte, the lowest first.
#pragma once

#include "base/support.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 10 };

struct writer {
    unsigned char *start, *at, *end;
    unsigned char first_buffer[512];
};

// After a bad read, `is_bad` stays set and every read gives 0.
struct reader {
    const unsigned char *at, *end;
    bool is_bad;
};

static inline void writer_open(struct writer *writer)
{
    writer->start = writer->at = writer->first_buffer;
    writer->end = writer->start + sizeof writer->first_buffer;
}

static inline void writer_close(struct writer *writer)
{
    if (writer->start != writer->first_buffer)
        free(writer->start);
}

static inline size_t written(const struct writer *writer)
{
    return (size_t)(writer->at - writer->start);
}

static OUT_OF_LINE __attribute__((unused)) void grow_writer(struct writer *writer, size_t size)
{
    size_t used = written(writer), capacity = 2 * used + size;
    unsigned char *larger = memcpy(reallocate(NULL, capacity, 1), writer->start, used);
    writer_close(writer);
    writer->start = larger;
    writer->at = larger + used;
    writer->end = larger + capacity;
}

static inline void make_room(struct writer *writer, size_t size)
{
    if (UNLIKELY(size > (size_t)(writer->end - writer->at)))
        grow_writer(writer, size);
}

static inline void put_number(struct writer *writer, uint64_t number)
{
    make_room(writer, LONGEST_NUMBER);
    unsigned char *at = writer->at;
    for (; number >= 0x80; number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at++ = (unsigned char)number;
    writer->at = at;
}

static inline void put_bytes(struct writer *writer, const void *bytes, size_t size)
{
    make_room(writer, size);
    memcpy(writer->at, bytes, size);
    writer->at += size;
}

static inline void put_text(struct writer *writer, const char *text)
{
    put_bytes(writer, text, strlen(text) + 1);
}

static inline size_t unread(const struct reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static inline uint64_t reject(struct reader *reader)
{
    reader->is_bad = true;
    reader->at = reader->end;
    return 0;
}

static inline uint64_t get_number(struct reader *reader)
{
    if (LIKELY(reader->at < reader->end && *reader->at < 0x80))
        return *reader->at++;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        unsigned char byte = *reader->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return reject(reader);
}

static inline uint32_t get_below(struct reader *reader, uint64_t bound)
{
    uint64_t number = get_number(reader);
    return (uint32_t)(number < bound ? number : reject(reader));
}

static inline uint32_t get_32_bits(struct reader *reader)
{
    return get_below(reader, UINT32_MAX + 1ULL);
}

static inline void get_bytes(struct reader *reader, void *bytes, size_t size)
{
    if (size > unread(reader)) {
        reject(reader);
        return;
    }
    if (size && reader->at)
        memcpy(bytes, reader->at, size);
    reader->at += size;
}

// Points into the message.
static inline const char *get_text(struct reader *reader)
{
    const unsigned char *text = reader->at, *end = memchr(text, '\0', unread(reader));
    if (!end) {
        reject(reader);
        return "";
    }
    reader->at = end + 1;
    return (const char *)text;
}

static inline bool read_whole(const struct reader *reader)
{
    return !reader->is_bad && reader->at == reader->end;
}
