// Fills one host after the other to its share of the work, each time with the element that has most traffic with what
// is there already.
#include "placement.h"

#include "arrays.h"
#include "base/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_WEIGHT = 1000, // a message costs about as much as this many bytes
    MOST_CANDIDATES = 512, // keeps the search linear in the number of elements
    STAYS = 0,             // the unit of all that does not move
    UNPLACED = UINT8_MAX,
};

struct unit {
    uint32_t node, first_link;
    double work;
};

struct link {
    uint32_t to, next; // 0 ends a list
    double weight;
};

struct workload {
    struct placement pools; // with nothing else set
    bool can_grow[MOST_POOLS];
    uint32_t *unit_of; // for each node
    struct unit *units;
    struct link *links;
    uint32_t unit_count, link_count;
};

static void find_pools(struct workload *workload, const struct graph *graph)
{
    struct placement *placement = &workload->pools;
    struct {
        double any, named;
    } *work = allocate_zeroed(layout.node_count, sizeof *work); // at each array's first element
    for (const struct task *task = graph->tasks; task < graph->tasks + graph->count; task++) {
        if (task->runs) {
            uint32_t first = array_around(task->thread).first;
            *(task->any_thread ? &work[first].any : &work[first].named) += task->computing + task->blocked + 1;
        }
    }
    placement->pool_of =
        memset(allocate_zeroed(layout.node_count, sizeof(int16_t)), 0xff, layout.node_count * sizeof(int16_t));
    for (uint32_t node = 0; node < layout.node_count && placement->pool_count < MOST_POOLS; node++) {
        if (work[node].any == 0 || outermost_element(node) != node)
            continue;
        struct group array = array_around(node);
        for (uint32_t i = 0; i < array.count; i++)
            placement->pool_of[node + i] = (int16_t)placement->pool_count;
        workload->can_grow[placement->pool_count] = array_can_grow(node) && work[node].any > work[node].named;
        placement->pools[placement->pool_count++] = (struct pool){.array = array};
    }
    free(work);
}

// Most elements have few neighbours, and one that has many is only slowed down by duplicates.
static void add_link(struct workload *workload, uint32_t from, uint32_t to, double weight)
{
    enum { MOST_SEARCHED = 8 };
    uint32_t *first = &workload->units[from].first_link;
    for (uint32_t link = *first, searched = 0; link && searched++ < MOST_SEARCHED; link = workload->links[link].next) {
        if (workload->links[link].to == to) {
            workload->links[link].weight += weight;
            return;
        }
    }
    uint32_t link = ++workload->link_count;
    if ((link & (link - 1)) == 0)
        workload->links = reallocate(workload->links, 2 * (size_t)link, sizeof *workload->links);
    workload->links[link] = (struct link){to, *first, weight};
    *first = link;
}

static bool is_pooled(const struct workload *workload, const struct task *task)
{
    return task->thread != NO_NODE && workload->pools.pool_of[task->thread] >= 0;
}

static uint32_t unit_of(const struct workload *workload, const struct task *task)
{
    return task->thread == NO_NODE ? STAYS : workload->unit_of[task->thread];
}

struct workload *workload_of(const struct graph *graph)
{
    struct workload *workload = allocate_zeroed(1, sizeof *workload);
    find_pools(workload, graph);
    workload->unit_of = allocate_zeroed(layout.node_count, sizeof *workload->unit_of);
    workload->units = allocate_zeroed(layout.node_count + 1, sizeof *workload->units);
    workload->unit_count = 1;
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (outermost_element(node) == node && workload->pools.pool_of[node] < 0)
            workload->units[workload->unit_of[node] = workload->unit_count++].node = node;
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (outermost_element(node) != NO_NODE)
            workload->unit_of[node] = workload->unit_of[outermost_element(node)];

    for (const struct task *task = graph->tasks; task < graph->tasks + graph->count; task++) {
        if (!task->exists || is_pooled(workload, task))
            continue;
        uint32_t unit = unit_of(workload, task);
        workload->units[unit].work += task->runs ? task->computing + task->blocked : 0;
        const struct task *sender = task->needs[0] == NO_TASK ? task : &graph->tasks[task->needs[0]];
        if (!is_pooled(workload, sender) && unit_of(workload, sender) != unit) {
            add_link(workload, unit, unit_of(workload, sender), task->bytes + MESSAGE_WEIGHT);
            add_link(workload, unit_of(workload, sender), unit, task->bytes + MESSAGE_WEIGHT);
        }
    }
    return workload;
}

void workload_free(struct workload *workload)
{
    free(workload->pools.pool_of);
    free(workload->unit_of);
    free(workload->units);
    free(workload->links);
    free(workload);
}

struct filling {
    const struct workload *workload;
    uint8_t *hosts; // of each unit
    double *ties;   // its traffic with the host that is being filled
    uint32_t first; // all before it are placed
    double left, room;
};

static void take(struct filling *filling, uint32_t unit, int host)
{
    const struct workload *workload = filling->workload;
    filling->hosts[unit] = (uint8_t)host;
    filling->left -= workload->units[unit].work;
    filling->room -= workload->units[unit].work;
    for (uint32_t link = workload->units[unit].first_link; link; link = workload->links[link].next)
        filling->ties[workload->links[link].to] += workload->links[link].weight;
    while (filling->first < workload->unit_count && filling->hosts[filling->first] != UNPLACED)
        filling->first++;
}

// Of those that bring the host nearer to its share; or STAYS. Ties must differ clearly, so that neighbours stay in
// order.
static uint32_t best_unit(const struct filling *filling, bool is_empty)
{
    const struct workload *workload = filling->workload;
    uint32_t best = STAYS, end = MIN(workload->unit_count, filling->first + MOST_CANDIDATES);
    for (uint32_t unit = filling->first; unit < end; unit++) {
        double work = workload->units[unit].work;
        if (filling->hosts[unit] != UNPLACED)
            continue;
        if (is_empty && work >= 1.5 * filling->room)
            return unit;
        if (work < 2 * filling->room && (best == STAYS || filling->ties[unit] > 1.1 * filling->ties[best]))
            best = unit;
    }
    return best;
}

static uint8_t *place_units(const struct workload *workload, int hosts)
{
    uint32_t count = workload->unit_count;
    struct filling filling = {
        .workload = workload, .hosts = allocate_zeroed(count, 1), .ties = allocate_zeroed(count, sizeof *filling.ties)};
    for (uint32_t unit = 0; unit < count; unit++) {
        filling.left += workload->units[unit].work;
        filling.hosts[unit] = workload->units[unit].work > 0 ? UNPLACED : 0;
    }
    for (int host = 0; host < hosts && filling.first < count; host++) {
        memset(filling.ties, 0, count * sizeof *filling.ties);
        filling.room = host == hosts - 1 ? INFINITY : filling.left / (hosts - host);
        if (host == 0)
            take(&filling, STAYS, 0);
        for (uint32_t unit, taken = 0; (unit = best_unit(&filling, !taken++)) != STAYS;)
            take(&filling, unit, host);
    }
    free(filling.ties);
    return filling.hosts;
}

struct placement placement_for(const struct workload *workload, int hosts, int cpus)
{
    struct placement placement = workload->pools;
    placement.hosts = hosts;
    placement.host_of = allocate_zeroed(layout.node_count, sizeof *placement.host_of);
    uint8_t *unit_hosts = place_units(workload, hosts);
    for (uint32_t node = 0; node < layout.node_count; node++)
        placement.host_of[node] = unit_hosts[workload->unit_of[node]];
    free(unit_hosts);
    for (int i = 0; i < placement.pool_count; i++) {
        struct pool *pool = &placement.pools[i];
        uint64_t size = MAX(pool->array.count, workload->can_grow[i] ? (uint32_t)(hosts * cpus) : 0);
        placement.has_grown |= size > pool->array.count;
        for (uint64_t element = 0; element < size; element++)
            pool->shares[element * hosts / size]++;
        for (uint32_t element = 0; element < pool->array.count; element++)
            placement.host_of[pool->array.first + element] = (uint8_t)((uint64_t)element * hosts / pool->array.count);
    }
    return placement;
}

void placement_free(struct placement *placement)
{
    free(placement->host_of);
}

// The map's text

static void put_elements(FILE *out, uint32_t array, uint32_t first, uint32_t count, int host, bool used[MOST_HOSTS])
{
    char *name = layout_full_name(&layout.nodes[array]);
    fprintf(out, "    \"%.*s[%u", (int)(strrchr(name, '[') - name), name, first);
    if (count > 1)
        fprintf(out, "..%u", first + count - 1);
    fprintf(out, "]\" (P%d);\n", host + 1);
    used[host] = true;
    free(name);
}

// Those in the user process are named too, since a map sizes an open array by the highest index that it names.
static void put_array(FILE *out, const struct placement *placement, struct group array, bool used[MOST_HOSTS])
{
    int pool = placement->pool_of[array.first];
    uint32_t first = 0;
    for (int host = 0; pool >= 0 && host < placement->hosts; first += placement->pools[pool].shares[host++])
        if (placement->pools[pool].shares[host])
            put_elements(out, array.first, first, placement->pools[pool].shares[host], host, used);
    const uint8_t *hosts = &placement->host_of[array.first];
    for (uint32_t end = 1; pool < 0 && end <= array.count; end++) {
        if (end == array.count || hosts[end] != hosts[first]) {
            put_elements(out, array.first, first, end - first, hosts[first], used);
            first = end;
        }
    }
}

char *placement_text(const struct placement *placement)
{
    char *threads = NULL, processes[MOST_HOSTS * 32] = "", *end = processes;
    size_t size;
    bool used[MOST_HOSTS] = {0};
    FILE *out = open_memstream(&threads, &size);
    for (uint32_t node = 0; out && node < layout.node_count; node++)
        if (outermost_element(node) == node && array_around(node).first == node)
            put_array(out, placement, array_around(node), used);
    if (!out || fclose(out) != 0)
        die_out_of_memory(BUFSIZ);
    for (int host = 1; host < placement->hosts; host++)
        if (used[host])
            end += sprintf(end, "    P%d (\"host%d\");\n", host + 1, host + 1);
    char *text = format_text("configuration {\nprocesses:\n    P1 (\"user\");\n%sthreads:\n%s};\n", processes, threads);
    free(threads);
    return text;
}
