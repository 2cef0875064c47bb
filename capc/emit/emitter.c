// Writes the generated text and keeps its #line directives right.
#include "emit/emitter.h"

#include <string.h>

// Past this column, lining text up with the source would cost more than an exact caret is worth.
enum { WIDEST_PADDING = 200 };

static void count_lines_from(struct emitter *emitter, size_t start)
{
    for (size_t i = start; i < emitter->output->length; i++) {
        emitter->column++;
        if (emitter->output->bytes[i] == '\n') {
            emitter->output_line++;
            emitter->line += emitter->line > 0;
            emitter->column = 0;
            emitter->is_adrift = false;
        }
    }
}

static void emit_list(struct emitter *emitter, const char *format, va_list arguments)
{
    size_t start = emitter->output->length;
    text_vformat(emitter->output, format, arguments);
    count_lines_from(emitter, start);
}

#define EMIT_ARGUMENTS()                   \
    va_list arguments;                     \
    va_start(arguments, format);           \
    emit_list(emitter, format, arguments); \
    va_end(arguments)

void emit(struct emitter *emitter, const char *format, ...)
{
    EMIT_ARGUMENTS();
}

char *quote(struct arena *arena, const char *text)
{
    struct text literal = {0};
    text_add(&literal, "\"", 1);
    for (; *text; text++) {
        if ((unsigned char)*text < ' ')
            text_format(&literal, "\\%03o", *text);
        else
            text_format(&literal, strchr("\"\\?", *text) ? "\\%c" : "%c", *text);
    }
    text_add(&literal, "\"", 1);
    return text_finish(&literal, arena);
}

static void end_line(struct emitter *emitter)
{
    if (emitter->column > 0)
        emit(emitter, "\n");
}

// The program's own #line directives stay in force.
static const struct line_mark *mark_in_force(struct source *source, int line)
{
    struct line_mark *mark = source->last_mark;
    while (mark && mark->previous && mark->from > line)
        mark = mark->previous;
    while (mark && mark->next && mark->next->from <= line)
        mark = mark->next;
    source->last_mark = mark;
    return mark && mark->from <= line ? mark : NULL;
}

int presumed_line(const struct lexeme *lexeme)
{
    const struct line_mark *mark = mark_in_force(lexeme->source, lexeme->line);
    return mark ? mark->line + (lexeme->line - mark->from) : lexeme->line;
}

static void write_line_directive(struct emitter *emitter, struct source *source, int line)
{
    const struct line_mark *mark = mark_in_force(source, line);
    const char *name = mark && mark->name ? mark->name : quote(&emitter->unit->arena, source->path);
    bool needs_name = emitter->source != source || !emitter->line || source->last_mark;
    if (!emitter->options->is_for_reading)
        emit(emitter, "#line %d%s%s\n", mark ? mark->line + (line - mark->from) : line, needs_name ? " " : "",
             needs_name ? name : "");
    emitter->source = source;
    emitter->line = line;
}

static void start_line(struct emitter *emitter, struct source *source, int line)
{
    end_line(emitter);
    if (emitter->source != source || emitter->line != line)
        write_line_directive(emitter, source, line);
}

void emit_own_line(struct emitter *emitter, const char *format, ...)
{
    end_line(emitter);
    if (emitter->source || !emitter->line) {
        if (!emitter->options->is_for_reading)
            emit(emitter, "#line %d %s\n", emitter->output_line + 1,
                 quote(&emitter->unit->arena, emitter->options->name));
        emitter->source = NULL;
        emitter->line = emitter->output_line;
    }
    EMIT_ARGUMENTS();
}

static void catch_up(struct emitter *emitter, int line)
{
    while (emitter->line > 0 && emitter->line < line)
        emit(emitter, "\n");
}

void emit_line_for(struct emitter *emitter, const struct lexeme *lexeme, const char *format, ...)
{
    if (emitter->no_directives)
        catch_up(emitter, lexeme->line);
    else
        start_line(emitter, lexeme->source, lexeme->line);
    EMIT_ARGUMENTS();
}

// The column of an offset, or -1 if it is too far right.
static int column_at(const struct source *source, int offset)
{
    int column = 0;
    for (; column < offset && source->text[offset - column - 1] != '\n'; column++)
        if (column == WIDEST_PADDING)
            return -1;
    return column;
}

static void go_to(struct emitter *emitter, struct source *source, int offset, int line, bool keeps_column)
{
    int column = keeps_column && !emitter->is_adrift ? column_at(source, offset) : -1;
    if (emitter->options->is_for_reading && emitter->column > 0 && emitter->source == source && emitter->line == line) {
        if (strchr("{;", emitter->output->bytes[emitter->output->length - 1]) && source->text[offset] > ' ')
            emit(emitter, " ");
        return;
    }
    if (emitter->no_directives)
        catch_up(emitter, line);
    else if (emitter->source != source || emitter->line != line || (column >= 0 && emitter->column > column))
        start_line(emitter, source, line);
    if (emitter->column < column)
        emit(emitter, "%*s", column - emitter->column, "");
}

void move_to(struct emitter *emitter, const struct lexeme *lexeme)
{
    go_to(emitter, lexeme->source, lexeme->offset, lexeme->line, true);
}

void copy_source(struct emitter *emitter, struct source *source, int from, int to, int line)
{
    bool is_on_track = emitter->source == source && emitter->line == line;
    if (from < to && source->text[from] == '\n' && !is_on_track && !emitter->no_directives) {
        start_line(emitter, source, ++line);
        from++;
    }
    if (from >= to)
        return;
    go_to(emitter, source, from, line, source->text[from] != '\n');
    size_t start = emitter->output->length;
    text_add(emitter->output, source->text + from, (size_t)(to - from));
    count_lines_from(emitter, start);
}
