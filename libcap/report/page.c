// --cap-report: fills the {{gaps}} of page/report.html. page/common.js describes the data, which holds whole numbers
// only, so that the program's locale cannot change it.
#include "views.h"

#include "base/support.h"
#include "mishaps.h"
#include "text.h"
#include "timeline.h"
#include "verdict.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The page, its style, and then its scripts.
extern const struct embedded {
    const char *name, *text;
} report_files[];

static char *command_line;

// As a shell would read it. main may change its arguments later.
void note_command_line(void)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,+@%";
    size_t size, room = 0;
    char *word = NULL;
    FILE *in = fopen("/proc/self/cmdline", "re"), *out = open_memstream(&command_line, &size);
    if (!out)
        die_out_of_memory(BUFSIZ);
    for (const char *space = ""; in && getdelim(&word, &room, 0, in) > 0; space = " ") {
        const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
        fprintf(out, "%s%s", space, quote);
        for (const char *letter = word; *letter; letter++)
            fprintf(out, *letter == '\'' ? "'\\%c'" : "%c", *letter);
        fputs(quote, out);
    }
    free(word);
    fclose(out);
    if (in)
        fclose(in);
}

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
                ",\"indices\":%" PRIu64 ",\"waiting\":%" PRIu64 ",\"pathRuns\":%" PRIu64 ",\"pathTime\":%" PRIu64 "}",
                function->line, category_name(function, run->usages[i].role), totals[i].runs, work_of(&totals[i]),
                totals[i].bytes, run->usages[i].indices, run->usages[i].waiting, analysis->path_functions[i].runs,
                analysis->path_functions[i].busy);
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
        fprintf(out, ",\"isLost\":%s,\"sent\":[", run_lacks(run, from) ? "true" : "false");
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
static double scale_of(const struct run *run, const struct analysis *analysis)
{
    return (double)run->duration / (run->cpus == 1 ? analysis->replayed : (double)run->recorded);
}

static void put_predictions(FILE *out, const struct run *run, const struct analysis *analysis)
{
    double scale = scale_of(run, analysis);
    fputs("\"predictions\":[", out);
    for (int i = 0; i < analysis->prediction_count; i++) {
        const struct prediction *prediction = &analysis->predictions[i];
        fprintf(out, "%s{\"cpus\":%d,\"sameThreads\":%.0f,\"moreThreads\":%.0f}", i ? "," : "", prediction->cpus,
                prediction->same_threads * scale, prediction->more_threads * scale);
    }
    fputs("],\n", out);
}

static void put_proposals(FILE *out, const struct run *run, const struct analysis *analysis)
{
    fprintf(out, "\"hostCpus\":%d,\"threadCap\":%u,\"networks\":[", analysis->host_cpus,
            threads_that_cap_the_run(run, analysis));
    for (int n = 0; n < NETWORKS; n++)
        fprintf(out, "%s{\"name\":\"%s\",\"latency\":%.0f,\"bandwidth\":%.0f}", n ? "," : "", networks[n].name,
                networks[n].latency, networks[n].bandwidth * 1e9);
    fputs("],\n\"proposals\":[", out);
    for (int i = 0; i < HOST_COUNTS; i++) {
        fprintf(out, "%s{\"hosts\":%d,\"map\":", i ? ",\n" : "", analysis->proposals[i].hosts);
        put_json_string(out, analysis->proposals[i].map);
        for (int n = 0; n < NETWORKS; n++)
            fprintf(out, "%s%.0f", n ? "," : ",\"times\":[", analysis->proposals[i].times[n] * scale_of(run, analysis));
        fputs("]}", out);
    }
    fputs("],\n", out);
}

static void put_incidents(FILE *out, const struct run *run)
{
    fprintf(out, "\"isPartial\":%s,\"incidentCount\":%" PRIu64 ",\"incidents\":[",
            run_is_partial(run) ? "true" : "false", run->incidents.count);
    for (uint64_t i = 0; i < MIN(run->incidents.count, MAX_INCIDENTS); i++) {
        char *text = describe_incident(&run->incidents.first[i]);
        fprintf(out, "%s[%" PRIu64 ",", i ? ",\n" : "", since_start(run->incidents.first[i].time));
        put_json_string(out, text);
        fputc(']', out);
        free(text);
    }
    fputs("],\n\"markCounts\":{", out);
    for (int mark = 0; mark < MARK_COUNT; mark++)
        fprintf(out, "%s\"%s\":%" PRIu64, mark ? "," : "", mark_name(mark), run->marks[mark]);
    fputs("},\n", out);
}

static void put_start(FILE *out, const struct run *run)
{
    time_t start = time(NULL) - (time_t)(run->duration / 1000000000);
    struct tm parts;
    char text[64] = "";
    if (localtime_r(&start, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %z", &parts);
    fputs(text, out);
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
    put_proposals(out, run, analysis);
    put_incidents(out, run);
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
        else if (starts_with(gap, "{{date}}"))
            put_start(out, run);
        else if (starts_with(gap, "{{command}}"))
            put_html_text(out, command_line);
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
