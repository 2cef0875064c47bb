// Some recorded orders were accidents, and the graph leaves them open.
//
// A construct's merges ran in one order, but another would have done. So a merge waits only for its part, and a task
// of no length, "this merge and all before it", stands for it wherever the result is needed. The ranges of a loop are
// treated alike, and are cut into pieces too, as the runtime would cut them for more threads.
#include "graph.h"

#include "arrays.h"
#include "base/support.h"

#include <stdlib.h>

// A shorter piece would not be worth handing over. The number bounds the time that replays take.
enum { SHORTEST_PIECE = 5000, MOST_PIECES = 50000 };

struct builder {
    const struct run *run;
    struct graph graph;
    uint32_t *results; // for each record, the task that stands for its result
    struct share {
        uint32_t origin; // of a range: what handed it out
        float indices;   // of an origin: all that it handed out,
        float bytes;     // and the result that came back for them
    } * shares;
    double grain;
};

static uint32_t add_task(struct graph *graph, struct task task)
{
    if (graph->count == graph->room)
        graph->tasks = reallocate(graph->tasks, graph->room += graph->room / 2 + 1, sizeof task);
    graph->tasks[graph->count] = task;
    return graph->count++;
}

static struct task make_join(uint32_t thread, uint32_t first, uint32_t second)
{
    return (struct task){.needs = {first, second}, .record = NO_RECORD, .thread = thread, .exists = true};
}

static bool is_range(const struct record *record)
{
    return record && record->kind == RECORD_FUNCTION && record->role == ROLE_RANGE;
}

static bool is_a(const struct record *record, enum function_kind kind)
{
    return record->kind == RECORD_FUNCTION && program.functions[record->function].kind == kind;
}

static struct task make_task(const struct run *run, uint32_t number, const struct record *record)
{
    struct task task =
        make_join(is_callers(record) ? NO_NODE : record->thread, run_cause(run, record, 0), run_cause(run, record, 1));
    task.record = number;
    task.is_wait = record->kind == RECORD_WAIT;
    if (record->kind == RECORD_OUTSIDE || task.is_wait)
        task.blocked = (float)(record->end - record->start);
    if (record->kind != RECORD_FUNCTION)
        return task;
    task.runs = true;
    task.computing = record->computing;
    task.blocked = record->blocked;
    task.is_leaf = is_a(record, FUNCTION_LEAF);
    task.bytes = is_a(record, FUNCTION_SPLIT) ? 0 : (float)record->bytes;
    task.any_thread = record->flags & CAME_THROUGH_ANY;
    task.is_movable = (task.is_leaf || is_collective(record) || program.functions[record->function].has_no_thread) &&
                      outermost_element(record->thread) != NO_NODE;
    task.waits_for_slot = is_a(record, FUNCTION_SPLIT) && !is_collective(record);
    task.flow_control = record->flags & HAS_FLOW_CONTROL;
    return task;
}

static void free_merge(struct builder *builder, uint32_t merge)
{
    struct task *task = &builder->graph.tasks[merge];
    struct task all_so_far = make_join(task->thread, merge, task->needs[1]);
    task->needs[1] = NO_TASK;
    builder->results[merge] = add_task(&builder->graph, all_so_far);
}

// A thread's ranges follow each other, in the order of their records.
static void find_origins(struct builder *builder)
{
    const struct run *run = builder->run;
    struct share *shares = builder->shares;
    double work = 0;
    for (uint32_t i = 0; i < run->record_count; i++) {
        const struct task *task = &builder->graph.tasks[i];
        const struct record *record = task->exists ? run_record(run, i) : NULL;
        shares[i].origin = NO_RECORD;
        if (!is_range(record) || task->needs[0] == NO_TASK)
            continue;
        const struct record *cause = run_record(run, task->needs[0]);
        bool follows = task->needs[0] < i && is_range(cause) && cause->thread == record->thread;
        if ((shares[i].origin = follows ? shares[task->needs[0]].origin : task->needs[0]) != NO_RECORD)
            shares[shares[i].origin].indices += (float)record->indices;
        work += task->computing + task->blocked;
    }
    builder->grain = MAX(work / MOST_PIECES, SHORTEST_PIECE);
    for (uint32_t i = 0; i < run->record_count; i++) {
        struct task *task = &builder->graph.tasks[i];
        if (task->runs && task->needs[0] != NO_TASK && shares[task->needs[0]].origin != NO_RECORD &&
            run_record(run, i)->role == ROLE_COMBINE) {
            shares[shares[task->needs[0]].origin].bytes = task->bytes;
            task->bytes = 0;
        }
    }
}

static void cut_range(struct builder *builder, uint32_t range)
{
    struct graph *graph = &builder->graph;
    uint32_t origin = builder->shares[range].origin, indices = MAX(run_record(builder->run, range)->indices, 1);
    struct task piece = graph->tasks[range];
    uint32_t count = (uint32_t)MAX(MIN((piece.computing + piece.blocked) / builder->grain, indices), 1);
    uint32_t so_far = piece.needs[0] == origin ? NO_TASK : piece.needs[0];
    float share = (float)indices / (float)count / MAX(builder->shares[origin].indices, 1);
    piece.needs[0] = origin;
    piece.computing /= (float)count;
    piece.blocked /= (float)count;
    piece.bytes = run_record(builder->run, origin)->kind == RECORD_FUNCTION
                      ? share * (float)run_record(builder->run, origin)->bytes
                      : 0;
    piece.is_piece = true;
    graph->tasks[range] = piece;
    for (uint32_t i = 0; i < count; i++) {
        struct task join = make_join(graph->tasks[origin].thread, i ? add_task(graph, piece) : range, so_far);
        join.bytes = share * builder->shares[origin].bytes;
        join.is_piece = true;
        so_far = add_task(graph, join);
    }
    builder->results[range] = so_far;
}

static void link_tasks(struct builder *builder)
{
    struct graph *graph = &builder->graph;
    for (uint32_t t = 0; t < graph->count; t++)
        graph->tasks[t].first_edge = NO_TASK;
    for (uint32_t t = graph->count; t-- > 0;) {
        struct task *task = &graph->tasks[t];
        for (uint32_t k = 0; task->exists && k < 2; k++) {
            uint32_t *needed = &task->needs[k];
            if (*needed == NO_TASK || !graph->tasks[*needed].exists) {
                *needed = NO_TASK;
                continue;
            }
            bool needs_it_alone = k == 0 ? task->record == NO_RECORD : task->waits_for_slot;
            if (!needs_it_alone && *needed < builder->run->record_count)
                *needed = builder->results[*needed];
            task->next_edge[k] = graph->tasks[*needed].first_edge;
            graph->tasks[*needed].first_edge = 2 * t + k;
        }
    }
}

struct graph graph_of(const struct run *run)
{
    uint32_t count = run->record_count;
    struct builder builder = {.run = run,
                              .graph = {allocate_zeroed(count, sizeof(struct task)), count, count, 0},
                              .results = allocate_zeroed(count, sizeof *builder.results),
                              .shares = allocate_zeroed(count, sizeof *builder.shares)};
    uint64_t last_end = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct record *record = run_record(run, i);
        builder.results[i] = i;
        if (record && since_start(record->end) <= run->recorded) {
            last_end = MAX(last_end, since_start(record->end));
            builder.graph.tasks[i] = make_task(run, i, record);
        }
    }
    builder.graph.tail = (double)(run->recorded - last_end);
    find_origins(&builder);
    for (uint32_t i = 0; i < count; i++) {
        const struct task *task = &builder.graph.tasks[i];
        if (builder.shares[i].origin != NO_RECORD)
            cut_range(&builder, i);
        else if (task->runs && task->needs[1] != NO_TASK && is_a(run_record(run, i), FUNCTION_MERGE) &&
                 !is_collective(run_record(run, i)))
            free_merge(&builder, i);
    }
    link_tasks(&builder);
    free(builder.results);
    free(builder.shares);
    return builder.graph;
}
