// --cap-trace: the run in the Trace Event format. A process's pid is its number plus 1, and a thread's tid its node's.
// A trace can have millions of lines, so they are put together from ready-made pieces rather than by printf.
#include "views.h"

#include "base/support.h"
#include "map/layout.h"
#include "mishaps.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_SIZE = 1 << 16, LONGEST_NUMBERS = 512, MOST_ARROWS_IN = 64 };

struct writer {
    FILE *out;
    char *buffer, *next;
    char *(*openings)[ROLE_COUNT]; // of each function's events, made when first needed
    uint64_t arrows;
};

static void flush(struct writer *writer)
{
    fwrite(writer->buffer, 1, (size_t)(writer->next - writer->buffer), writer->out);
    writer->next = writer->buffer;
}

static inline char *put(char *out, const char *text)
{
    return mempcpy(out, text, strlen(text));
}

static char *put_number(char *out, uint64_t number)
{
    int length = 1;
    for (uint64_t power = 10; number >= power && length < 19; power *= 10)
        length++;
    for (int i = length - 1; i >= 0; i--, number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + length;
}

static char *put_microseconds(char *out, uint64_t nanoseconds)
{
    out = put_number(out, nanoseconds / 1000);
    unsigned rest = (unsigned)(nanoseconds % 1000);
    const char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10), (char)('0' + rest % 10)};
    return mempcpy(out, decimals, sizeof decimals);
}

static uint32_t caller_tid(uint32_t caller)
{
    return layout.node_count + caller + 1;
}

static char *put_place(char *out, const struct record *record, uint64_t time)
{
    int process = is_callers(record) ? USER_PROCESS : process_of(record->thread);
    out = put_number(put(out, ",\"pid\":"), (uint64_t)process + 1);
    out = put_number(put(out, ",\"tid\":"), is_callers(record) ? caller_tid(record->thread) : record->thread + 1);
    return put_microseconds(put(out, ",\"ts\":"), since_start(time));
}

static char *make_opening(char phase, const char *name, const char *category)
{
    char *quoted = quote_for_json(name);
    char *opening = format_text(",\n{\"ph\":\"%c\",\"name\":%s,\"cat\":\"%s\"", phase, quoted, category);
    free(quoted);
    return opening;
}

// Returns where the event goes on, with room for its numbers.
static char *begin_event(struct writer *writer, const char *opening)
{
    size_t length = strlen(opening);
    if ((size_t)(writer->next - writer->buffer) + length > BUFFER_SIZE)
        flush(writer);
    if (length <= BUFFER_SIZE)
        return mempcpy(writer->next, opening, length);
    fputs(opening, writer->out);
    return writer->next;
}

static char *begin_named(struct writer *writer, char phase, const char *name, const char *category)
{
    char *opening = make_opening(phase, name, category), *out = begin_event(writer, opening);
    free(opening);
    return out;
}

static char *put_extent(char *out, const struct record *record)
{
    return put_microseconds(put(put_place(out, record, record->start), ",\"dur\":"), record->end - record->start);
}

static void put_function(struct writer *writer, const struct record *record, bool again)
{
    const struct function *function = &program.functions[record->function];
    char **opening = &writer->openings[record->function][record->role];
    if (!*opening)
        *opening = make_opening('X', function->name, category_name(function, record->role));
    char *out =
        put_number(put(put_extent(begin_event(writer, *opening), record), ",\"args\":{\"bytes\":"), record->bytes);
    if (record->role == ROLE_RANGE)
        out = put_number(put(out, ",\"indices\":"), record->indices);
    out = put(out, again ? ",\"again\":true" : "");
    writer->next = put(out, record->flags & CUT_SHORT ? ",\"cut_short\":true}}" : "}}");
}

// Waits overlap, which only asynchronous events may.
static void put_wait(struct writer *writer, uint32_t number, const struct record *record)
{
    for (const char *phase = "be"; *phase; phase++) {
        char *out = begin_named(writer, *phase, program.functions[record->function].name, "wait");
        out = put_place(put_number(put(out, ",\"id\":"), number), record, *phase == 'b' ? record->start : record->end);
        writer->next = put(out, "}");
    }
}

static void put_mark(struct writer *writer, const struct record *record)
{
    char *out = put_extent(begin_named(writer, 'X', mark_name(record->role), "mark"), record);
    writer->next = put(put_number(put(out, ",\"args\":{\"number\":"), record->number), "}}");
}

static void put_incidents(struct writer *writer, const struct run *run)
{
    for (uint64_t i = 0; i < MIN(run->incidents.count, MAX_INCIDENTS); i++) {
        char *text = describe_incident(&run->incidents.first[i]);
        char *out = put(begin_named(writer, 'i', text, "incident"), ",\"s\":\"g\",\"pid\":1,\"tid\":0,\"ts\":");
        writer->next = put(put_microseconds(out, since_start(run->incidents.first[i].time)), "}");
        free(text);
    }
}

// A viewer ties each end of an arrow to the slice around its time.
static void put_arrow(struct writer *writer, const struct record *from, const struct record *to)
{
    uint64_t id = ++writer->arrows;
    uint64_t leaves = from->end - (from->end > from->start);
    uint64_t arrives = to->kind == RECORD_CALL ? to->end - 1 : to->start;
    char *out = put_number(begin_event(writer, ",\n{\"ph\":\"s\",\"name\":\"token\",\"cat\":\"token\",\"id\":"), id);
    out = put_place(out, from, MIN(leaves, arrives));
    out = put_number(put(out, "},\n{\"ph\":\"f\",\"bp\":\"e\",\"name\":\"token\",\"cat\":\"token\",\"id\":"), id);
    writer->next = put(put_place(out, to, arrives), "}");
}

// Joins and waits are no slices, so an arrow comes from each of their own causes.
static void put_arrows(struct writer *writer, const struct run *run, const struct record *record)
{
    uint32_t pending[MOST_ARROWS_IN + 2] = {run_cause(run, record, 0), run_cause(run, record, 1)};
    for (int count = 1 + is_collective(record), steps = 0; count > 0 && steps < MOST_ARROWS_IN; steps++) {
        const struct record *cause = run_record(run, pending[--count]);
        if (cause && (cause->kind == RECORD_JOIN || cause->kind == RECORD_WAIT)) {
            pending[count++] = run_cause(run, cause, 0);
            pending[count++] = run_cause(run, cause, 1);
        } else if (cause && (cause->thread != record->thread || is_callers(cause) != is_callers(record))) {
            put_arrow(writer, cause, record);
        }
    }
}

static void put_record(struct writer *writer, const struct run *run, uint32_t number)
{
    const struct record *record = run_record(run, number);
    if (!record || record->kind == RECORD_JOIN)
        return;
    if (record->kind == RECORD_WAIT) {
        put_wait(writer, number, record);
        return;
    }
    if (record->kind == RECORD_FUNCTION)
        put_function(writer, record, run->again[number]);
    else if (record->kind == RECORD_MARK)
        put_mark(writer, record);
    else if (record->kind == RECORD_CALL)
        writer->next = put(put_extent(begin_named(writer, 'X', record->called->name, "call"), record), "}");
    else
        writer->next = put(put_extent(begin_named(writer, 'X', "outside calls", "caller"), record), "}");
    put_arrows(writer, run, record);
}

static void put_name(FILE *out, int process, uint32_t tid, const char *name)
{
    fprintf(out, "%s\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%u,\"args\":{\"name\":",
            process == USER_PROCESS && !tid ? "" : ",", tid ? "thread" : "process", process + 1, tid);
    put_json_string(out, name);
    fputs("}}", out);
}

static void put_names(FILE *out, const struct run *run)
{
    for (int i = 0; i < run->process_count; i++)
        put_name(out, i, 0, layout.processes[i].name);
    for (uint32_t i = 0; i < layout.node_count; i++) {
        char *name = layout_full_name(&layout.nodes[i]);
        if (is_listed(run, i))
            put_name(out, process_of(i), i + 1, name);
        free(name);
    }
    for (uint32_t i = 0; i < run->callers.count; i++)
        put_name(out, USER_PROCESS, caller_tid(i), caller_name(i).text);
}

void write_trace(FILE *out, const struct run *run)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":{\"version\":1,\"program\":", out);
    put_json_string(out, program_invocation_short_name);
    fprintf(out, ",\"complete\":%s},\"traceEvents\":[",
            run->recorded == run->duration && !run_is_partial(run) ? "true" : "false");
    put_names(out, run);

    struct writer writer = {out, allocate_zeroed(BUFFER_SIZE + LONGEST_NUMBERS, 1), NULL,
                            allocate_zeroed(program.function_count, sizeof *writer.openings), 0};
    writer.next = writer.buffer;
    put_incidents(&writer, run);
    for (uint32_t number = 0; number < run->record_count; number++)
        put_record(&writer, run, number);
    flush(&writer);
    fputs("\n]}\n", out);

    for (uint32_t i = 0; i < program.function_count; i++)
        for (int role = 0; role < ROLE_COUNT; role++)
            free(writer.openings[i][role]);
    free(writer.openings);
    free(writer.buffer);
}
