#include "analysis.h"

#include "arrays.h"
#include "base/support.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Typical figures for one way, from program to program.
const struct network networks[NETWORKS] = {
    {"this host", 1500, 10, 300},
    {"InfiniBand", 3000, 12, 600},
    {"10 Gbit Ethernet", 50000, 1.18, 2000},
    {"1 Gbit Ethernet", 200000, 0.118, 2000},
};

static void choose_cpu_counts(struct analysis *analysis, int own)
{
    for (int cpus = 1; cpus <= MOST_CPUS_PREDICTED; cpus *= 2) {
        if (own > cpus / 2 && own < cpus)
            analysis->predictions[analysis->prediction_count++].cpus = own;
        analysis->predictions[analysis->prediction_count++].cpus = cpus;
    }
}

// Once no task has had to wait for a CPU, more of them change nothing.
static void predict_cpus(struct analysis *analysis, struct replay *replay, bool more_threads)
{
    double time = 0;
    for (int i = 0; i < analysis->prediction_count; i++) {
        struct prediction *prediction = &analysis->predictions[i];
        if (i == 0 || replay_lacked_cpus(replay))
            time = replay_on(replay, (struct machine){.cpus = prediction->cpus, .more_threads = more_threads});
        *(more_threads ? &prediction->more_threads : &prediction->same_threads) = time;
    }
}

// From the slowest. Once one is as good as the fastest, so are those between.
static void try_networks(struct replay *replay, struct machine machine, double times[NETWORKS])
{
    machine.network = networks;
    times[0] = replay_on(replay, machine);
    for (int n = NETWORKS - 1; n > 0; n--) {
        machine.network = &networks[n];
        bool is_settled = machine.placement->hosts == 1 || (n + 1 < NETWORKS && times[n + 1] < 1.01 * times[0]);
        times[n] = is_settled ? times[0] : replay_on(replay, machine);
    }
}

static void predict_hosts(struct analysis *analysis, struct replay *replay, const struct graph *graph)
{
    _Static_assert(1 << (HOST_COUNTS - 1) == MOST_HOSTS, "the counts double");
    struct workload *workload = workload_of(graph);
    for (int i = 0; i < HOST_COUNTS; i++) {
        struct proposal *proposal = &analysis->proposals[i];
        struct placement placement = placement_for(workload, proposal->hosts = 1 << i, analysis->host_cpus);
        proposal->map = placement_text(&placement);
        if (i > 0 && strcmp(proposal->map, proposal[-1].map) == 0)
            memcpy(proposal->times, proposal[-1].times, sizeof proposal->times);
        else
            try_networks(replay, (struct machine){.cpus = analysis->host_cpus, .placement = &placement},
                         proposal->times);
        placement_free(&placement);
    }
    workload_free(workload);
}

static void trace_critical_path(struct analysis *analysis, struct replay *replay, const struct graph *graph,
                                const struct run *run)
{
    analysis->path_length = replay_on(replay, (struct machine){.cpus = INT_MAX, .more_threads = true});
    analysis->path_outside_calls = graph->tail;
    analysis->path_functions = allocate_zeroed(program.function_count, sizeof *analysis->path_functions);
    analysis->on_path = allocate_zeroed(run->record_count, sizeof *analysis->on_path);
    for (uint32_t t = NO_TASK; (t = replay_task_before(replay, t)) != NO_TASK;) {
        const struct task *task = &graph->tasks[t];
        const struct record *record = run_record(run, task->record);
        if (record && record->kind == RECORD_OUTSIDE)
            analysis->path_outside_calls += task->blocked;
        else if (record && (task->runs || task->is_wait))
            tally_add(&analysis->path_functions[run->listed_as[record->function]],
                      &(struct tally){.runs = task->runs, .busy = (uint64_t)(task->computing + task->blocked)});
        else
            continue;
        analysis->on_path[task->record] = true;
    }
}

static uint32_t most_crowded(const struct graph *graph, uint32_t otherwise)
{
    double *work = allocate_zeroed(layout.node_count, sizeof *work), most = 0;
    uint32_t crowded = otherwise;
    for (const struct task *task = graph->tasks; task < graph->tasks + graph->count; task++) {
        if (task->is_leaf && !task->any_thread && (work[task->thread] += task->computing + task->blocked) > most &&
            array_around(task->thread).count > 1)
            most = work[crowded = task->thread];
    }
    free(work);
    return crowded;
}

struct analysis analyse(const struct run *run)
{
    struct graph graph = graph_of(run);
    struct replay *replay = replay_create(&graph);
    struct analysis analysis = {.host_cpus = MAX((int)run->processes[USER_PROCESS].head.cpu_count, 1)};
    analysis.replayed = analysis.balanced = analysis.unhindered =
        replay_on(replay, (struct machine){.cpus = run->cpus});
    analysis.crowded = most_crowded(&graph, run->busiest);
    if (run->total.runs && array_around(analysis.crowded).count > 1)
        analysis.balanced =
            replay_on(replay, (struct machine){.cpus = run->cpus, .balanced = array_around(analysis.crowded)});
    if (run->waits)
        analysis.unhindered = replay_on(replay, (struct machine){.cpus = run->cpus, .without_waits = true});
    choose_cpu_counts(&analysis, run->cpus);
    predict_cpus(&analysis, replay, false);
    predict_cpus(&analysis, replay, true);
    predict_hosts(&analysis, replay, &graph);
    trace_critical_path(&analysis, replay, &graph, run);
    replay_free(replay);
    free(graph.tasks);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    for (int i = 0; i < HOST_COUNTS; i++)
        free(analysis->proposals[i].map);
    free(analysis->path_functions);
    free(analysis->on_path);
}

// The signs: the array's work is most of the critical path, and has hardly more parallelism than it has threads.
uint32_t threads_that_cap_the_run(const struct run *run, const struct analysis *analysis)
{
    uint32_t element = run->total.runs ? outermost_element(run->busiest) : NO_NODE;
    if (element == NO_NODE || !array_can_grow(element))
        return 0;
    double work = (double)work_of(&run->total) * (double)run->recorded / (double)run->duration;
    double path = analysis->path_length - analysis->path_outside_calls, own = 0;
    for (const struct tally *tally = run->tallies; tally < run->tallies + run->tally_count; tally++)
        own += tally->thread == run->busiest ? (double)analysis->path_functions[tally->function].busy : 0;
    uint32_t threads = array_around(element).count;
    return own > 0.5 * path && work < 1.5 * threads * path ? threads : 0;
}
