// --cap-trace: the run in the Trace Event format. A process's pid is its number plus 1, and a thread's tid its node's.
// A trace can have millions of lines, so they are put together from ready-made pieces rather than by printf.
#include "views.h"

#include "map/layout.h"
#include "support.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_SIZE = 1 << 16, LONGEST_NUMBERS = 512 };

struct writer {
    FILE *out;
    char *buffer, *next;
    char **openings; // of each function's event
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
    int process = is_callers(record) ? USER_PROCESS : layout.nodes[record->thread].process;
    out = put_number(put(out, ",\"pid\":"), (uint64_t)process + 1);
    out = put_number(put(out, ",\"tid\":"), is_callers(record) ? caller_tid(record->thread) : record->thread + 1);
    return put_microseconds(put(out, ",\"ts\":"), since_start(time));
}

static char *make_opening(const char *name, const char *category)
{
    char *quoted = json_string(name);
    char *opening = format_text(",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\"", quoted, category);
    free(quoted);
    return opening;
}

// Leaves room in the buffer for an arrow.
static void put_slice(struct writer *writer, const char *opening, const struct record *record)
{
    size_t length = strlen(opening);
    if ((size_t)(writer->next - writer->buffer) + length > BUFFER_SIZE)
        flush(writer);
    if (length > BUFFER_SIZE)
        fputs(opening, writer->out);
    else
        writer->next = mempcpy(writer->next, opening, length);
    char *out = put_place(writer->next, record, record->start);
    out = put_microseconds(put(out, ",\"dur\":"), record->end - record->start);
    if (record->kind == RECORD_FUNCTION)
        out = put(put_number(put(out, ",\"args\":{\"bytes\":"), record->bytes), "}");
    writer->next = put(out, "}");
}

// A viewer ties each end of an arrow to the slice around its time.
static void put_arrow(struct writer *writer, uint32_t id, const struct record *from, const struct record *to)
{
    uint64_t leaves = from->end - (from->end > from->start);
    uint64_t arrives = to->kind == RECORD_CALL ? to->end - 1 : to->start;
    char *out = put_number(put(writer->next, ",\n{\"ph\":\"s\",\"name\":\"token\",\"cat\":\"token\",\"id\":"), id);
    out = put_place(out, from, MIN(leaves, arrives));
    out = put_number(put(out, "},\n{\"ph\":\"f\",\"bp\":\"e\",\"name\":\"token\",\"cat\":\"token\",\"id\":"), id);
    writer->next = put(put_place(out, to, arrives), "}");
}

static void put_record(struct writer *writer, const struct run *run, uint32_t number)
{
    const struct record *record = run_record(run, number);
    if (!record || (record->kind != RECORD_FUNCTION && !is_callers(record)))
        return;
    if (record->kind == RECORD_FUNCTION) {
        put_slice(writer, writer->openings[record->function], record);
    } else {
        char *opening = record->kind == RECORD_CALL ? make_opening(record->called->name, "call")
                                                    : make_opening("outside calls", "caller");
        put_slice(writer, opening, record);
        free(opening);
    }
    const struct record *cause = run_record(run, run_find(run, record->cause));
    if (cause && (cause->kind == RECORD_JOIN || cause->kind == RECORD_WAIT))
        cause = run_record(run, run_find(run, cause->cause));
    if (cause && (cause->thread != record->thread || is_callers(cause) != is_callers(record)))
        put_arrow(writer, number, cause, record);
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
        if (is_real_thread(&layout.nodes[i]))
            put_name(out, layout.nodes[i].process, i + 1, name);
        free(name);
    }
    for (uint32_t i = 0; i < run->callers.count; i++)
        put_name(out, USER_PROCESS, caller_tid(i), caller_name(i).text);
}

void write_trace(FILE *out, const struct run *run)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":{\"version\":1,\"program\":", out);
    put_json_string(out, program_invocation_short_name);
    fprintf(out, ",\"complete\":%s},\"traceEvents\":[", run->recorded == run->duration ? "true" : "false");
    put_names(out, run);

    struct writer writer = {out, allocate_zeroed(BUFFER_SIZE + LONGEST_NUMBERS, 1), NULL,
                            allocate_zeroed(program.function_count, sizeof *writer.openings)};
    writer.next = writer.buffer;
    for (uint32_t i = 0; i < program.function_count; i++)
        writer.openings[i] = make_opening(program.functions[i].name, kind_name(program.functions[i].kind));
    for (uint32_t number = 0; number < run->record_count; number++)
        put_record(&writer, run, number);
    flush(&writer);
    fputs("\n]}\n", out);

    for (uint32_t i = 0; i < program.function_count; i++)
        free(writer.openings[i]);
    free(writer.openings);
    free(writer.buffer);
}
