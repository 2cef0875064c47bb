// Names a run's bottleneck. Each rule gives a sentence or NULL, and the first sentence wins. A thread counts as busy
// only while it computes or is blocked, and where it can, a rule first has a replay show that its advice would help.
#include "verdict.h"

#include "arrays.h"
#include "base/support.h"
#include "map/options.h"
#include "mishaps.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_FUNCTION = 1000 };
static const double worthwhile = 1.15; // the least speed-up that advice should bring

// Shares are of the time spent in calls.
struct facts {
    const struct run *run;
    const struct analysis *analysis;
    double in_calls, cpu_share;
    uint32_t busiest, threads_used;
    char *busiest_name;
    double busiest_share;
};

static double share_of(const struct facts *facts, uint32_t thread)
{
    return (double)work_of(&facts->run->threads[thread]) / facts->in_calls;
}

// How much faster than the run's own replay the calls are in another.
static double gain_of(const struct facts *facts, double time)
{
    double outside = facts->analysis->path_outside_calls;
    return (facts->analysis->replayed - outside) / MAX(time - outside, 1e-9);
}

static char *mishaps(const struct facts *facts)
{
    return run_is_partial(facts->run) ? describe_mishaps(facts->run) : NULL;
}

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
    double launching = (double)facts->run->callers.launching / (double)facts->run->duration;
    if (outside < 0.5)
        return NULL;
    if (launching > outside / 2)
        return format_text(
            "Starting and ending the processes took %d%% of the time: give it a larger problem, or fewer "
            "processes.",
            percent(launching));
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

static const struct function *main_function_of(const struct run *run, uint32_t thread)
{
    const struct tally *most = run->tallies;
    for (const struct tally *tally = run->tallies; tally < run->tallies + run->tally_count; tally++)
        if (tally->thread == thread && (most->thread != thread || work_of(tally) > work_of(most)))
            most = tally;
    return &program.functions[most->function];
}

static char *leaves_finish_later(const struct facts *facts)
{
    const struct run *run = facts->run;
    double gain = gain_of(facts, facts->analysis->unhindered);
    if (!run->waits || gain < 2 || facts->cpu_share > 0.5)
        return NULL;
    uint32_t most = 0;
    for (uint32_t i = 0; i < program.function_count; i++)
        most = run->usages[i].waiting > run->usages[most].waiting ? i : most;
    return format_text("The calls spent %d%% of their time waiting for leaves that finish later (cap_defer, "
                       "cap_async_read or cap_async_write), mostly %s: keep more of those under way at once.",
                       percent(1 - 1 / gain), program.functions[most].name);
}

// How a thread got its work.
struct feeding {
    bool is_member; // of a team
    double longest; // of its leaves
};

static struct feeding feeding_of(const struct run *run, uint32_t thread)
{
    struct feeding feeding = {0};
    for (uint32_t i = 0; i < run->record_count; i++) {
        const struct record *record = run_record(run, i);
        if (!record || record->kind != RECORD_FUNCTION || record->thread != thread)
            continue;
        feeding.is_member |= is_collective(record);
        if (program.functions[record->function].kind != FUNCTION_LEAF)
            continue;
        feeding.longest = MAX(feeding.longest, record->computing + record->blocked);
    }
    return feeding;
}

// Threads that are idle only because there is no work for them are spare, and no fault.
static const char *advice_on_balance(const struct facts *facts, uint32_t thread)
{
    struct feeding feeding = feeding_of(facts->run, thread);
    bool cpus_are_spare = facts->cpu_share < 0.85;
    if (feeding.is_member)
        return cpus_are_spare && share_of(facts, thread) > 0.6
                   ? "the team waited for it, so give the members equal shares"
                   : NULL;
    if (thread == facts->analysis->crowded && gain_of(facts, facts->analysis->balanced) >= worthwhile)
        return "try [*], or flow_control with cap_fcindex0 and a slot or two for every thread";
    return cpus_are_spare && feeding.longest > 0.5 * facts->in_calls
               ? "one part took most of the run, so try smaller parts"
               : NULL;
}

static char *overloaded(const struct facts *facts, uint32_t thread)
{
    struct group array = array_around(thread);
    double own = share_of(facts, thread), others = -own;
    if (array.count < 2 || main_function_of(facts->run, thread)->kind != FUNCTION_LEAF)
        return NULL;
    for (uint32_t i = 0; i < array.count; i++)
        others += share_of(facts, array.first + i);
    others = MAX(others, 0) / (array.count - 1);
    const char *advice = others > 0.7 * own ? NULL : advice_on_balance(facts, thread);
    char *name = layout_full_name(&layout.nodes[thread]);
    char *sentence = advice ? format_text("%s was busy %d%% of the time and the other%s %d%%: %s.", name, percent(own),
                                          plural(array.count - 1), percent(others), advice)
                            : NULL;
    free(name);
    return sentence;
}

static char *unbalanced_array(const struct facts *facts)
{
    char *sentence = overloaded(facts, facts->analysis->crowded);
    return sentence ? sentence : overloaded(facts, facts->busiest);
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

static char *slow_split_or_merge(const struct facts *facts)
{
    const struct function *function = main_function_of(facts->run, facts->busiest);
    // It holds up the others while it waits for a CPU, too.
    double share = (double)facts->run->threads[facts->busiest].busy / facts->in_calls;
    if (share < 0.75 || facts->threads_used < 2 || function->kind == FUNCTION_LEAF ||
        facts->run->usages[function->number].role == ROLE_EXCHANGE ||
        facts->run->usages[function->number].role == ROLE_ALLREDUCE)
        return NULL;
    return format_text("%s was busy %d%% of the time, mostly in the %s %s, which runs on that thread alone: move work "
                       "from it into a leaf.",
                       facts->busiest_name, percent(share), kind_name(function->kind), function->name);
}

// A stage is a thread or an array that runs leaves, named by its first element. Returns its threads' mean share.
static double stage_share(const struct facts *facts, uint32_t first)
{
    struct group array = array_around(first);
    double sum = 0;
    for (uint32_t i = 0; array.first == first && i < array.count; i++)
        sum += share_of(facts, first + i);
    return sum / array.count;
}

static char *describe_stage(const struct facts *facts, uint32_t first, const struct function *function)
{
    char *name = layout_full_name(&layout.nodes[first]);
    bool is_array = name[strlen(name) - 1] == ']';
    char *text = format_text("%s on %.*s%s (busy %d%% of the time)", function->name,
                             (int)(is_array ? (size_t)(strrchr(name, '[') - name) : strlen(name)), name,
                             is_array ? "[]" : "", percent(stage_share(facts, first)));
    free(name);
    return text;
}

// Stages that are nearly as slow are named too, since more threads for one of them alone would gain nothing.
static char *slowest_stage(const struct facts *facts)
{
    enum { MOST_NAMED = 3 };
    double most = 0;
    for (uint32_t i = 0; i < layout.node_count; i++)
        most = MAX(most, stage_share(facts, i));
    if (most < 0.7 || facts->cpu_share > 0.85)
        return NULL;
    const struct function *named[MOST_NAMED];
    char *list = NULL;
    int count = 0;
    bool has_others = false;
    for (uint32_t i = 0; i < layout.node_count; i++) {
        double share = stage_share(facts, i);
        const struct function *function = share > 0.02 * most ? main_function_of(facts->run, i) : NULL;
        bool is_new = function && function->kind == FUNCTION_LEAF;
        for (int k = 0; k < count; k++)
            is_new &= named[k] != function;
        has_others |= is_new && (share * worthwhile < most || count > 0);
        if (is_new && share * worthwhile >= most && count < MOST_NAMED) {
            char *stage = describe_stage(facts, i, named[count++] = function);
            char *longer = format_text("%s%s%s", list ? list : "", list ? " and " : "", stage);
            free(stage);
            free(list);
            list = longer;
        }
    }
    char *sentence = list && has_others ? format_text("The slowest stage%s %s: give %s more threads.",
                                                      count > 1 ? "s were" : " was", list, count > 1 ? "each" : "it")
                                        : NULL;
    free(list);
    return sentence;
}

static char *cpus_are_full(const struct facts *facts)
{
    const struct analysis *analysis = facts->analysis;
    if (facts->cpu_share < 0.85)
        return NULL;
    const struct prediction *more = analysis->predictions;
    while (more->cpus < 2 * facts->run->cpus && more->cpus < MOST_CPUS_PREDICTED)
        more++;
    uint32_t cap = threads_that_cap_the_run(facts->run, analysis);
    char *outlook =
        cap && cap < (uint32_t)more->cpus
            ? format_text("to see what %d CPUs would give, record it with --cap-threads %d, as the work may "
                          "be cut by the number of threads",
                          more->cpus, more->cpus)
            : format_text("%d CPUs, with threads to match, would be about %.1f times as fast", more->cpus,
                          analysis->replayed / more->more_threads);
    char *sentence =
        format_text("The %s busy %d%% of the time, so computing is the limit: %s.",
                    facts->run->cpus == 1 ? "one CPU was" : "CPUs were", percent(facts->cpu_share), outlook);
    free(outlook);
    return sentence;
}

static char *cpus_are_taken(const struct facts *facts)
{
    const struct tally *total = &facts->run->total;
    double queued = (double)(total->busy - total->computing - total->blocked) / (double)total->busy;
    if (queued < 0.3 || facts->cpu_share > 0.7)
        return NULL;
    return format_text(
        "Functions spent %d%% of their time waiting for a CPU, yet this program got only %d%% of the CPUs' "
        "time: other programs had the rest, or the system kept its threads together. Measure again, on a quiet machine "
        "or for longer.",
        percent(queued), percent(facts->cpu_share));
}

static char *functions_are_short(const struct facts *facts)
{
    double mean = (double)work_of(&facts->run->total) / (double)facts->run->total.runs;
    if (mean > SHORT_FUNCTION || (double)facts->run->total.runs * SHORT_FUNCTION < 0.5 * facts->in_calls)
        return NULL;
    return format_text("A function took only %s on average, so passing tokens cost more than the work: put more work "
                       "in each token.",
                       as_time(mean).text);
}

static char *functions_block(const struct facts *facts)
{
    double blocked = (double)facts->run->total.blocked / (double)MAX(work_of(&facts->run->total), 1);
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
    if (facts->busiest_share < 0.85 || facts->cpu_share > 0.7)
        return NULL;
    return format_text("%s was busy %d%% of the time, but the CPUs only %d%%: try more threads.", facts->busiest_name,
                       percent(facts->busiest_share), percent(facts->cpu_share));
}

static char *threads_wait(const struct facts *facts)
{
    if (facts->busiest_share > 0.6 || facts->cpu_share > 0.6)
        return NULL;
    return format_text("No thread was busy more than %d%% of the time; they waited for tokens%s: keep more parts under "
                       "way, or make each one larger.",
                       percent(facts->busiest_share),
                       facts->run->process_count > 1 ? ", some from other processes" : "");
}

static char *no_single_cause(const struct facts *facts)
{
    return format_text("No single cause stands out: the CPUs were busy %d%% of the time, and the busiest thread, %s, "
                       "%d%%.",
                       percent(facts->cpu_share), facts->busiest_name, percent(facts->busiest_share));
}

char *find_bottleneck(const struct run *run, const struct analysis *analysis)
{
    static char *(*const rules[])(const struct facts *) = {
        mishaps,
        nothing_ran,
        mostly_outside_calls,
        seeded,
        leaves_finish_later,
        unbalanced_array,
        slow_split_or_merge,
        slowest_stage,
        unbalanced_processes,
        cpus_are_full,
        cpus_are_taken,
        functions_are_short,
        long_critical_path,
        functions_block,
        too_few_threads,
        threads_wait,
        no_single_cause,
    };
    struct facts facts = {
        .run = run, .analysis = analysis, .in_calls = (double)MAX(run->callers.in_calls, 1), .busiest = run->busiest};
    facts.cpu_share = (double)run->total.computing / facts.in_calls / run->cpus;
    for (uint32_t i = 0; i < layout.node_count; i++)
        facts.threads_used += run->threads[i].runs > 0;
    if (layout.node_count) {
        facts.busiest_name = layout_full_name(&layout.nodes[facts.busiest]);
        facts.busiest_share = share_of(&facts, facts.busiest);
    }
    char *sentence = NULL;
    for (size_t i = 0; !sentence; i++)
        sentence = rules[i](&facts);
    free(facts.busiest_name);
    return sentence;
}
