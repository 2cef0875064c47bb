// Hands the layout and the options to another process of the same build.
//
// In order: the options, the processes, the size of every array as the tree is built, and the routes: whether
// each process is absent, and each node's process.
// A number is 8 bytes in this machine's order. A text is its size with the closing 0, or 0 for NULL, then its bytes.
#include "layout_inner.h"

#include "base/support.h"
#include "options.h"
#include "program/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put_number(FILE *out, uint64_t number)
{
    fwrite(&number, sizeof number, 1, out);
}

static void put_text(FILE *out, const char *text)
{
    put_number(out, text ? strlen(text) + 1 : 0);
    if (text)
        fwrite(text, strlen(text) + 1, 1, out);
}

static void put_sizes(FILE *out, const struct node *node)
{
    for (int m = 0; m < node->type->member_count; m++) {
        if (node->type->members[m].shape == cap_rt_open)
            put_number(out, node->groups[m].count);
        for (uint32_t i = 0; i < node->groups[m].count; i++)
            put_sizes(out, &layout.nodes[node->groups[m].first + i]);
    }
}

static void put_routes(FILE *out)
{
    for (int i = 0; i < layout.process_count; i++)
        put_number(out, layout.processes[i].absent);
    for (uint32_t i = 0; i < layout.node_count; i++)
        put_number(out, (uint64_t)layout.nodes[i].mapped_process);
}

static void put_all(FILE *out)
{
    put_number(out, (uint64_t)options.threads);
    put_number(out, (uint64_t)options.processes);
    put_number(out, options.tcp_only);
    put_number(out, (uint64_t)(options.timeout * 1e9));
    put_number(out, options.plain);
    put_number(out, (uint64_t)(options.checkpoint_every * 1e9));
    put_number(out, options.stats);
    put_text(out, options.checkpoint);
    put_text(out, options.hosts);
    put_text(out, options.debug);
    put_text(out, options.config);
    put_text(out, options.trace);
    put_text(out, options.report);
    put_number(out, (uint64_t)layout.process_count);
    for (const struct process *p = layout.processes; p < layout.processes + layout.process_count; p++) {
        put_text(out, p->name);
        put_text(out, p->host);
        put_text(out, p->executable);
        put_text(out, p->cpus);
    }
    for (uint32_t i = 0; i < program.instance_count; i++)
        put_sizes(out, &layout.nodes[program.instances[i]->root]);
    put_routes(out);
}

static void *encode(void (*put)(FILE *out), size_t *size)
{
    char *bytes;
    FILE *out = open_memstream(&bytes, size);
    if (!out)
        die_out_of_memory(BUFSIZ);
    put(out);
    if (fclose(out) != 0)
        die_out_of_memory(*size);
    return bytes;
}

void *layout_encode(size_t *size)
{
    return encode(put_all, size);
}

void *layout_encode_routes(size_t *size)
{
    return encode(put_routes, size);
}

static struct {
    const char *next;
    size_t left;
    bool malformed;
} input;

// Gives `least` for a number that is missing or out of range.
static uint64_t take_number(uint64_t least, uint64_t most)
{
    uint64_t number = least;
    input.malformed |= input.left < sizeof number;
    if (!input.malformed) {
        memcpy(&number, input.next, sizeof number);
        input.next += sizeof number;
        input.left -= sizeof number;
    }
    input.malformed |= number < least || number > most;
    return input.malformed ? least : number;
}

static const char *take_text(void)
{
    size_t size = take_number(0, input.left - MIN(input.left, sizeof(uint64_t)));
    if (size == 0)
        return NULL;
    input.next += size;
    input.left -= size;
    char *text = allocate_zeroed(size, 1);
    return memcpy(text, input.next - size, size - 1);
}

static struct size take_size(const struct array *array, long long siblings)
{
    if (array->member->shape != cap_rt_open)
        return size_of(array, siblings);
    // Each node's process is still to come, which bounds what a damaged size can ask for.
    uint64_t numbers_left = input.left / sizeof(uint64_t);
    return (struct size){(int)take_number(1, MIN(numbers_left - MIN(numbers_left, layout.node_count), MAX_THREADS)),
                         SIZE_FROM_MAP};
}

static void take_routes(void)
{
    // Other threads read these flags, so only a change is written.
    for (int i = 0; i < layout.process_count; i++)
        if (take_number(0, 1) && !layout.processes[i].absent)
            layout.processes[i].absent = true;
    for (uint32_t i = 0; i < layout.node_count; i++)
        layout.nodes[i].process = layout.nodes[i].mapped_process =
            (int)take_number(0, (uint64_t)layout.process_count - 1);
}

static void take_nodes(void)
{
    layout_build_nodes(take_size);
    take_routes();
}

bool layout_decode_routes(const void *bytes, size_t size)
{
    input.next = bytes;
    input.left = size;
    take_routes();
    return !input.malformed && input.left == 0;
}

bool layout_decode(const void *bytes, size_t size, int self)
{
    input.next = bytes;
    input.left = size;
    options.threads = (int)take_number(0, MAX_THREADS);
    options.processes = (int)take_number(0, MAX_PROCESSES);
    options.tcp_only = take_number(0, 1);
    options.timeout = (double)take_number(0, UINT64_MAX) / 1e9;
    options.plain = take_number(0, 1);
    options.checkpoint_every = (double)take_number(0, UINT64_MAX) / 1e9;
    options.stats = take_number(0, 1);
    options.checkpoint = take_text();
    options.hosts = take_text();
    options.debug = take_text();
    options.config = take_text();
    options.trace = take_text();
    options.report = take_text();
    layout.self = self;
    layout.process_count = layout.mapped_process_count = (int)take_number(1, MAX_PROCESSES);
    layout.processes = allocate_zeroed((size_t)layout.process_count, sizeof *layout.processes);
    for (struct process *p = layout.processes; p < layout.processes + layout.process_count; p++) {
        p->name = take_text();
        p->host = take_text();
        p->executable = take_text();
        p->cpus = take_text();
        input.malformed |= !p->name;
    }
    sizes_freeze(take_nodes);
    return !input.malformed && input.left == 0 && self >= 0 && self < layout.process_count;
}
