// --cap-report: fills the {{gaps}} of page/report.html. page/common.js describes the data, which holds whole numbers
// only, so that the program's locale cannot change it.
#include "views.h"

#include "support.h"
#include "text.h"
#include "timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The page, its style, and then its scripts.
extern const struct embedded {
    const char *name, *text;
} report_files[];

static void put_functions(FILE *out, const struct run *run, const struct analysis *analysis)
{
    const struct tally *totals = run->functions;
    fputs("\"functions\":[", out);
    for (uint32_t i = 0; i < program.function_count; i++) {
        const struct function *function = &program.functions[i];
        fputs(i ? ",\n{\"name\":" : "{\"name\":", out);
        put_json_string(out, run->labels[i]);
        fputs(",\"file\":", out);
        put_json_string(out, function->operation->file);
        fprintf(out,
                ",\"line\":%d,\"kind\":\"%s\",\"runs\":%" PRIu64 ",\"work\":%" PRIu64 ",\"bytes\":%" PRIu64
                ",\"pathRuns\":%" PRIu64 ",\"pathTime\":%" PRIu64 "}",
                function->line, kind_name(function->kind), totals[i].runs, totals[i].computing + totals[i].blocked,
                totals[i].bytes, analysis->path_functions[i].runs, analysis->path_functions[i].busy);
    }
    fputs("],\n", out);
}

static void put_processes(FILE *out, const struct run *run)
{
    fputs("\"processes\":[", out);
    for (int from = 0; from < run->process_count; from++) {
        const struct traffic *sent = run->processes[from].sent;
        fputs(from ? ",\n{\"name\":" : "{\"name\":", out);
        put_json_string(out, layout.processes[from].name);
        fprintf(out, ",\"isLost\":%s,\"sent\":[", !sent && run->callers.calls ? "true" : "false");
        const char *separator = "";
        for (int to = 0; sent && to < run->process_count; to++) {
            if (sent[to].tokens) {
                fprintf(out, "%s[%d,%" PRIu64 ",%" PRIu64 "]", separator, to, sent[to].tokens, sent[to].bytes);
                separator = ",";
            }
        }
        fputs("]}", out);
    }
    fputs("],\n", out);
}

// On one CPU, the time that the replay misses is the runtime's own work, which is spread over the functions. On more it
// may as well be idleness, which says nothing of other machines.
static void put_predictions(FILE *out, const struct run *run, const struct analysis *analysis)
{
    double scale = (double)run->duration / (run->cpus == 1 ? analysis->replayed : (double)run->recorded);
    fputs("\"predictions\":[", out);
    for (int i = 0; i < analysis->prediction_count; i++) {
        const struct prediction *prediction = &analysis->predictions[i];
        fprintf(out, "%s{\"cpus\":%d,\"sameThreads\":%.0f,\"moreThreads\":%.0f}", i ? "," : "", prediction->cpus,
                prediction->same_threads * scale, prediction->more_threads * scale);
    }
    fputs("],\n", out);
}

static void put_data(FILE *out, const struct run *run, const struct analysis *analysis)
{
    fprintf(out,
            "{\"version\":1,\"cpus\":%d,\"duration\":%" PRIu64 ",\"recorded\":%" PRIu64 ",\"inCalls\":%" PRIu64
            ",\"calls\":%" PRIu64 ",\"computing\":%" PRIu64 ",\"replayed\":%.0f,\"path\":%.0f,\"pathOutside\":%.0f,\n",
            run->cpus, run->duration, run->recorded, run->callers.in_calls, run->callers.calls, run->total.computing,
            analysis->replayed, analysis->path_length, analysis->path_outside_calls);
    put_functions(out, run, analysis);
    put_processes(out, run);
    put_predictions(out, run, analysis);
    put_timeline(out, run, analysis);
    fputs("}", out);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

void write_report(FILE *out, const struct run *run)
{
    struct analysis analysis = analyse(run);
    char *bottleneck = find_bottleneck(run, &analysis);
    const char *page = report_files[0].text;
    for (const char *gap; (gap = strstr(page, "{{")); page = strstr(gap, "}}") + 2) {
        fwrite(page, 1, (size_t)(gap - page), out);
        if (starts_with(gap, "{{program}}"))
            put_html_text(out, program_invocation_short_name);
        else if (starts_with(gap, "{{bottleneck}}"))
            put_html_text(out, bottleneck);
        else if (starts_with(gap, "{{data}}"))
            put_data(out, run, &analysis);
        else if (starts_with(gap, "{{style}}"))
            fputs(report_files[1].text, out);
        else
            for (const struct embedded *script = &report_files[2]; script->name; script++)
                fputs(script->text, out);
    }
    fputs(page, out);
    free(bottleneck);
    analysis_free(&analysis);
}
