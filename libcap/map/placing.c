// Places the threads in processes: by a map's rules, or without one by dealing each outermost array.
#include "layout_inner.h"

#include "base/support.h"
#include "options.h"
#include "program/program.h"

static void place_whole(uint32_t node, int process)
{
    struct node *thread = &layout.nodes[node];
    thread->mapped_process = process;
    thread->process = options.seeded ? USER_PROCESS : process;
    for (int m = 0; m < thread->type->member_count; m++)
        for (uint32_t i = 0; i < thread->groups[m].count; i++)
            place_whole(thread->groups[m].first + i, process);
}

// Without a map

// Gives each host a block as large as its share of the CPUs. An element goes by where its middle lies.
static void deal_by_cpus(struct group group)
{
    long long all = cpus_of_hosts(), so_far = 0;
    int process = USER_PROCESS;
    for (uint32_t i = 0; i < group.count; i++) {
        while (2 * so_far * group.count < (2LL * i + 1) * all)
            so_far += layout.processes[++process].cpu_count;
        place_whole(group.first + i, process);
    }
}

static void deal_outermost_arrays(uint32_t node)
{
    const struct node *thread = &layout.nodes[node];
    for (int m = 0; m < thread->type->member_count; m++) {
        struct group group = thread->groups[m];
        if (thread->type->members[m].shape == cap_rt_single)
            deal_outermost_arrays(group.first);
        else if (options.hosts)
            deal_by_cpus(group);
        else
            for (uint32_t i = 0; i < group.count; i++)
                place_whole(group.first + i, (int)i % layout.mapped_process_count);
    }
}

// By a rule

struct dealer {
    struct map *map;
    const struct rule *rule;
    int total, dealt; // threads that the rule names
    int *spare_turn;
};

// The threads of an absent process go in turn to the rule's other processes or, if it has none, to all others.
static int find_substitute(const struct dealer *dealer)
{
    for (int tries = 0; tries < dealer->rule->process_count; tries++) {
        int process = dealer->rule->processes[(*dealer->spare_turn)++ % dealer->rule->process_count];
        if (!layout.processes[process].absent)
            return process;
    }
    *dealer->spare_turn -= dealer->rule->process_count;
    for (;;) {
        int process = (*dealer->spare_turn)++ % layout.mapped_process_count;
        if (!layout.processes[process].absent)
            return process;
    }
}

static void count_thread(struct dealer *dealer, uint32_t node)
{
    (void)node;
    dealer->total++;
}

static void deal_thread(struct dealer *dealer, uint32_t node)
{
    const struct rule *rule = dealer->rule;
    int turn = dealer->dealt++;
    int process =
        rule->processes[rule->blocks ? block_of(turn, dealer->total, rule->process_count) : turn % rule->process_count];
    place_whole(node, layout.processes[process].absent ? find_substitute(dealer) : process);
}

static void refuse_index(struct map *map, const cap_rt_member *member, struct group group, struct selector selector)
{
    map_fail(map, selector.place, "there is no %s[%d]: %s gives the array %u element%s", member->name, selector.last,
             layout_size_source(group.first) == SIZE_FROM_OPTION ? "--cap-threads" : "the program's cap_set_count",
             group.count, group.count == 1 ? "" : "s");
    map_exit_on_error(map);
}

static void visit_named(struct dealer *dealer, int depth, uint32_t node, void (*visit)(struct dealer *, uint32_t))
{
    if (depth == dealer->rule->threads.depth) {
        visit(dealer, node);
        return;
    }
    struct selector selector = dealer->rule->threads.path[depth];
    struct group group = layout.nodes[node].groups[selector.member];
    if (selector.all)
        selector.last = (int)group.count - 1;
    if (selector.last >= (int)group.count)
        refuse_index(dealer->map, &layout.nodes[node].type->members[selector.member], group, selector);
    for (int i = selector.first; i <= selector.last; i++)
        visit_named(dealer, depth + 1, group.first + (uint32_t)i, visit);
}

void layout_place(struct map *map)
{
    int spare_turn = 0;
    for (const struct rule *rule = map->rules; rule && rule < map->rules + map->rule_count; rule++) {
        struct dealer dealer = {.map = map, .rule = rule, .spare_turn = &spare_turn};
        visit_named(&dealer, 0, rule->threads.instance->root, count_thread);
        visit_named(&dealer, 0, rule->threads.instance->root, deal_thread);
    }
    for (uint32_t i = 0; !options.config && i < program.instance_count; i++)
        deal_outermost_arrays(program.instances[i]->root);
}
