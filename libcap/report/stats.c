// --cap-stats: a row for each function on each thread. If that makes too many, each array's threads share their rows.
#include "views.h"

#include "base/support.h"
#include "map/layout.h"
#include "mishaps.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 64 };

struct row {
    char *thread;
    const char *process, *function;
    struct tally tally;
    uint32_t thread_count;
};

struct table {
    struct row *rows;
    size_t count;
};

static struct row make_row(struct tally tally, const char *function)
{
    const struct node *node = &layout.nodes[tally.thread];
    return (struct row){layout_full_name(node), layout.processes[process_of(tally.thread)].name, function, tally, 1};
}

static struct table list_rows(const struct run *run)
{
    struct table table = {allocate_zeroed(run->tally_count + layout.node_count, sizeof *table.rows), 0};
    size_t next = 0;
    for (uint32_t thread = 0; thread < layout.node_count; thread++) {
        if (is_listed(run, thread) && run->threads[thread].runs == 0)
            table.rows[table.count++] = make_row((struct tally){.thread = thread}, "-");
        for (; next < run->tally_count && run->tallies[next].thread == thread; next++)
            table.rows[table.count++] = make_row(run->tallies[next], run->labels[run->tallies[next].function]);
    }
    return table;
}

static void replace_indices_with_stars(char *name)
{
    char *out = name;
    for (const char *in = name; *in; in++) {
        *out++ = *in;
        if (*in == '[') {
            in += strspn(in + 1, "0123456789");
            *out++ = '*';
        }
    }
    *out = '\0';
}

static void fold_arrays(struct table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct row row = table->rows[i], *same = table->rows;
        replace_indices_with_stars(row.thread);
        while (same < table->rows + kept && (same->function != row.function || strcmp(same->thread, row.thread) != 0))
            same++;
        if (same == table->rows + kept) {
            table->rows[kept++] = row;
            continue;
        }
        tally_add(&same->tally, &row.tally);
        same->thread_count++;
        same->process = same->process == row.process ? row.process : "*";
        free(row.thread);
    }
    table->count = kept;
}

static void write_table(FILE *out, struct table table, uint64_t duration)
{
    int thread_width = (int)strlen("thread"), process_width = (int)strlen("process");
    int function_width = (int)strlen("function");
    for (const struct row *row = table.rows; row < table.rows + table.count; row++) {
        thread_width = MAX(thread_width, (int)strlen(row->thread));
        process_width = MAX(process_width, (int)strlen(row->process));
        function_width = MAX(function_width, (int)strlen(row->function));
    }
    fprintf(out, "%-*s  %-*s  %-*s  %9s  %8s  %5s  %9s\n", thread_width, "thread", process_width, "process",
            function_width, "function", "tokens", "busy", "share", "bytes");
    for (const struct row *row = table.rows; row < table.rows + table.count; row++)
        fprintf(
            out, "%-*s  %-*s  %-*s  %9llu  %8s  %4.0f%%  %9s\n", thread_width, row->thread, process_width, row->process,
            function_width, row->function, (unsigned long long)row->tally.runs, as_time((double)row->tally.busy).text,
            100.0 * (double)row->tally.busy / (double)duration / row->thread_count, as_bytes(row->tally.bytes).text);
}

static void write_summary(FILE *out, const struct run *run)
{
    struct traffic traffic = {0};
    for (const struct recording *from = run->processes; from < run->processes + run->process_count; from++) {
        for (int to = 0; from->sent && to < run->process_count; to++) {
            traffic.tokens += from->sent[to].tokens;
            traffic.bytes += from->sent[to].bytes;
        }
    }
    fprintf(out, "%s in all, %s in %llu call%s", as_time((double)run->duration).text,
            as_time((double)run->callers.in_calls).text, (unsigned long long)run->callers.calls,
            plural(run->callers.calls));
    if (run->process_count > 1)
        fprintf(out, "; %llu token%s (%s) between processes", (unsigned long long)traffic.tokens,
                plural(traffic.tokens), as_bytes(traffic.bytes).text);
    fputc('\n', out);
    char *mishaps = run_is_partial(run) ? describe_mishaps(run) : NULL;
    if (mishaps)
        fprintf(out, "These figures are partial. %s\n", mishaps);
    free(mishaps);
}

void write_stats(FILE *out, const struct run *run)
{
    struct table table = list_rows(run);
    if (table.count > MOST_ROWS)
        fold_arrays(&table);
    write_table(out, table, MAX(run->callers.in_calls, 1));
    write_summary(out, run);
    for (size_t i = 0; i < table.count; i++)
        free(table.rows[i].thread);
    free(table.rows);
}
