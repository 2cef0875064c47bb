// Names a run's bottleneck. Each rule gives a sentence or NULL, and the first sentence wins.
#include "replay.h"

#include "map/options.h"
#include "support.h"
#include "text.h"

#include <stdlib.h>

enum { SHORT_FUNCTION = 1000 };

// Shares are of the time spent in calls.
struct facts {
    const struct run *run;
    const struct analysis *analysis;
    double in_calls, cpu_share;
    uint32_t busiest, threads_used;
    char *busiest_name;
    double busiest_share;
};

static int percent(double share)
{
    return (int)(100 * MIN(share, 1) + 0.5);
}

static char *nothing_ran(const struct facts *facts)
{
    return facts->run->total.runs ? NULL : format_text("No leaf, split or merge ran, so nothing was parallel.");
}

static char *mostly_outside_calls(const struct facts *facts)
{
    double outside = 1 - facts->in_calls / (double)facts->run->duration;
    if (outside < 0.5)
        return NULL;
    return format_text("The program spent %d%% of its time outside any call, where it runs alone: move more of that "
                       "work into operations, or give it a larger problem.",
                       percent(outside));
}

static char *seeded(const struct facts *facts)
{
    (void)facts;
    return options.seeded ? format_text("--cap-seed ran one function at a time: leave it out to see the bottleneck.")
                          : NULL;
}

// Whether most of a thread's leaves came through [*], or from a split with flow_control.
static bool is_fed_on_demand(const struct run *run, uint32_t thread)
{
    int64_t votes = 0;
    for (uint32_t i = 0; i < run->record_count; i++) {
        const struct record *record = run_record(run, i);
        if (!record || record->kind != RECORD_FUNCTION || record->thread != thread ||
            program.functions[record->function].kind != FUNCTION_LEAF)
            continue;
        const struct record *cause = run_record(run, run_find(run, record->cause));
        votes += record->flags & CAME_THROUGH_ANY || (cause && cause->flags & HAS_FLOW_CONTROL) ? 1 : -1;
    }
    return votes > 0;
}

static const struct function *main_function_of(const struct run *run, uint32_t thread)
{
    const struct tally *most = run->tallies;
    for (const struct tally *tally = run->tallies; tally < run->tallies + run->tally_count; tally++)
        if (tally->thread == thread && (most->thread != thread || tally->busy > most->busy))
            most = tally;
    return &program.functions[most->function];
}

static char *unbalanced_array(const struct facts *facts)
{
    struct group array = array_around(facts->busiest);
    if (array.count < 2 || facts->busiest_share < 0.6 ||
        main_function_of(facts->run, facts->busiest)->kind != FUNCTION_LEAF)
        return NULL;
    double others = -facts->busiest_share;
    for (uint32_t i = 0; i < array.count; i++)
        others += (double)facts->run->threads[array.first + i].busy / facts->in_calls;
    others /= array.count - 1;
    bool on_demand = is_fed_on_demand(facts->run, facts->busiest);
    if (others > 0.7 * facts->busiest_share || (on_demand && facts->cpu_share > 0.85))
        return NULL;
    return format_text("%s was busy %d%% of the time and the other%s %d%%: %s.", facts->busiest_name,
                       percent(facts->busiest_share), plural(array.count - 1), percent(others),
                       on_demand ? "try smaller parts, and a window with a slot or two for every thread"
                                 : "try flow_control with cap_fcindex0, or [*]");
}

// The share of its CPUs' time that a process spent computing.
static double process_load(const struct facts *facts, int process)
{
    const struct recording *recording = &facts->run->processes[process];
    uint64_t computing = 0;
    for (uint32_t i = 0; i < recording->head.tally_count; i++)
        computing += recording->tallies[i].computing;
    return (double)computing / facts->in_calls / MAX(recording->head.cpu_count, 1);
}

static char *unbalanced_processes(const struct facts *facts)
{
    int count = facts->run->process_count, fullest = 0;
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += process_load(facts, i);
        fullest = process_load(facts, i) > process_load(facts, fullest) ? i : fullest;
    }
    double load = process_load(facts, fullest);
    if (count < 2 || load < 0.8 || facts->cpu_share > 0.8 * load)
        return NULL;
    return format_text("Process %s kept its CPU%s busy %d%% of the time and the other%s %d%%: try flow_control with "
                       "cap_fcindex0, or [*], or move threads out of it.",
                       layout.processes[fullest].name, plural(facts->run->processes[fullest].head.cpu_count),
                       percent(load), plural((uint64_t)count - 1), percent((total - load) / (count - 1)));
}

static char *one_thread_does_all(const struct facts *facts)
{
    const struct function *function = main_function_of(facts->run, facts->busiest);
    if (facts->busiest_share < 0.75 || facts->threads_used < 2)
        return NULL;
    if (function->kind != FUNCTION_LEAF)
        return format_text("%s was busy %d%% of the time, mostly in the %s %s, which runs on that thread alone: move "
                           "work from it into a leaf.",
                           facts->busiest_name, percent(facts->busiest_share), kind_name(function->kind),
                           function->name);
    if (facts->cpu_share > 0.85 || 2 * facts->run->threads[facts->busiest].busy < facts->run->total.busy ||
        array_around(facts->busiest).count > 1)
        return NULL;
    return format_text("%s was busy %d%% of the time, mostly in %s, and the rest waited for it: spread that step over "
                       "more threads.",
                       facts->busiest_name, percent(facts->busiest_share), function->name);
}

static char *cpus_are_full(const struct facts *facts)
{
    const struct analysis *analysis = facts->analysis;
    if (facts->cpu_share < 0.85)
        return NULL;
    const struct prediction *more = analysis->predictions;
    while (more->cpus < 2 * facts->run->cpus && more->cpus < MOST_CPUS_PREDICTED)
        more++;
    return format_text("The %s busy %d%% of the time, so computing is the limit: %d CPUs, with threads to match, "
                       "would be about %.1f times as fast.",
                       facts->run->cpus == 1 ? "one CPU was" : "CPUs were", percent(facts->cpu_share), more->cpus,
                       analysis->replayed / more->more_threads);
}

static char *cpus_are_taken(const struct facts *facts)
{
    const struct tally *total = &facts->run->total;
    double queued = (double)(total->busy - total->computing - total->blocked) / (double)total->busy;
    if (queued < 0.3 || facts->cpu_share > 0.7)
        return NULL;
    return format_text("Functions spent %d%% of their time waiting for a CPU, yet this program got only %d%% of the "
                       "CPUs' time: other programs probably had the rest, so try a quieter machine.",
                       percent(queued), percent(facts->cpu_share));
}

static char *functions_are_short(const struct facts *facts)
{
    double mean = (double)facts->run->total.busy / (double)facts->run->total.runs;
    if (mean > SHORT_FUNCTION)
        return NULL;
    return format_text("A function took only %s on average, so passing tokens cost more than the work: put more work "
                       "in each token.",
                       as_time(mean).text);
}

static char *functions_block(const struct facts *facts)
{
    double blocked = (double)facts->run->total.blocked / (double)facts->run->total.busy;
    if (blocked < 0.5 || facts->busiest_share < 0.6)
        return NULL;
    return format_text("Functions spent %d%% of their time blocked, not computing: more threads, or cap_async_read and "
                       "cap_defer, would overlap the waits.",
                       percent(blocked));
}

static char *long_critical_path(const struct facts *facts)
{
    const struct analysis *analysis = facts->analysis;
    double share = analysis->path_length / (double)facts->run->recorded;
    uint32_t longest = 0;
    for (uint32_t i = 0; i < program.function_count; i++)
        if (analysis->path_functions[i].busy > analysis->path_functions[longest].busy)
            longest = i;
    if (share < 0.75 || analysis->path_length < 2 * analysis->path_outside_calls)
        return NULL;
    return format_text("Steps that must follow one another took %d%% of the time, most of it in %s: split that work "
                       "into more parts.",
                       percent(share), program.functions[longest].name);
}

static char *too_few_threads(const struct facts *facts)
{
    if (facts->busiest_share < 0.85)
        return NULL;
    return format_text("%s was busy %d%% of the time, but the CPUs only %d%%: try more threads.", facts->busiest_name,
                       percent(facts->busiest_share), percent(facts->cpu_share));
}

static char *threads_wait(const struct facts *facts)
{
    return format_text("No thread was busy more than %d%% of the time; they waited for tokens%s: keep more parts under "
                       "way, or make each one larger.",
                       percent(facts->busiest_share),
                       facts->run->process_count > 1 ? ", some from other processes" : "");
}

char *find_bottleneck(const struct run *run, const struct analysis *analysis)
{
    static char *(*const rules[])(const struct facts *) = {
        nothing_ran,         mostly_outside_calls, seeded,          unbalanced_array,
        one_thread_does_all, unbalanced_processes, cpus_are_full,   functions_are_short,
        cpus_are_taken,      long_critical_path,   functions_block, too_few_threads,
        threads_wait,
    };
    struct facts facts = {.run = run, .analysis = analysis, .in_calls = (double)MAX(run->callers.in_calls, 1)};
    facts.cpu_share = (double)run->total.computing / facts.in_calls / run->cpus;
    for (uint32_t i = 0; i < layout.node_count; i++) {
        facts.threads_used += run->threads[i].runs > 0;
        if (run->threads[i].busy > run->threads[facts.busiest].busy)
            facts.busiest = i;
    }
    if (layout.node_count) {
        facts.busiest_name = layout_full_name(&layout.nodes[facts.busiest]);
        facts.busiest_share = (double)run->threads[facts.busiest].busy / facts.in_calls;
    }
    char *sentence = NULL;
    for (size_t i = 0; !sentence; i++)
        sentence = rules[i](&facts);
    free(facts.busiest_name);
    return sentence;
}
