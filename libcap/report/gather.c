// Joins the recordings of all processes.
#include "gather.h"

#include "map/layout.h"
#include "support.h"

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

static void add_tallies(const struct recording *recording)
{
    run.tallies = reallocate(run.tallies, run.tally_count + recording->head.tally_count, sizeof *run.tallies);
    for (uint32_t i = 0; i < recording->head.tally_count; i++) {
        const struct tally *tally = &recording->tallies[i];
        if (!is_known(tally->thread, tally->function))
            continue;
        run.tallies[run.tally_count++] = *tally;
        tally_add(&run.threads[tally->thread], tally);
        tally_add(&run.functions[tally->function], tally);
        tally_add(&run.total, tally);
    }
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

static char *label_function(const struct function *function)
{
    bool shared = false, shared_in_operation = false;
    for (const struct function *other = program.functions; other < program.functions + program.function_count;
         other++) {
        if (other != function && run.functions[other->number].runs && strcmp(other->name, function->name) == 0) {
            shared = true;
            shared_in_operation |= other->operation == function->operation && other->line != function->line;
        }
    }
    const char *colon = strrchr(function->operation->name, ':');
    const char *operation = colon ? colon + 1 : function->operation->name;
    if (shared_in_operation)
        return format_text("%s (%s, line %d)", function->name, operation, function->line);
    return shared ? format_text("%s (%s)", function->name, operation) : format_text("%s", function->name);
}

const struct run *gather_run(void)
{
    run.callers = callers_snapshot();
    run.recorded = run.duration = MAX(since_start(clock_ns()), 1);
    run.process_count = layout.process_count;
    run.processes = allocate_zeroed((size_t)run.process_count, sizeof *run.processes);
    run.first_record = allocate_zeroed((size_t)run.process_count + 1, sizeof *run.first_record);
    run.threads = allocate_zeroed(layout.node_count, sizeof *run.threads);
    run.functions = allocate_zeroed(program.function_count, sizeof *run.functions);
    run.labels = allocate_zeroed(program.function_count, sizeof *run.labels);
    for (int i = 0; i < run.process_count; i++) {
        const struct recording *recording = &run.processes[i];
        run.processes[i] = i == USER_PROCESS ? recording_snapshot() : recording_imported(i);
        add_tallies(recording);
        run.cpus += cpus_added_by(i);
        run.first_record[i + 1] = run.record_count += recording->head.record_count;
        if (recording->head.full_at)
            run.recorded = MIN(run.recorded, since_start(recording->head.full_at));
    }
    run.cpus = MAX(run.cpus, 1);
    for (uint32_t i = 0; i < program.function_count; i++)
        run.labels[i] = label_function(&program.functions[i]);
    if (run.tally_count)
        qsort(run.tallies, run.tally_count, sizeof *run.tallies, compare_tallies);
    return &run;
}

uint32_t run_find(const struct run *whole, uint32_t cause)
{
    uint32_t process = cause >> POSITION_BITS, position = cause & (MAX_RECORDS - 1);
    if (process >= (uint32_t)whole->process_count || position >= whole->processes[process].head.record_count ||
        whole->processes[process].records[position].kind == RECORD_NONE)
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
