// A discrete-event simulation. A task waits for what it needs, then for its thread, then for a CPU. It computes, gives
// up the CPU, stays blocked for as long as it did, and gives up the thread. What it made reaches another host after
// the network's latency, and takes its turn on the links of both hosts.
#include "replay.h"

#include "arrays.h"
#include "base/support.h"

#include <stdlib.h>

enum { MESSAGE_BYTES = 128 };         // beside its token
static const double copying_rate = 4; // bytes in a nanosecond, for all the copies that a message needs

struct progress {
    uint32_t next_in_line, released_by, station;
    float receiving; // CPU time for its messages
    uint8_t missing, host;
    bool holds_cpu;
};

struct line {
    uint32_t first, last;
};

// A thread; at node_count + its first element, an array that [*] picks from; or after those, a pool's share on a host.
struct station {
    uint32_t free;
    struct line waiting;
    double booked_until; // of a pool's share, by estimate
};

struct host {
    int free_cpus;
    struct line runnable;
    double sending_until, receiving_until;
};

struct timer {
    double time;
    uint32_t task;
    uint32_t sender; // of a message that arrives; NO_TASK if the task's computing or blocking ends
};

struct replay {
    const struct graph *graph;
    struct machine machine;
    struct progress *progress;
    struct host hosts[MOST_HOSTS];
    struct timer *timers; // a binary heap
    uint32_t timer_count, last_done;
    bool lacked_cpus;
    double now;
    struct station stations[];
};

// Lines and timers

static void join_line(struct replay *replay, struct line *line, uint32_t task, bool at_front)
{
    replay->progress[task].next_in_line = at_front ? line->first : NO_TASK;
    if (line->first == NO_TASK)
        *line = (struct line){task, task};
    else if (at_front)
        line->first = task;
    else
        line->last = replay->progress[line->last].next_in_line = task;
}

static uint32_t leave_line(const struct replay *replay, struct line *line)
{
    uint32_t task = line->first;
    line->first = replay->progress[task].next_in_line;
    return task;
}

static void set_timer(struct replay *replay, double time, uint32_t task, uint32_t sender)
{
    uint32_t i = replay->timer_count++;
    for (; i > 0 && replay->timers[(i - 1) / 2].time > time; i = (i - 1) / 2)
        replay->timers[i] = replay->timers[(i - 1) / 2];
    replay->timers[i] = (struct timer){time, task, sender};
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

// Places

enum { UNPLACED = UINT8_MAX };

static uint32_t pool_station(int pool, int host)
{
    return 2 * layout.node_count + (uint32_t)(pool * MOST_HOSTS + host);
}

static double time_on_link(const struct replay *replay, const struct task *task, float bytes)
{
    return (bytes + (task->is_piece ? 0 : MESSAGE_BYTES)) / replay->machine.network->bandwidth;
}

// [*] goes by demand, which comes to the host that would be the first to start the task.
static void choose_host(struct replay *replay, const struct placement *placement, uint32_t t, int from)
{
    const struct task *task = &replay->graph->tasks[t];
    int pool = placement->pool_of[task->thread];
    double link_free = MAX(replay->now, replay->hosts[from].sending_until), soonest = 0;
    double arrival = link_free + time_on_link(replay, task, task->bytes) + replay->machine.network->latency;
    int best = -1;
    for (int host = 0; host < placement->hosts; host++) {
        double start =
            MAX(replay->stations[pool_station(pool, host)].booked_until, host == from ? replay->now : arrival);
        if (placement->pools[pool].shares[host] && (best < 0 || start < soonest)) {
            best = host;
            soonest = start;
        }
    }
    double threads = placement->pools[pool].shares[best];
    replay->progress[t].host = (uint8_t)best;
    replay->progress[t].station = pool_station(pool, best);
    replay->stations[pool_station(pool, best)].booked_until =
        soonest +
        MAX(task->computing / MIN(threads, replay->machine.cpus), (task->computing + task->blocked) / threads);
}

static int host_of(struct replay *replay, uint32_t t, int from)
{
    if (replay->progress[t].host == UNPLACED && replay->machine.placement)
        choose_host(replay, replay->machine.placement, t, from);
    return replay->progress[t].host;
}

static struct progress start_of(const struct replay *replay, const struct task *task)
{
    const struct machine *machine = &replay->machine;
    const struct placement *placement = task->thread == NO_NODE ? NULL : machine->placement;
    struct progress progress = {.station = NO_NODE, .host = placement ? placement->host_of[task->thread] : 0};
    if (!task->runs || (machine->more_threads && task->is_movable))
        return progress;
    bool is_balanced = task->is_leaf && task->thread - machine->balanced.first < machine->balanced.count;
    if (placement && task->any_thread && placement->pool_of[task->thread] >= 0)
        progress.host = UNPLACED;
    else if (task->any_thread || is_balanced)
        progress.station = layout.node_count + array_around(task->thread).first;
    else
        progress.station = task->thread;
    return progress;
}

// One replay

// A window grows with the threads. The runtime's own also grows to cover the network's latency.
static bool is_heeded(const struct replay *replay, const struct task *task, uint32_t k)
{
    const struct placement *placement = replay->machine.placement;
    bool windows_grow = replay->machine.more_threads || (placement && (placement->has_grown || !task->flow_control));
    return task->needs[k] != NO_TASK && !(k == 1 && task->waits_for_slot && windows_grow);
}

static void hand_out_cpus(struct replay *replay, struct host *host)
{
    for (; host->free_cpus > 0 && host->runnable.first != NO_TASK; host->free_cpus--) {
        uint32_t t = leave_line(replay, &host->runnable);
        replay->progress[t].holds_cpu = true;
        set_timer(replay, replay->now + replay->graph->tasks[t].computing + replay->progress[t].receiving, t, NO_TASK);
    }
    replay->lacked_cpus |= host->runnable.first != NO_TASK;
}

static void ask_for_cpu(struct replay *replay, uint32_t t, uint32_t released_by)
{
    const struct task *task = &replay->graph->tasks[t];
    replay->progress[t].released_by = released_by;
    if (task->runs)
        join_line(replay, &replay->hosts[replay->progress[t].host].runnable, t, !task->is_leaf);
    else
        set_timer(replay, replay->now + (task->is_wait && replay->machine.without_waits ? 0 : task->blocked), t,
                  NO_TASK);
}

static struct station *station_of(struct replay *replay, uint32_t t)
{
    return replay->progress[t].station == NO_NODE ? NULL : &replay->stations[replay->progress[t].station];
}

static void supply(struct replay *replay, uint32_t t, uint32_t supplier)
{
    struct station *station = station_of(replay, t);
    if (--replay->progress[t].missing > 0)
        return;
    if (station && station->free == 0) {
        join_line(replay, &station->waiting, t, false);
        return;
    }
    if (station)
        station->free--;
    ask_for_cpu(replay, t, supplier);
}

static void send(struct replay *replay, uint32_t sender, uint32_t edge)
{
    const struct network *network = replay->machine.network;
    const struct task *task = &replay->graph->tasks[edge / 2];
    struct host *from = &replay->hosts[replay->progress[sender].host],
                *to = &replay->hosts[replay->progress[edge / 2].host];
    float bytes = edge % 2 ? 0 : task->bytes;
    double busy = time_on_link(replay, task, bytes), departure = MAX(replay->now, from->sending_until);
    from->sending_until = departure + busy;
    // The receiver's link is booked in the order of sending, so one that departs late must not block it meanwhile.
    to->receiving_until = MAX(to->receiving_until, replay->now + network->latency) + busy;
    replay->progress[edge / 2].receiving += (float)((task->is_piece ? 0 : network->overhead) + bytes / copying_rate);
    set_timer(replay, MAX(to->receiving_until, from->sending_until + network->latency), edge / 2, sender);
}

static void complete(struct replay *replay, uint32_t t)
{
    replay->last_done = t;
    struct station *station = station_of(replay, t);
    if (station && station->waiting.first != NO_TASK)
        ask_for_cpu(replay, leave_line(replay, &station->waiting), t);
    else if (station)
        station->free++;
    int here = replay->progress[t].host;
    for (uint32_t edge = replay->graph->tasks[t].first_edge; edge != NO_TASK;) {
        const struct task *later = &replay->graph->tasks[edge / 2];
        if (is_heeded(replay, later, edge % 2) && host_of(replay, edge / 2, here) == here)
            supply(replay, edge / 2, t);
        else if (is_heeded(replay, later, edge % 2))
            send(replay, t, edge);
        edge = later->next_edge[edge % 2];
    }
}

static void reset(struct replay *replay)
{
    const struct line empty = {NO_TASK, NO_TASK};
    const struct placement *placement = replay->machine.placement;
    replay->lacked_cpus = false;
    replay->last_done = NO_TASK;
    replay->now = 0;
    for (int host = 0; host < MOST_HOSTS; host++) {
        replay->hosts[host] = (struct host){.free_cpus = replay->machine.cpus, .runnable = empty};
        for (int pool = 0; placement && pool < placement->pool_count; pool++)
            replay->stations[pool_station(pool, host)] =
                (struct station){placement->pools[pool].shares[host], empty, 0};
    }
    for (uint32_t i = 0; i < layout.node_count; i++) {
        replay->stations[i] = (struct station){1, empty, 0};
        replay->stations[layout.node_count + i] = (struct station){array_around(i).count, empty, 0};
    }
    for (uint32_t t = 0; t < replay->graph->count; t++) {
        const struct task *task = &replay->graph->tasks[t];
        if (!task->exists)
            continue;
        replay->progress[t] = start_of(replay, task);
        replay->progress[t].missing = is_heeded(replay, task, 0) + is_heeded(replay, task, 1);
        if (replay->progress[t].missing == 0) {
            replay->progress[t].missing = 1;
            host_of(replay, t, 0);
            supply(replay, t, NO_TASK);
        }
    }
    for (int host = 0; host < MOST_HOSTS; host++)
        hand_out_cpus(replay, &replay->hosts[host]);
}

double replay_on(struct replay *replay, struct machine machine)
{
    replay->machine = machine;
    for (reset(replay); replay->timer_count > 0;) {
        struct timer timer = take_timer(replay);
        struct progress *progress = &replay->progress[timer.task];
        float blocked = replay->graph->tasks[timer.task].blocked;
        replay->now = timer.time;
        replay->hosts[progress->host].free_cpus += progress->holds_cpu;
        if (timer.sender != NO_TASK)
            supply(replay, timer.task, timer.sender);
        else if (progress->holds_cpu && blocked > 0)
            set_timer(replay, replay->now + blocked, timer.task, NO_TASK);
        else
            complete(replay, timer.task);
        progress->holds_cpu = false;
        hand_out_cpus(replay, &replay->hosts[progress->host]);
    }
    return MAX(replay->now + replay->graph->tail, 1);
}

bool replay_lacked_cpus(const struct replay *replay)
{
    return replay->lacked_cpus;
}

uint32_t replay_task_before(const struct replay *replay, uint32_t task)
{
    return task == NO_TASK ? replay->last_done : replay->progress[task].released_by;
}

struct replay *replay_create(const struct graph *graph)
{
    struct replay *replay = allocate_zeroed(1, sizeof *replay + pool_station(MOST_POOLS, 0) * sizeof *replay->stations);
    replay->graph = graph;
    replay->progress = allocate_zeroed(graph->count, sizeof *replay->progress);
    replay->timers = allocate_zeroed(2 * (size_t)graph->count, sizeof *replay->timers);
    return replay;
}

void replay_free(struct replay *replay)
{
    free(replay->progress);
    free(replay->timers);
    free(replay);
}
