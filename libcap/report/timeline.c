#include "timeline.h"

#include "base/support.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_THREAD_LANES = 256, MOST_CALLER_LANES = 8, MOST_SPANS = 30000, MOST_MARKS = 1000 };
enum { ON_PATH = 1, DONE_AGAIN = 2, UNFINISHED = 4, WAITING = 8 };
enum { OUTSIDE_CALLS = -1 };

// One function, or neighbours that are too short to tell apart, which show as the longest of them.
struct span {
    uint64_t start, end, busy, longest;
    int function;
    uint32_t count;
    int flags;
};

struct timeline {
    FILE *out;
    uint32_t caller_lanes, lane_count;
    int *lanes;             // of each node, or -1
    struct span (*open)[2]; // for each lane: of its functions, and of its waits
    uint64_t grain;         // the longest that neighbours may be together
    const char *separator;
};

static int compare_descending(const void *a, const void *b)
{
    return (*(const uint64_t *)a < *(const uint64_t *)b) - (*(const uint64_t *)a > *(const uint64_t *)b);
}

// Gives a lane to each of the busiest threads, and each on the critical path. Returns how many threads there are.
static uint32_t choose_lanes(struct timeline *timeline, const struct run *run, const struct analysis *analysis)
{
    for (uint32_t i = 0; i < run->record_count; i++)
        if (analysis->on_path[i] && !is_callers(run_record(run, i)))
            timeline->lanes[run_record(run, i)->thread] = true;
    uint64_t *ranked = allocate_zeroed(layout.node_count, sizeof *ranked);
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout.node_count; i++)
        if (is_listed(run, i))
            ranked[count++] = run->threads[i].busy;
    qsort(ranked, count, sizeof *ranked, compare_descending);
    uint64_t least = count > MOST_THREAD_LANES ? ranked[MOST_THREAD_LANES - 1] : 0;
    uint32_t room_for_ties = MOST_THREAD_LANES;
    for (uint32_t i = 0; i < count && ranked[i] > least; i++)
        room_for_ties--;
    free(ranked);

    for (uint32_t i = 0; i < layout.node_count; i++) {
        uint64_t busy = run->threads[i].busy;
        bool shown = is_listed(run, i) && (busy > least || (busy == least && room_for_ties > 0));
        room_for_ties -= shown && busy == least;
        timeline->lanes[i] = shown || timeline->lanes[i] ? (int)timeline->lane_count++ : -1;
    }
    return count;
}

static void put_thread_lane(FILE *out, const struct run *run, uint32_t thread)
{
    char *name = layout_full_name(&layout.nodes[thread]);
    put_json_string(out, name);
    free(name);
    fprintf(out, ",\"process\":%d,\"isCaller\":false,\"busy\":[", process_of(thread));
    const char *separator = "";
    for (const struct tally *tally = run->tallies; tally < run->tallies + run->tally_count; tally++) {
        if (tally->thread == thread) {
            fprintf(out, "%s[%u,%" PRIu64 "]", separator, tally->function, work_of(tally));
            separator = ",";
        }
    }
    fputs("]}", out);
}

static void put_lanes(const struct timeline *timeline, const struct run *run)
{
    fputs("\"lanes\":[", timeline->out);
    for (uint32_t i = 0; i < timeline->caller_lanes; i++)
        fprintf(timeline->out, "%s{\"name\":\"%s\",\"process\":0,\"isCaller\":true,\"busy\":[]}", i ? "," : "",
                caller_name(i).text);
    for (uint32_t i = 0; i < layout.node_count; i++) {
        if (timeline->lanes[i] >= 0) {
            fputs(",\n{\"name\":", timeline->out);
            put_thread_lane(timeline->out, run, i);
        }
    }
    fputs("],\n", timeline->out);
}

static void close_span(struct timeline *timeline, uint32_t lane, struct span *span)
{
    if (span->count == 0)
        return;
    fprintf(timeline->out, "%s[%u,%d,%" PRIu64 ",%" PRIu64 ",%u,%" PRIu64 ",%d]", timeline->separator, lane,
            span->function, span->start, span->end - span->start, span->count, span->busy, span->flags);
    timeline->separator = ",";
    *span = (struct span){0};
}

// Functions come in order. Waits overlap and come roughly so; where they must be thinned, those that touch are one.
static void add_to_lane(struct timeline *timeline, uint32_t lane, int function, uint64_t start, uint64_t end, int flags)
{
    struct span *span = &timeline->open[lane][(flags & WAITING) != 0];
    bool touches = flags & WAITING && timeline->grain && start <= span->end + timeline->grain &&
                   end + timeline->grain >= span->start;
    if (!touches && (start < span->start || end - span->start > timeline->grain))
        close_span(timeline, lane, span);
    span->start = span->count++ ? MIN(span->start, start) : start;
    if (end - start >= span->longest) {
        span->longest = end - start;
        span->function = function;
    }
    span->end = MAX(span->end, end);
    span->busy += end - start;
    span->flags |= flags;
}

static void put_spans(struct timeline *timeline, const struct run *run, const struct analysis *analysis)
{
    uint64_t last_end = 0;
    fputs("\"spans\":[", timeline->out);
    for (uint32_t i = 0; i < run->record_count; i++) {
        const struct record *record = run_record(run, i);
        if (!record || since_start(record->end) > run->recorded)
            continue;
        uint64_t start = since_start(record->start), end = since_start(record->end);
        last_end = MAX(last_end, end);
        int flags = (analysis->on_path[i] ? ON_PATH : 0) | (run->again[i] ? DONE_AGAIN : 0) |
                    (record->flags & CUT_SHORT ? UNFINISHED : 0) | (record->kind == RECORD_WAIT ? WAITING : 0);
        if (record->kind == RECORD_OUTSIDE && record->thread < timeline->caller_lanes)
            add_to_lane(timeline, record->thread, OUTSIDE_CALLS, start, end, flags);
        else if ((record->kind == RECORD_FUNCTION || flags & WAITING) && timeline->lanes[record->thread] >= 0)
            add_to_lane(timeline, (uint32_t)timeline->lanes[record->thread], (int)run->listed_as[record->function],
                        start, end, flags);
    }
    if (run->recorded == run->duration && !run->callers.unfinished)
        add_to_lane(timeline, 0, OUTSIDE_CALLS, last_end, run->duration, ON_PATH);
    for (uint32_t lane = 0; lane < timeline->lane_count; lane++)
        for (int kind = 0; kind < 2; kind++)
            close_span(timeline, lane, &timeline->open[lane][kind]);
    fputs("],\n", timeline->out);
}

// Drops and votes are everyday events, so they get half the room at most.
static void put_marks(const struct timeline *timeline, const struct run *run)
{
    uint32_t counts[2] = {0};
    fputs("\"marks\":[", timeline->out);
    for (uint32_t i = 0; i < run->record_count; i++) {
        const struct record *record = run_record(run, i);
        if (!record || record->kind != RECORD_MARK || timeline->lanes[record->thread] < 0)
            continue;
        uint32_t *count = &counts[record->role == MARK_DROP || record->role == MARK_VOTE];
        if (*count == MOST_MARKS / 2)
            continue;
        fprintf(timeline->out, "%s[%d,%" PRIu64 ",\"%s\",%" PRIu64 "]", counts[0] + counts[1] ? "," : "",
                timeline->lanes[record->thread], since_start(record->end), mark_name(record->role), record->number);
        ++*count;
    }
    fputs("]", timeline->out);
}

void put_timeline(FILE *out, const struct run *run, const struct analysis *analysis)
{
    struct timeline timeline = {.out = out, .separator = ""};
    timeline.lane_count = timeline.caller_lanes = MAX(MIN(run->callers.count, MOST_CALLER_LANES), 1);
    timeline.lanes = allocate_zeroed(layout.node_count, sizeof *timeline.lanes);
    fprintf(out, "\"threadCount\":%u,", choose_lanes(&timeline, run, analysis));
    timeline.open = allocate_zeroed(timeline.lane_count, sizeof *timeline.open);
    if (run->record_count > MOST_SPANS)
        timeline.grain = run->recorded * timeline.lane_count / MOST_SPANS;
    put_lanes(&timeline, run);
    put_spans(&timeline, run, analysis);
    put_marks(&timeline, run);
    free(timeline.lanes);
    free(timeline.open);
}
