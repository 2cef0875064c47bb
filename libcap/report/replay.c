// A discrete-event simulation. Each record is a task that waits for its causes, then for its thread, then for a CPU.
// It computes, gives up the CPU, stays blocked for as long as it did, and gives up the thread.
//
// A construct's merges ran in one order, but another would have done. So a merge waits only for its part, and a task
// of no length, "this merge and all before it", stands for it wherever the result is needed.
#include "replay.h"

#include "support.h"

#include <limits.h>
#include <stdlib.h>

#define NONE NO_RECORD

struct task {
    uint32_t needs[2];
    uint32_t first_edge, next_edge[2]; // lists of those that need it; edge 2t + k is needs[k] of task t
    uint32_t station;                  // the node whose threads run it, or NONE
    float computing, blocked;
    bool exists, is_leaf;
    bool is_movable;     // a larger array would have another thread for it
    bool waits_for_slot; // by needs[1]

    // In one replay
    uint8_t missing;
    bool holds_cpu;
    uint32_t next_in_line, released_by;
};

struct line {
    uint32_t first, last;
};

// A thread; or, at node_count + its first element, an array that [*] picks from.
struct station {
    uint32_t free;
    struct line waiting;
};

struct timer {
    double time;
    uint32_t task;
};

struct replay {
    struct task *tasks; // one for each record, then the added ones
    uint32_t task_count;
    struct station *stations;
    struct timer *timers; // a binary heap
    uint32_t timer_count;
    double tail; // what the program did after its last call

    // In one replay
    bool more_threads, ran_out_of_cpus;
    int free_cpus;
    struct line runnable;
    double now;
    uint32_t last_done;
};

// The graph

static const cap_rt_member *member_of(uint32_t thread, struct group *group)
{
    *group = (struct group){thread, 1};
    if (layout.nodes[thread].parent == NO_NODE)
        return NULL;
    const struct node *parent = &layout.nodes[layout.nodes[thread].parent];
    int m = 0;
    while (thread - parent->groups[m].first >= parent->groups[m].count)
        m++;
    *group = parent->groups[m];
    return &parent->type->members[m];
}

struct group array_around(uint32_t thread)
{
    struct group group;
    member_of(thread, &group);
    return group;
}

static bool is_within_array(uint32_t thread)
{
    struct group group;
    const cap_rt_member *member = member_of(thread, &group);
    return member && (member->shape != cap_rt_single || is_within_array(layout.nodes[thread].parent));
}

static struct task make_task(const struct run *run, const struct record *record)
{
    struct task task = {
        .needs = {run_find(run, record->cause), run_find(run, record->second_cause)}, .station = NONE, .exists = true};
    if (record->kind == RECORD_OUTSIDE)
        task.blocked = (float)(record->end - record->start);
    if (record->kind != RECORD_FUNCTION)
        return task;
    task.computing = record->computing;
    task.blocked = record->blocked;
    task.is_leaf = program.functions[record->function].kind == FUNCTION_LEAF;
    task.is_movable = task.is_leaf && is_within_array(record->thread);
    task.waits_for_slot = program.functions[record->function].kind == FUNCTION_SPLIT;
    task.station =
        record->flags & CAME_THROUGH_ANY ? layout.node_count + array_around(record->thread).first : record->thread;
    return task;
}

// Returns, for each record, the task that stands for its result.
static uint32_t *add_tasks(struct replay *replay, const struct run *run)
{
    uint32_t *results = allocate_zeroed(run->record_count, sizeof *results);
    uint64_t last_end = 0;
    for (uint32_t i = 0; i < run->record_count; i++) {
        const struct record *record = run_record(run, i);
        results[i] = i;
        if (!record || since_start(record->end) > run->recorded)
            continue;
        last_end = MAX(last_end, since_start(record->end));
        struct task *task = &replay->tasks[i];
        *task = make_task(run, record);
        bool is_merge = record->kind == RECORD_FUNCTION && program.functions[record->function].kind == FUNCTION_MERGE;
        if (is_merge && task->needs[1] != NONE) {
            results[i] = replay->task_count++;
            replay->tasks[results[i]] = (struct task){.needs = {i, task->needs[1]}, .station = NONE, .exists = true};
            task->needs[1] = NONE;
        }
    }
    replay->tail = (double)(run->recorded - last_end);
    return results;
}

static void build_graph(struct replay *replay, const struct run *run)
{
    replay->tasks = allocate_zeroed(2 * (size_t)run->record_count, sizeof *replay->tasks);
    replay->task_count = run->record_count;
    uint32_t *results = add_tasks(replay, run);
    for (uint32_t t = 0; t < replay->task_count; t++)
        replay->tasks[t].first_edge = NONE;
    for (uint32_t t = replay->task_count; t-- > 0;) {
        struct task *task = &replay->tasks[t];
        for (uint32_t k = 0; task->exists && k < 2; k++) {
            uint32_t needed = task->needs[k];
            if (needed == NONE || !replay->tasks[needed].exists) {
                task->needs[k] = NONE;
                continue;
            }
            bool needs_merge_alone = k == 0 ? t >= run->record_count : task->waits_for_slot;
            struct task *earlier = &replay->tasks[needs_merge_alone ? needed : results[needed]];
            task->next_edge[k] = earlier->first_edge;
            earlier->first_edge = 2 * t + k;
        }
    }
    free(results);
}

// Lines and timers

static void join_line(struct replay *replay, struct line *line, uint32_t task, bool at_front)
{
    replay->tasks[task].next_in_line = at_front ? line->first : NONE;
    if (line->first == NONE)
        *line = (struct line){task, task};
    else if (at_front)
        line->first = task;
    else
        line->last = replay->tasks[line->last].next_in_line = task;
}

static uint32_t leave_line(const struct replay *replay, struct line *line)
{
    uint32_t task = line->first;
    line->first = replay->tasks[task].next_in_line;
    return task;
}

static void set_timer(struct replay *replay, uint32_t task, float delay)
{
    struct timer timer = {replay->now + delay, task};
    uint32_t i = replay->timer_count++;
    for (; i > 0 && replay->timers[(i - 1) / 2].time > timer.time; i = (i - 1) / 2)
        replay->timers[i] = replay->timers[(i - 1) / 2];
    replay->timers[i] = timer;
}

static struct timer take_timer(struct replay *replay)
{
    struct timer *heap = replay->timers, first = heap[0], moved = heap[--replay->timer_count];
    uint32_t i = 0;
    for (uint32_t child; (child = 2 * i + 1) < replay->timer_count; i = child) {
        child += child + 1 < replay->timer_count && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= moved.time)
            break;
        heap[i] = heap[child];
    }
    heap[i] = moved;
    return first;
}

// One replay

static struct station *station_of(const struct replay *replay, const struct task *task)
{
    return task->station == NONE || (replay->more_threads && task->is_movable) ? NULL
                                                                               : &replay->stations[task->station];
}

static bool is_heeded(const struct replay *replay, const struct task *task, uint32_t k)
{
    return task->needs[k] != NONE && !(k == 1 && task->waits_for_slot && replay->more_threads);
}

// Splits and merges go first, as they feed the others.
static void ask_for_cpu(struct replay *replay, uint32_t t, uint32_t released_by)
{
    struct task *task = &replay->tasks[t];
    task->released_by = released_by;
    if (task->station == NONE)
        set_timer(replay, t, task->blocked);
    else
        join_line(replay, &replay->runnable, t, !task->is_leaf);
}

static void ask_for_thread(struct replay *replay, uint32_t t, uint32_t released_by)
{
    struct station *station = station_of(replay, &replay->tasks[t]);
    if (station && station->free == 0) {
        join_line(replay, &station->waiting, t, false);
        return;
    }
    if (station)
        station->free--;
    ask_for_cpu(replay, t, released_by);
}

static void complete(struct replay *replay, uint32_t t)
{
    replay->last_done = t;
    struct station *station = station_of(replay, &replay->tasks[t]);
    if (station && station->waiting.first != NONE)
        ask_for_cpu(replay, leave_line(replay, &station->waiting), t);
    else if (station)
        station->free++;
    for (uint32_t edge = replay->tasks[t].first_edge; edge != NONE;) {
        struct task *later = &replay->tasks[edge / 2];
        if (is_heeded(replay, later, edge % 2) && --later->missing == 0)
            ask_for_thread(replay, edge / 2, t);
        edge = later->next_edge[edge % 2];
    }
}

static void hand_out_cpus(struct replay *replay)
{
    for (; replay->free_cpus > 0 && replay->runnable.first != NONE; replay->free_cpus--) {
        uint32_t t = leave_line(replay, &replay->runnable);
        replay->tasks[t].holds_cpu = true;
        set_timer(replay, t, replay->tasks[t].computing);
    }
    replay->ran_out_of_cpus |= replay->runnable.first != NONE;
}

static void reset(struct replay *replay, int cpus, bool more_threads)
{
    replay->more_threads = more_threads;
    replay->ran_out_of_cpus = false;
    replay->free_cpus = cpus;
    replay->runnable.first = replay->last_done = NONE;
    replay->now = 0;
    for (uint32_t i = 0; i < layout.node_count; i++) {
        replay->stations[i] = (struct station){1, {NONE, NONE}};
        replay->stations[layout.node_count + i] = (struct station){array_around(i).count, {NONE, NONE}};
    }
    for (uint32_t t = 0; t < replay->task_count; t++) {
        struct task *task = &replay->tasks[t];
        task->missing = is_heeded(replay, task, 0) + is_heeded(replay, task, 1);
        if (task->exists && task->missing == 0)
            ask_for_thread(replay, t, NONE);
    }
}

static double simulate(struct replay *replay, int cpus, bool more_threads)
{
    reset(replay, cpus, more_threads);
    for (hand_out_cpus(replay); replay->timer_count > 0; hand_out_cpus(replay)) {
        struct timer timer = take_timer(replay);
        struct task *task = &replay->tasks[timer.task];
        replay->now = timer.time;
        replay->free_cpus += task->holds_cpu;
        if (task->holds_cpu && task->blocked > 0)
            set_timer(replay, timer.task, task->blocked);
        else
            complete(replay, timer.task);
        task->holds_cpu = false;
    }
    return MAX(replay->now + replay->tail, 1);
}

// The analysis

static void choose_cpu_counts(struct analysis *analysis, int own)
{
    for (int cpus = 1; cpus <= MOST_CPUS_PREDICTED; cpus *= 2) {
        if (own > cpus / 2 && own < cpus)
            analysis->predictions[analysis->prediction_count++].cpus = own;
        analysis->predictions[analysis->prediction_count++].cpus = cpus;
    }
}

// Once no task has had to wait for a CPU, more of them change nothing.
static void predict(struct analysis *analysis, struct replay *replay, bool more_threads)
{
    double time = 0;
    for (int i = 0; i < analysis->prediction_count; i++) {
        struct prediction *prediction = &analysis->predictions[i];
        if (i == 0 || replay->ran_out_of_cpus)
            time = simulate(replay, prediction->cpus, more_threads);
        *(more_threads ? &prediction->more_threads : &prediction->same_threads) = time;
    }
}

static void trace_critical_path(struct analysis *analysis, struct replay *replay, const struct run *run)
{
    analysis->path_length = simulate(replay, INT_MAX, true);
    analysis->path_outside_calls = replay->tail;
    analysis->path_functions = allocate_zeroed(program.function_count, sizeof *analysis->path_functions);
    analysis->on_path = allocate_zeroed(run->record_count, sizeof *analysis->on_path);
    for (uint32_t t = replay->last_done; t != NONE; t = replay->tasks[t].released_by) {
        const struct record *record = run_record(run, t);
        const struct task *task = &replay->tasks[t];
        if (record && record->kind == RECORD_OUTSIDE)
            analysis->path_outside_calls += task->blocked;
        else if (record && record->kind == RECORD_FUNCTION)
            tally_add(&analysis->path_functions[record->function],
                      &(struct tally){.runs = 1, .busy = (uint64_t)(task->computing + task->blocked)});
        else
            continue;
        analysis->on_path[t] = true;
    }
}

struct analysis analyse(const struct run *run)
{
    struct replay replay = {0};
    build_graph(&replay, run);
    replay.stations = allocate_zeroed(2 * (size_t)layout.node_count, sizeof *replay.stations);
    replay.timers = allocate_zeroed(replay.task_count, sizeof *replay.timers);

    struct analysis analysis = {.replayed = simulate(&replay, run->cpus, false)};
    choose_cpu_counts(&analysis, run->cpus);
    predict(&analysis, &replay, false);
    predict(&analysis, &replay, true);
    trace_critical_path(&analysis, &replay, run);
    free(replay.tasks);
    free(replay.stations);
    free(replay.timers);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    free(analysis->path_functions);
    free(analysis->on_path);
}
