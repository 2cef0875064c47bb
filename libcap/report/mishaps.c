#include "mishaps.h"

#include "base/support.h"
#include "map/layout.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_mark(const struct record *record, enum mark mark)
{
    return record && record->kind == RECORD_MARK && record->role == mark;
}

// A part that starts again does all its work again, up to its merge on the thread that started it.
static void follow_retries(struct run *run)
{
    enum { UNKNOWN, FIRST_TIME, HOMES };
    uint32_t *states = allocate_zeroed(run->record_count, sizeof *states); // HOMES + the thread, for such a part
    uint32_t *chain = allocate_zeroed(run->record_count, sizeof *chain);
    for (uint32_t i = 0; i < run->record_count; i++) {
        uint32_t length = 0, at = i;
        for (; run_record(run, at) && states[at] == UNKNOWN; at = run_cause(run, run_record(run, at), 0))
            states[chain[length++] = at] = FIRST_TIME;
        for (uint32_t state = run_record(run, at) ? states[at] : FIRST_TIME; length > 0; states[at] = state) {
            const struct record *record = run_record(run, at = chain[--length]);
            bool is_function = record->kind == RECORD_FUNCTION;
            if (is_mark(record, MARK_RETRY))
                state = HOMES + record->thread;
            else if (is_callers(record) || (is_function && state == HOMES + record->thread &&
                                            program.functions[record->function].kind == FUNCTION_MERGE))
                state = FIRST_TIME;
            if ((run->again[at] = is_function && state >= HOMES))
                run->work_again += (uint64_t)(record->computing + record->blocked);
        }
    }
    free(states);
    free(chain);
}

// From the last save before it, or else from the call's start. Several members may mark one loss.
static void measure_rollbacks(struct run *run)
{
    for (uint64_t i = 0; i < MIN(run->incidents.count, MAX_INCIDENTS); i++) {
        const struct incident *loss = &run->incidents.first[i];
        uint64_t next = i + 1 < MIN(run->incidents.count, MAX_INCIDENTS) ? loss[1].time : UINT64_MAX, since = 0;
        bool goes_back = false;
        for (uint32_t number = 0; loss->kind == INCIDENT_LOSS && number < run->record_count; number++) {
            const struct record *record = run_record(run, number);
            if (record && record->end >= loss->time)
                goes_back |= is_mark(record, MARK_ROLLBACK) && record->end < next;
            else if (record &&
                     (record->kind == RECORD_OUTSIDE || is_mark(record, MARK_SAVE) || is_mark(record, MARK_ROLLBACK)))
                since = MAX(since, record->end);
        }
        run->rolled_back += goes_back && since ? loss->time - since : 0;
    }
}

void find_work_done_again(struct run *run)
{
    run->again = allocate_zeroed(run->record_count, sizeof *run->again);
    if (run->marks[MARK_RETRY])
        follow_retries(run);
    if (run->marks[MARK_ROLLBACK])
        measure_rollbacks(run);
}

static int first_unmeasured_process(const struct run *run)
{
    for (int process = 1; process < run->process_count; process++)
        if (run_lacks(run, process))
            return process;
    return 0;
}

bool run_is_partial(const struct run *run)
{
    return run->incidents.count || run->callers.unfinished || first_unmeasured_process(run);
}

char *describe_incident(const struct incident *incident)
{
    const char *text = incident->text, *stop = *text && strchr(".!?", text[strlen(text) - 1]) ? "" : ".";
    switch (incident->kind) {
    case INCIDENT_FAILURE:
        return format_text("A call failed: %s%s", text, stop);
    case INCIDENT_CANCELLED:
        return format_text("A call was cancelled.");
    case INCIDENT_LOSS:
        return format_text("A process was lost: %s%s", text, stop);
    default:
        return format_text("%s%s ended the program.", text, strcmp(text, "SIGINT") == 0 ? " (Ctrl-C)" : "");
    }
}

// Takes both over.
static char *followed_by(char *text, char *sentence)
{
    char *both = format_text("%s%s%s", text, *text ? " " : "", sentence);
    free(text);
    free(sentence);
    return both;
}

static char *add_first(char *text, const struct run *run, enum incident_kind kind)
{
    for (uint64_t i = 0; i < MIN(run->incidents.count, MAX_INCIDENTS); i++) {
        const struct incident *incident = &run->incidents.first[i];
        // A call that a loss has failed only says the same again.
        if (incident->kind == kind && kind == INCIDENT_FAILURE && *incident->text && strstr(text, incident->text))
            return followed_by(text, format_text("A call failed for it."));
        if (incident->kind == kind)
            return followed_by(text, describe_incident(incident));
    }
    return text;
}

static char *describe_early_end(const struct run *run)
{
    const struct record *running = run_record(run, run->cut_short);
    char *thread = running ? layout_full_name(&layout.nodes[running->thread]) : NULL;
    char *sentence = running ? format_text("exit ended the program during a call, %s into %s on %s.",
                                           as_time((double)(running->end - running->start)).text,
                                           program.functions[running->function].name, thread)
                             : format_text("exit ended the program during a call.");
    free(thread);
    return sentence;
}

char *describe_mishaps(const struct run *run)
{
    char *text = add_first(format_text("%s", ""), run, INCIDENT_SIGNAL);
    bool was_signalled = *text;
    text = add_first(add_first(add_first(text, run, INCIDENT_LOSS), run, INCIDENT_FAILURE), run, INCIDENT_CANCELLED);
    if (!was_signalled && run->callers.unfinished)
        text = followed_by(text, *text ? format_text("The program ended during a call.") : describe_early_end(run));
    if (!*text)
        text = followed_by(text, format_text("Process %s ended without handing over its measurements.",
                                             layout.processes[first_unmeasured_process(run)].name));
    uint64_t retries = run->marks[MARK_RETRY];
    if (retries)
        text = followed_by(text, format_text("%" PRIu64 " part%s started again, for %s of work.", retries,
                                             plural(retries), as_time((double)run->work_again).text));
    if (run->rolled_back)
        text = followed_by(text, format_text("A team went back, and did %s of its time again.",
                                             as_time((double)run->rolled_back).text));
    return text;
}
