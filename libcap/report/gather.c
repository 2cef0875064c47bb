// Joins the recordings of all processes.
#include "gather.h"

#include "base/support.h"
#include "map/layout.h"
#include "mishaps.h"

#include <stdlib.h>
#include <string.h>

static struct run run;

void tally_add(struct tally *into, const struct tally *tally)
{
    into->runs += tally->runs;
    into->bytes += tally->bytes;
    into->busy += tally->busy;
    into->computing += tally->computing;
    into->blocked += tally->blocked;
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    return a->thread != b->thread ? (int)a->thread - (int)b->thread : (int)a->function - (int)b->function;
}

static void collect_tallies(const struct recording *recording)
{
    run.tallies = reallocate(run.tallies, run.tally_count + recording->head.tally_count, sizeof *run.tallies);
    for (const struct tally *tally = recording->tallies; tally < recording->tallies + recording->head.tally_count;
         tally++) {
        if (is_known(tally->thread, tally->function)) {
            run.tallies[run.tally_count++] = *tally;
            tally_add(&run.functions[tally->function], tally);
        }
    }
}

// Leaves one for each thread and listed function, also where a thread has lived in two processes.
static void sum_tallies(void)
{
    memset(run.functions, 0, program.function_count * sizeof *run.functions);
    for (size_t i = 0; i < run.tally_count; i++)
        run.tallies[i].function = run.listed_as[run.tallies[i].function];
    if (run.tally_count)
        qsort(run.tallies, run.tally_count, sizeof *run.tallies, compare_tallies);
    size_t kept = 0;
    for (size_t i = 0; i < run.tally_count; i++) {
        struct tally tally = run.tallies[i];
        tally_add(&run.threads[tally.thread], &tally);
        tally_add(&run.functions[tally.function], &tally);
        tally_add(&run.total, &tally);
        if (i == 0 || work_of(&run.threads[tally.thread]) > work_of(&run.threads[run.busiest]))
            run.busiest = tally.thread;
        if (kept && compare_tallies(&run.tallies[kept - 1], &tally) == 0)
            tally_add(&run.tallies[kept - 1], &tally);
        else
            run.tallies[kept++] = tally;
    }
    run.tally_count = kept;
}

// Processes on one host may share CPUs, so each adds only those that no earlier one there could use.
static int cpus_added_by(int process)
{
    const struct recording_head *own = &run.processes[process].head;
    cpu_set_t taken, all;
    CPU_ZERO(&taken);
    for (int i = 0; i < process; i++)
        if (memcmp(run.processes[i].head.host, own->host, sizeof own->host) == 0)
            CPU_OR(&taken, &taken, &run.processes[i].head.cpus);
    CPU_OR(&all, &taken, &own->cpus);
    return MIN(CPU_COUNT(&all) - CPU_COUNT(&taken), (int)own->cpu_count);
}

static bool are_alike(const struct function *a, const struct function *b)
{
    return a->operation == b->operation && a->line == b->line && a->kind == b->kind && strcmp(a->name, b->name) == 0;
}

static const char *without_type(const char *operation)
{
    const char *colon = strrchr(operation, ':');
    return colon ? colon + 1 : operation;
}

static char *label_function(const struct function *function)
{
    const char *operation = without_type(function->operation->name);
    bool shared = false, needs_line = false, needs_type = false;
    for (const struct function *other = program.functions; other < program.functions + program.function_count;
         other++) {
        if (run.functions[other->number].runs && strcmp(other->name, function->name) == 0 &&
            !are_alike(other, function)) {
            shared = true;
            needs_line |= other->operation == function->operation;
            needs_type |=
                other->operation != function->operation && strcmp(without_type(other->operation->name), operation) == 0;
        }
    }
    operation = needs_type ? function->operation->name : operation;
    if (needs_line)
        return format_text("%s (%s, line %d)", function->name, operation, function->line);
    return shared ? format_text("%s (%s)", function->name, operation) : format_text("%s", function->name);
}

static void name_functions(void)
{
    run.labels = allocate_zeroed(program.function_count, sizeof *run.labels);
    run.listed_as = allocate_zeroed(program.function_count, sizeof *run.listed_as);
    for (uint32_t i = 0; i < program.function_count; i++) {
        run.labels[i] = label_function(&program.functions[i]);
        while (!are_alike(&program.functions[run.listed_as[i]], &program.functions[i]))
            run.listed_as[i]++;
    }
}

static void survey_records(void)
{
    run.usages = allocate_zeroed(program.function_count, sizeof *run.usages);
    run.cut_short = NO_RECORD;
    for (uint32_t i = 0; i < run.record_count; i++) {
        const struct record *record = run_record(&run, i), *longest = run_record(&run, run.cut_short);
        if (record && record->kind == RECORD_MARK) {
            run.marks[record->role]++;
        } else if (record && record->kind == RECORD_WAIT) {
            run.waits++;
            run.usages[run.listed_as[record->function]].waiting += record->end - record->start;
        } else if (record && record->kind == RECORD_FUNCTION) {
            struct usage *usage = &run.usages[run.listed_as[record->function]];
            usage->role = MAX(usage->role, (enum event_role)record->role);
            usage->indices += record->indices;
            if (record->flags & CUT_SHORT && (!longest || record->start < longest->start))
                run.cut_short = i;
        }
    }
}

const struct run *gather_run(void)
{
    struct recording own = recording_snapshot();
    run.callers = callers_snapshot();
    run.incidents = incidents_snapshot();
    run.recorded = run.duration = MAX(since_start(clock_ns()), 1);
    run.process_count = layout.process_count;
    run.processes = allocate_zeroed((size_t)run.process_count, sizeof *run.processes);
    run.first_record = allocate_zeroed((size_t)run.process_count + 1, sizeof *run.first_record);
    run.threads = allocate_zeroed(layout.node_count, sizeof *run.threads);
    run.functions = allocate_zeroed(program.function_count, sizeof *run.functions);
    for (int i = 0; i < run.process_count; i++) {
        const struct recording *recording = &run.processes[i];
        run.processes[i] = i == USER_PROCESS ? own : recording_imported(i);
        collect_tallies(recording);
        run.cpus += cpus_added_by(i);
        run.first_record[i + 1] = run.record_count += recording->head.record_count;
        if (recording->head.full_at)
            run.recorded = MIN(run.recorded, since_start(recording->head.full_at));
    }
    run.cpus = MAX(run.cpus, 1);
    name_functions();
    sum_tallies();
    survey_records();
    find_work_done_again(&run);
    return &run;
}

// A process that replaces a lost one numbers its records from the start, so a cause in the lost one may seem to name
// one of those. It is told by being later than its effect, by more than clocks disagree.
uint32_t run_cause(const struct run *whole, const struct record *record, int which)
{
    enum { CLOCK_ERROR = 2000000 };
    uint32_t cause = which ? record->second_cause : record->cause;
    uint32_t process = cause >> POSITION_BITS, position = cause & (MAX_RECORDS - 1);
    if (process >= (uint32_t)whole->process_count || position >= whole->processes[process].head.record_count)
        return NO_RECORD;
    const struct record *found = &whole->processes[process].records[position];
    if (found->kind == RECORD_NONE || (whole->incidents.count && found->start > record->end + CLOCK_ERROR))
        return NO_RECORD;
    return whole->first_record[process] + position;
}

const struct record *run_record(const struct run *whole, uint32_t number)
{
    if (number >= whole->record_count)
        return NULL;
    int process = 0;
    for (int end = whole->process_count; end - process > 1;) {
        int middle = (process + end) / 2;
        *(whole->first_record[middle] <= number ? &process : &end) = middle;
    }
    const struct record *record = &whole->processes[process].records[number - whole->first_record[process]];
    return record->kind == RECORD_NONE ? NULL : record;
}

bool run_lacks(const struct run *whole, int process)
{
    return whole->callers.calls && !whole->processes[process].sent && !layout.processes[process].absent;
}

int process_of(uint32_t thread)
{
    return layout.process_count == 1 ? USER_PROCESS : layout.nodes[thread].mapped_process;
}

bool is_listed(const struct run *whole, uint32_t node)
{
    bool is_used = whole->threads[node].runs || whole->marks[MARK_CHECKPOINT];
    return is_real_thread(&layout.nodes[node]) && (layout.nodes[node].instance->kind != cap_rt_caller || is_used);
}
