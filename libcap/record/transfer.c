// Carries each worker's recording to the user process.
// An export is the head, the traffic, the tallies and the records, as they lie in memory: both ends are one build.
#include "record.h"

#include "base/support.h"
#include "map/layout.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_IMPORT_BYTES = 1 << 30 };

struct bytes {
    char *data;
    size_t size, room;
};

static struct import {
    struct bytes bytes;
    int64_t offset;
} imports[MAX_PROCESSES];

static void *extend(struct bytes *bytes, size_t size)
{
    if (bytes->size + size >= bytes->room)
        bytes->data = reallocate(bytes->data, bytes->room = MAX(2 * bytes->room, bytes->size + size), 1);
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

static void append(struct bytes *bytes, const void *data, size_t size)
{
    if (size)
        memcpy(extend(bytes, size), data, size);
}

static struct bytes pack_own_recording(void)
{
    struct bytes bytes = {0};
    struct recording own = recording_snapshot();
    if (!own.sent)
        return bytes;
    append(&bytes, &own.head, sizeof own.head);
    append(&bytes, own.sent, (size_t)layout.process_count * sizeof *own.sent);
    append(&bytes, own.tallies, own.head.tally_count * sizeof *own.tallies);
    struct record *copies = extend(&bytes, own.head.record_count * sizeof *copies);
    memset(copies, 0, own.head.record_count * sizeof *copies);
    for (uint32_t i = 0; i < own.head.record_count; i++)
        if (own.records[i].kind != RECORD_NONE)
            copies[i] = own.records[i];
    free(own.sent);
    free(own.tallies);
    return bytes;
}

size_t observe_export(void *chunk, size_t capacity)
{
    static struct bytes packed;
    static size_t position;
    if (!packed.data)
        packed = pack_own_recording();
    size_t size = MIN(capacity, packed.size - position);
    if (size)
        memcpy(chunk, packed.data + position, size);
    position += size;
    return size;
}

void observe_import(int process, const void *chunk, size_t size)
{
    if (imports[process].bytes.size + size <= MAX_IMPORT_BYTES)
        append(&imports[process].bytes, chunk, size);
}

void observe_align(int process, int64_t offset)
{
    imports[process].offset = offset;
}

bool is_known(uint32_t thread, uint32_t function)
{
    return thread < layout.node_count && function < program.function_count;
}

// An export that was cut short, because its process was lost, counts as none.
struct recording recording_imported(int process)
{
    const struct import *import = &imports[process];
    struct recording recording = {0};
    if (import->bytes.size < sizeof recording.head)
        return recording;
    memcpy(&recording.head, import->bytes.data, sizeof recording.head);
    uint64_t tallies = sizeof recording.head + (uint64_t)layout.process_count * sizeof *recording.sent;
    uint64_t records = tallies + (uint64_t)recording.head.tally_count * sizeof *recording.tallies;
    if (records + (uint64_t)recording.head.record_count * sizeof *recording.records != import->bytes.size)
        return (struct recording){0};
    recording.sent = (struct traffic *)(import->bytes.data + sizeof recording.head);
    recording.tallies = (struct tally *)(import->bytes.data + tallies);
    recording.records = (struct record *)(import->bytes.data + records);

    recording.head.full_at += recording.head.full_at ? (uint64_t)import->offset : 0;
    for (struct record *r = recording.records; r < recording.records + recording.head.record_count; r++) {
        r->start += (uint64_t)import->offset;
        r->end += (uint64_t)import->offset;
        if (r->kind > RECORD_MARK || r->role >= (r->kind == RECORD_MARK ? (int)MARK_COUNT : (int)ROLE_COUNT) ||
            !is_known(r->thread, r->function))
            r->kind = RECORD_NONE;
    }
    return recording;
}
