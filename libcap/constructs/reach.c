#include "reach.h"

enum { ALONE = 1, IN_ARRAY = 2 };

// The operations that have been entered, with the high-level threads that they ran on.
struct search {
    uint8_t *marks; // by node
    struct entry {
        const struct step *first;
        uint32_t node;
    } * entered;
    size_t count;
};

static void search_steps(struct search *search, const struct step *first, uint32_t node, const struct step *fork);

static void enter(struct search *search, const struct step *first, uint32_t node)
{
    for (size_t i = search->count; i-- > 0;)
        if (search->entered[i].node == node && search->entered[i].first == first)
            return;
    search->entered = reallocate(search->entered, search->count + 1, sizeof *search->entered);
    search->entered[search->count++] = (struct entry){first, node};
    search_steps(search, first, node, NULL);
}

// `callee` is NULL for a path that ends at a real thread.
static void search_path(struct search *search, const cap_rt_hop *hops, int count, uint32_t node, uint8_t mark,
                        const struct operation *callee)
{
    if (count == 0 && callee)
        enter(search, callee->first, node);
    else if (count == 0)
        search->marks[node] |= is_real_thread(&layout.nodes[node]) ? mark : 0;
    if (count == 0 || hops->member < 0)
        return;
    struct group group = layout.nodes[node].groups[hops->member];
    for (uint32_t i = 0; i < group.count; i++)
        search_path(search, hops + 1, count - 1, group.first + i, hops->indexing ? IN_ARRAY : mark, callee);
}

// Follows the steps as far as the end of `fork`'s branch, or of the operation.
static void search_steps(struct search *search, const struct step *first, uint32_t node, const struct step *fork)
{
    const struct step *base = first->owner->first;
    size_t count = (size_t)first->owner->source->step_count, waiting = 0;
    const struct step **stack = allocate_zeroed(count, sizeof *stack);
    bool *is_seen = allocate_zeroed(count, sizeof *is_seen);
    uint8_t mark = layout.nodes[node].index ? IN_ARRAY : ALONE;
    stack[waiting++] = first;
    is_seen[first - base] = true;
    while (waiting) {
        const struct step *step = stack[--waiting];
        const cap_rt_construct *construct = step->source.construct;
        bool is_schedule = step->callee && !step->callee->leaf;
        search_path(search, step->source.hops, step->source.hop_count, node, mark, is_schedule ? step->callee : NULL);
        if (construct && construct->hop_count)
            search_path(search, construct->hops, construct->hop_count, node, mark, NULL);
        int branches = construct ? construct->branch_count : 0;
        for (int i = -2; i < branches && step->arrival != ARRIVAL_PART; i++) {
            const struct step *next = i == -2 ? step->next : i == -1 ? step->other : step->branches[i].first;
            if (next && next != fork && (size_t)(next - base) < count && !is_seen[next - base]) {
                is_seen[next - base] = true;
                stack[waiting++] = next;
            }
        }
    }
    free(stack);
    free(is_seen);
}

static OUT_OF_LINE struct reach *find_reach(const struct step *fork, uint32_t node)
{
    struct search search = {.marks = allocate_zeroed(layout.node_count, 1)};
    for (int i = 0; i < fork->source.construct->branch_count; i++)
        search_steps(&search, fork->branches[i].first, node, fork);
    size_t count = 0;
    for (uint32_t thread = 0; thread < layout.node_count; thread++)
        count += search.marks[thread] != 0;
    struct reach *reach = allocate_zeroed(1, sizeof *reach + count * sizeof *reach->threads);
    reach->node = node;
    for (uint32_t thread = 0; thread < layout.node_count; thread++)
        if (search.marks[thread] & IN_ARRAY)
            reach->threads[reach->count++] = thread;
    reach->in_arrays = reach->count;
    for (uint32_t thread = 0; thread < layout.node_count; thread++)
        if (search.marks[thread] == ALONE)
            reach->threads[reach->count++] = thread;
    free(search.marks);
    free(search.entered);
    return reach;
}

const struct reach *reach_of(const struct run *run)
{
    struct step *fork = &program.steps[run->input->step->number];
    uint32_t node = top_frame(run->input)->node;
    struct reach *reach = atomic_load_explicit(&fork->reach, memory_order_acquire);
    while (reach && reach->node != node)
        reach = reach->next;
    if (reach)
        return reach;
    reach = find_reach(fork, node);
    reach->next = atomic_load(&fork->reach);
    while (!atomic_compare_exchange_weak(&fork->reach, &reach->next, reach))
        continue;
    return reach;
}
