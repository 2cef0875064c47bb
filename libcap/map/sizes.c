#include "sizes.h"

#include "base/support.h"
#include "machine.h"
#include "options.h"

#include <stdatomic.h>
#include <stdlib.h>

// One cap_set_count. Of two that match an array, the later wins.
struct setting {
    struct pattern arrays;
    int count;
    struct setting *earlier;
};

// Recursive, because a fatal error runs the program's exit handlers, which may count threads.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static atomic_bool frozen;
static struct setting *latest_setting;
static const struct map *the_map;
static int cpu_count, process_count;

void sizes_prepare(const struct map *map, int cpus, int processes)
{
    the_map = map;
    cpu_count = cpus;
    process_count = processes;
}

int cpus_of_hosts(void)
{
    long long sum = 0;
    for (struct process *p = layout.processes + 1; p < layout.processes + layout.mapped_process_count; p++) {
        if (!p->cpu_count && options.seeded) // which starts nothing
            p->cpu_count = cpu_count;
        if (!p->cpu_count)
            layout_handlers.ask_hosts();
        sum += p->cpu_count;
    }
    return (int)sum;
}

static bool passes_through(const struct pattern *pattern, const struct array *array)
{
    if (pattern->instance != array->instance || pattern->depth <= array->depth)
        return false;
    for (int i = 0; i < array->depth; i++) {
        struct selector wanted = pattern->path[i], actual = array->path[i];
        if (wanted.member != actual.member ||
            (!wanted.all && (actual.first < wanted.first || actual.first > wanted.last)))
            return false;
    }
    return pattern->path[array->depth].member == array->path[array->depth].member;
}

static int size_named_by_map(const struct array *array)
{
    int count = 0;
    for (int i = 0; the_map && i < the_map->rule_count; i++) {
        const struct pattern *threads = &the_map->rules[i].threads;
        if (passes_through(threads, array) && !threads->path[array->depth].all)
            count = MAX(count, threads->path[array->depth].last + 1);
    }
    return count;
}

struct size size_of(const struct array *array, long long siblings)
{
    if (array->member->shape != cap_rt_open)
        return (struct size){array->member->shape == cap_rt_fixed ? array->member->count : 1, SIZE_DECLARED};
    for (const struct setting *setting = latest_setting; setting; setting = setting->earlier)
        if (setting->arrays.depth == array->depth + 1 && passes_through(&setting->arrays, array))
            return (struct size){setting->count, SIZE_SET_BY_PROGRAM};
    if (options.threads)
        return (struct size){options.threads, SIZE_FROM_OPTION};
    int named = size_named_by_map(array);
    if (named)
        return (struct size){named, SIZE_FROM_MAP};
    if (!cpu_count)
        cpu_count = usable_cpus();
    if (options.hosts && layout.processes)
        return (struct size){(int)MAX(cpus_of_hosts() / siblings, 1), SIZE_FROM_PROCESSES};
    if (process_count / siblings > MAX(cpu_count / siblings, 1))
        return (struct size){(int)(process_count / siblings), SIZE_FROM_PROCESSES};
    return (struct size){(int)MAX(cpu_count / siblings, 1), SIZE_FROM_CPUS};
}

// Counting

struct query {
    const char *function;
    int pick_count;
    const cap_rt_pick *picks;
    bool sizes_differ;
    char *problem;
};

static char *describe_outside(const char *function, const cap_rt_member *member, long long index, int count)
{
    return format_text("%s: there is no %s[%lld]: the array has %d element%s", function, member->name, index, count,
                       count == 1 ? "" : "s");
}

// Follows the picks from `depth` on. Before the layout exists `array` tracks the path, and afterwards `node` does.
static int count_below(struct query *query, int depth, const cap_rt_process *type, struct array *array,
                       long long siblings, uint32_t node)
{
    cap_rt_pick pick = query->picks[depth];
    const cap_rt_member *member = &type->members[pick.member];
    struct group group = {0};
    if (array) {
        array->member = member;
        array->depth = depth;
        array->path[depth].member = pick.member;
        group.count = (uint32_t)size_of(array, siblings).count;
    } else {
        group = layout.nodes[node].groups[pick.member];
    }
    if (depth + 1 == query->pick_count)
        return (int)group.count;

    long long first = pick.indexing == cap_rt_index ? pick.index : 0;
    long long last = pick.indexing == cap_rt_index ? first : (long long)group.count - 1;
    if (first < 0 || first >= group.count)
        query->problem = describe_outside(query->function, member, first, (int)group.count);
    int count = 0;
    for (long long i = first; i <= last && !query->problem; i++) {
        if (array)
            array->path[depth].first = (int)i;
        int own = count_below(query, depth + 1, member->type, array, MIN(siblings * group.count, MAX_THREADS),
                              group.first + (uint32_t)i);
        query->sizes_differ |= i > first && own != count;
        count = own;
    }
    return count;
}

static void check_depth(int pick_count)
{
    if (pick_count > MAX_NESTING)
        die(STATUS_FAILED, "threads may be nested at most %d deep", MAX_NESTING);
}

__attribute__((noinline)) static int count_before_first_call(struct query *query, const cap_rt_instance *instance)
{
    check_depth(query->pick_count);
    struct array array = {.instance = instance};
    pthread_mutex_lock(&lock);
    int count = count_below(query, 0, instance->type, &array, 1, 0);
    pthread_mutex_unlock(&lock);
    return count;
}

// Once a wrong path has failed its call, the function that asked gets a count that it can still divide by.
static int answer(struct query *query, int count, const char *owner)
{
    if (query->sizes_differ && !query->problem)
        query->problem = format_text("cap_count: the arrays that [*] picks in %s differ in size; give an index", owner);
    if (LIKELY(!query->problem))
        return count;
    if (!layout_handlers.fail_call || !layout_handlers.fail_call(query->problem))
        die(STATUS_FAILED, "%s", query->problem);
    free(query->problem);
    return 1;
}

THREAD_LOCAL bool layout_was_counted;

int layout_count(uint32_t node, int pick_count, const cap_rt_pick *picks)
{
    layout_was_counted = true;
    if (LIKELY(pick_count == 1)) // as in a path that every token takes
        return (int)layout.nodes[node].groups[picks->member].count;
    struct query query = {.function = "cap_count", .pick_count = pick_count, .picks = picks};
    return answer(&query, count_below(&query, 0, layout.nodes[node].type, NULL, 1, node), layout.nodes[node].name);
}

int cap_rt_count(cap_rt_instance *instance, int pick_count, const cap_rt_pick *picks)
{
    if (LIKELY(atomic_load_explicit(&frozen, memory_order_acquire)))
        return layout_count(instance->root, pick_count, picks);
    struct query query = {.function = "cap_count", .pick_count = pick_count, .picks = picks};
    return answer(&query, count_before_first_call(&query, instance), instance->name);
}

// Setting

// An enclosing open array may yet grow, so sizes_freeze checks the indices into those.
static struct pattern pattern_of_picks(const cap_rt_instance *instance, int pick_count, const cap_rt_pick *picks,
                                       const cap_rt_member **last)
{
    struct pattern pattern = {instance, pick_count, allocate_zeroed((size_t)pick_count, sizeof *pattern.path)};
    const cap_rt_process *type = instance->type;
    for (int i = 0; i < pick_count; i++) {
        const cap_rt_member *member = *last = &type->members[picks[i].member];
        bool all = picks[i].indexing != cap_rt_index;
        long long index = all ? 0 : picks[i].index;
        if (member->shape == cap_rt_fixed && (index < 0 || index >= member->count))
            die(STATUS_FAILED, "%s", describe_outside("cap_set_count", member, index, member->count));
        if (index < 0 || index >= MAX_THREADS)
            die(STATUS_FAILED, "cap_set_count: there is no %s[%lld]", member->name, index);
        pattern.path[i] = (struct selector){picks[i].member, all, (int)index, (int)index, 0};
        type = member->type;
    }
    return pattern;
}

void cap_rt_set_count(cap_rt_instance *instance, int pick_count, const cap_rt_pick *picks, long long count)
{
    check_depth(pick_count);
    const cap_rt_member *member = instance->type->members;
    struct setting *setting = allocate_zeroed(1, sizeof *setting);
    pthread_mutex_lock(&lock);
    *setting = (struct setting){pattern_of_picks(instance, pick_count, picks, &member), (int)count, latest_setting};
    if (atomic_load(&frozen))
        die(STATUS_FAILED, "cap_set_count: %s cannot be resized after the first call, when its threads start",
            member->name);
    if (member->shape != cap_rt_open)
        die(STATUS_FAILED, "cap_set_count: %s is not an open array", member->name);
    if (count < 1 || count > MAX_THREADS)
        die(STATUS_FAILED, "cap_set_count: %s needs from 1 to %d elements, not %lld", member->name, MAX_THREADS, count);
    latest_setting = setting;
    pthread_mutex_unlock(&lock);
}

static void check_setting(const struct setting *setting)
{
    cap_rt_pick picks[MAX_NESTING] = {0};
    for (int i = 0; i < setting->arrays.depth; i++) {
        struct selector selector = setting->arrays.path[i];
        picks[i] = (cap_rt_pick){selector.member, selector.all ? cap_rt_any : cap_rt_index, selector.first};
    }
    struct query query = {.function = "cap_set_count", .pick_count = setting->arrays.depth, .picks = picks};
    count_below(&query, 0, setting->arrays.instance->type, NULL, 1, setting->arrays.instance->root);
    if (query.problem)
        die(STATUS_FAILED, "%s", query.problem);
}

void sizes_freeze(void (*build)(void))
{
    pthread_mutex_lock(&lock);
    build();
    for (const struct setting *setting = latest_setting; setting; setting = setting->earlier)
        check_setting(setting);
    atomic_store_explicit(&frozen, true, memory_order_release);
    pthread_mutex_unlock(&lock);
}
