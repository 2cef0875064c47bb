// Makes the layout: finds the processes, and grows each instance's tree of threads to the sizes in force.
#include "layout_inner.h"

#include "base/support.h"
#include "host_list.h"
#include "nearest.h"
#include "options.h"
#include "program/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct layout layout;
struct layout_handlers layout_handlers;

static struct map map;
static size_t node_room;
static unsigned char *size_sources; // one for each node

// The tree

static uint32_t add_nodes(int count, enum size_source source)
{
    uint32_t first = layout.node_count;
    if (count > MAX_THREADS - (int)first)
        die(STATUS_BAD_USAGE, "a program may have at most %d threads, and these array sizes make more", MAX_THREADS);
    layout.node_count += (uint32_t)count;
    if (layout.node_count > node_room) {
        node_room = 2 * (size_t)layout.node_count;
        layout.nodes = reallocate(layout.nodes, node_room, sizeof *layout.nodes);
        size_sources = reallocate(size_sources, node_room, 1);
    }
    memset(size_sources + first, (int)source, (size_t)count);
    return first;
}

static struct node make_element(uint32_t parent, const cap_rt_member *member, int index)
{
    const struct node *above = &layout.nodes[parent];
    const char *prefix = above->parent == NO_NODE ? "" : above->name, *dot = *prefix ? "." : "";
    char *name = member->shape == cap_rt_single ? format_text("%s%s%s", prefix, dot, member->name)
                                                : format_text("%s%s%s[%d]", prefix, dot, member->name, index);
    return (struct node){
        .type = member->type, .instance = above->instance, .name = name, .parent = parent, .index = index};
}

static void add_members(uint32_t node, struct array *array, int depth, long long siblings, array_sizer *sizer)
{
    const cap_rt_process *type = layout.nodes[node].type;
    if (type->member_count == 0)
        return;
    if (depth == MAX_NESTING)
        die(STATUS_BAD_USAGE, "threads may be nested at most %d deep", MAX_NESTING);
    struct group *groups = layout.nodes[node].groups = allocate_zeroed((size_t)type->member_count, sizeof *groups);
    for (int m = 0; m < type->member_count; m++) {
        array->member = &type->members[m];
        array->depth = depth;
        array->path[depth].member = m;
        struct size size = sizer(array, siblings);
        groups[m] = (struct group){add_nodes(size.count, size.source), (uint32_t)size.count};
        for (int i = 0; i < size.count; i++)
            layout.nodes[groups[m].first + i] = make_element(node, &type->members[m], i);
        for (int i = 0; i < size.count; i++) {
            array->path[depth].first = i;
            add_members(groups[m].first + i, array, depth + 1, MIN(siblings * size.count, MAX_THREADS), sizer);
        }
    }
}

void layout_build_nodes(array_sizer *sizer)
{
    for (uint32_t i = 0; i < program.instance_count; i++) {
        cap_rt_instance *instance = program.instances[i];
        instance->root = add_nodes(1, SIZE_DECLARED);
        layout.nodes[instance->root] =
            (struct node){.type = instance->type, .instance = instance, .name = instance->name, .parent = NO_NODE};
        struct array array = {.instance = instance};
        add_members(instance->root, &array, 0, 1, sizer);
    }
}

enum size_source layout_size_source(uint32_t node)
{
    return size_sources[node];
}

char *layout_full_name(const struct node *node)
{
    int declared = 0;
    for (uint32_t i = 0; i < program.instance_count; i++)
        declared += is_declared(program.instances[i]);
    bool qualified = declared > 1 && is_declared(node->instance) && node->parent != NO_NODE;
    return format_text("%s%s%s", qualified ? node->instance->name : "", qualified ? "." : "", node->name);
}

// Processes

char *name_of_process(int number)
{
    char letters[8] = "", *first = &letters[sizeof letters - 1];
    for (; number >= 0; number = number / 26 - 1)
        *--first = (char)('A' + number % 26);
    return format_text("%s", first);
}

static void make_local_processes(int count)
{
    map.process_count = count;
    map.processes = allocate_zeroed((size_t)count, sizeof *map.processes);
    for (int i = 0; i < count; i++)
        map.processes[i] = (struct process){.name = name_of_process(i), .host = i ? "localhost" : NULL};
}

static void check_ranks(int ranks)
{
    if (options.seeded && ranks > 1)
        die(STATUS_BAD_USAGE, "--cap-seed runs in one process, but MPI started %d ranks", ranks);
    if (options.debug && ranks > 1)
        die(STATUS_BAD_USAGE, "--cap-debug cannot reach the ranks that mpirun or srun starts: try --cap-processes");
    if (options.hosts)
        die(STATUS_BAD_USAGE, "--cap-hosts starts the processes itself, so run the program without mpirun or srun");
    if (ranks > MAX_PROCESSES)
        die(STATUS_BAD_USAGE, "MPI started %d ranks, but a program may have at most %d processes", ranks,
            MAX_PROCESSES);
    if (ranks != layout.process_count)
        die(STATUS_BAD_USAGE, "MPI started %d rank%s, but %s asks for %d process%s; start it with -n %d", ranks,
            ranks == 1 ? "" : "s", options.config ? options.config : "--cap-processes", layout.process_count,
            layout.process_count == 1 ? "" : "es", layout.process_count);
}

static void check_debugged(void)
{
    if (options.seeded)
        die(STATUS_BAD_USAGE, "--cap-seed runs in one process, so in place of --cap-debug run the program in gdb");
    struct nearest nearest = {.wanted = options.debug};
    if (strcmp(map.processes[USER_PROCESS].name, options.debug) == 0)
        layout_handlers.debug_user_process();
    for (int i = 0; i < map.process_count; i++) {
        if (strcmp(map.processes[i].name, options.debug) == 0)
            return;
        nearest_offer(&nearest, map.processes[i].name);
    }
    die(STATUS_BAD_USAGE, "--cap-debug: unknown process '%s'; did you mean '%s'?", options.debug, nearest.best);
}

void layout_prepare(int ranks, int cpus)
{
    if (options.config) {
        map.file = options.config;
        map_load(&map);
    } else if (options.hosts) {
        layout.in_slurm_allocation = strcmp(options.hosts, "slurm") == 0;
        host_list_load(&map, options.hosts);
    } else {
        make_local_processes(options.processes ? options.processes : MAX(ranks, 1));
    }
    map_exit_on_error(&map);
    layout.processes = map.processes;
    layout.mapped_process_count = map.process_count;
    layout.process_count = options.seeded ? 1 : map.process_count;
    if (ranks)
        check_ranks(ranks);
    if (options.debug)
        check_debugged();
    sizes_prepare(&map, cpus, MAX(MAX(options.processes, ranks), 1));

    if (options.print_config) {
        layout_freeze();
        layout_print();
        if (fflush(stdout) != 0)
            die(STATUS_FAILED, "cannot write the map: %s", strerror(errno));
        exit(0);
    }
}

static void build_and_place(void)
{
    layout_build_nodes(size_of);
    layout_place(&map);
}

void layout_avoid_absent(void)
{
    layout_place(&map);
}

void layout_freeze(void)
{
    sizes_freeze(build_and_place);
}
