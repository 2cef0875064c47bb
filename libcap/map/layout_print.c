// --cap-print-config: writes the layout as a map that reads back to the same layout.
#include "layout_inner.h"

#include "base/support.h"
#include "program/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED_SINGLY = 16 };

static void print_quoted(const char *before, const char *text)
{
    printf("%s\"", before);
    for (; *text; text++)
        printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    putchar('"');
}

static void print_process(const struct process *process)
{
    printf("    %s (", process->name);
    print_quoted("", process->host ? process->host : "user");
    if (process->executable)
        print_quoted(", ", process->executable);
    if (process->cpus)
        print_quoted(", cpus = ", process->cpus);
    puts(process->optional ? ", optional);" : ");");
}

// The length of the shortest list of processes that, dealt in turn, places these threads (Knuth, Morris and Pratt).
static uint32_t dealing_period(const struct node *threads, uint32_t count)
{
    uint32_t *border = allocate_zeroed(count, sizeof *border);
    for (uint32_t i = 1, length = 0; i < count; i++) {
        while (length > 0 && threads[i].process != threads[length].process)
            length = border[length - 1];
        border[i] = length += threads[i].process == threads[length].process;
    }
    uint32_t period = count - border[count - 1];
    free(border);
    return period;
}

// A member that shares its instance's name needs that before it, or it would mean the whole instance.
static char *unambiguous_name(const struct node *node)
{
    size_t length = strlen(node->instance->name);
    if (is_declared(node->instance) && node->parent != NO_NODE &&
        strncmp(node->name, node->instance->name, length) == 0)
        return format_text("%s.%s", node->instance->name, node->name);
    return layout_full_name(node);
}

static void print_thread(const struct node *thread)
{
    char *name = unambiguous_name(thread);
    printf("    \"%s\" (%s);\n", name, layout.processes[thread->process].name);
    free(name);
}

static void print_array_name(const struct node *threads)
{
    char *name = unambiguous_name(threads);
    printf("    \"%.*s", (int)(strlen(name) - strlen("[0]")), name);
    free(name);
}

// How many threads from the first on are in one process.
static uint32_t run_length(const struct node *threads, uint32_t count)
{
    uint32_t length = 1;
    while (length < count && threads[length].process == threads[0].process)
        length++;
    return length;
}

static uint32_t count_runs(const struct node *threads, uint32_t count)
{
    uint32_t runs = 0;
    for (uint32_t i = 0; i < count; i += run_length(threads + i, count - i))
        runs++;
    return runs;
}

static bool lies_in_equal_blocks(const struct node *threads, uint32_t count, uint32_t runs)
{
    for (uint32_t i = 1; i < count; i++)
        if ((threads[i].process == threads[i - 1].process) !=
            (block_of(i, count, runs) == block_of(i - 1, count, runs)))
            return false;
    return true;
}

static void print_runs(const struct node *threads, uint32_t count)
{
    for (uint32_t i = 0, length; i < count; i += length) {
        length = run_length(threads + i, count - i);
        print_array_name(threads);
        printf("[%u..%u]\" (%s);\n", i, i + length - 1, layout.processes[threads[i].process].name);
    }
}

// An array that follows the CPUs keeps its [*], so that the map still fits another machine or a cap_set_count.
static void print_range(struct group group, bool follows_cpus)
{
    const struct node *threads = &layout.nodes[group.first];
    uint32_t period = dealing_period(threads, group.count), runs = count_runs(threads, group.count);
    bool blocks = runs < period && lies_in_equal_blocks(threads, group.count, runs);
    if (runs < period && !blocks && !follows_cpus) {
        print_runs(threads, group.count);
        return;
    }
    print_array_name(threads);
    if (follows_cpus)
        printf("[*]");
    else
        printf("[0..%u]", group.count - 1);
    printf("\" %s(", blocks ? "blocks " : "");
    for (uint32_t i = 0; i < (blocks ? group.count : period);
         i += blocks ? run_length(threads + i, group.count - i) : 1)
        printf("%s%s", i ? ", " : "", layout.processes[threads[i].process].name);
    if (follows_cpus)
        printf("); // [0..%u] here, by the number of CPUs\n", group.count - 1);
    else
        puts(");");
}

static void print_threads(const struct node *node)
{
    if (is_real_thread(node))
        print_thread(node);
    for (int m = 0; m < node->type->member_count; m++) {
        struct group group = node->groups[m];
        bool follows_cpus = group.count > 0 && layout_size_source(group.first) == SIZE_FROM_CPUS;
        if ((follows_cpus || group.count > MOST_LISTED_SINGLY) && is_real_thread(&layout.nodes[group.first]))
            print_range(group, follows_cpus);
        else
            for (uint32_t i = 0; i < group.count; i++)
                print_threads(&layout.nodes[group.first + i]);
    }
}

void layout_print(void)
{
    puts("configuration {\nprocesses:");
    for (int i = 0; i < layout.process_count; i++)
        print_process(&layout.processes[i]);
    puts("threads:");
    for (uint32_t i = 0; i < program.instance_count; i++)
        if (program.instances[i]->kind != cap_rt_caller)
            print_threads(&layout.nodes[program.instances[i]->root]);
    puts("};");
}
