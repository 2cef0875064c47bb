#include "placement.h"

#include "map/options.h"

struct dealt_array {
    uint32_t members, dealt, thread_count;
    uint32_t *threads;
};

struct address *address_members(struct run *run, uint32_t count)
{
    const cap_rt_construct *construct = construct_of(run);
    struct address *addresses = allocate_zeroed(count, sizeof *addresses);
    bool is_right = !reads_changed_global(run->input, run->input->step, cap_rt_read_en_route, run->station->node);
    for (uint32_t i = 0; i < count && is_right; i++) {
        construct->set_index(scope_of(run->input), i);
        addresses[i] = walk_path(run->input, construct->hops, construct->hop_count);
        is_right = addresses[i].to != NO_NODE;
    }
    if (is_right)
        return addresses;
    free(addresses);
    return NULL;
}

int process_for_team(uint32_t thread)
{
    return options.seeded ? layout.nodes[thread].mapped_process : MAX(layout.nodes[thread].process, 0);
}

static int compare_threads(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int by_process = process_for_team(left) - process_for_team(right);
    return by_process ? by_process : (left > right) - (left < right);
}

// If all are lost, the first fails the call with the cause.
static void list_threads(struct dealt_array *array, uint32_t first)
{
    struct group all = array_at(first);
    array->threads = allocate_zeroed(all.count, sizeof *array->threads);
    array->threads[0] = first;
    for (uint32_t thread = first; thread < first + all.count; thread++)
        if (!thread_is_lost(thread))
            array->threads[array->thread_count++] = thread;
    array->thread_count = MAX(array->thread_count, 1);
    qsort(array->threads, array->thread_count, sizeof *array->threads, compare_threads);
}

void place_members(const struct address *addresses, uint32_t count, uint32_t *threads)
{
    uint32_t lowest = NO_NODE, highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        lowest = MIN(lowest, addresses[i].to);
        highest = MAX(highest, addresses[i].to);
    }
    struct dealt_array *arrays = allocate_zeroed(highest - lowest + 1, sizeof *arrays);
    for (uint32_t i = 0; i < count; i++)
        arrays[addresses[i].to - lowest].members += addresses[i].to_any;
    for (uint32_t i = 0; i < count; i++) {
        struct dealt_array *array = &arrays[addresses[i].to - lowest];
        threads[i] = addresses[i].to;
        if (!addresses[i].to_any)
            continue;
        if (!array->threads)
            list_threads(array, addresses[i].to);
        threads[i] = array->threads[(uint64_t)array->dealt * array->thread_count / array->members];
        if (++array->dealt == array->members)
            free(array->threads);
    }
    free(arrays);
}
