// Collects errors and warnings, and lays them out.
#include "base/diagnostics.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

enum { TAB_WIDTH = 8, CONTEXT_BYTES = 160 };

static const struct {
    const char *word, *colour;
} styles[] = {{"error", "\033[1;31m"}, {"warning", "\033[1;35m"}, {"note", "\033[1;36m"}, {"note", "\033[1;32m"}};

const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

bool wants_hints(const struct unit *unit)
{
    return unit->error_count <= ERROR_LIMIT;
}

static void add(struct unit *unit, enum severity severity, struct span place, const char *format, va_list arguments)
{
    unit->error_count += severity == ERROR;
    if (!wants_hints(unit))
        return;
    struct message *message = NEW(&unit->arena, struct message);
    *message = (struct message){NULL, severity, place, arena_vformat(&unit->arena, format, arguments), NULL};
    if (severity == ERROR || severity == WARNING) {
        struct diagnostic *diagnostic = NEW(&unit->arena, struct diagnostic);
        *diagnostic = (struct diagnostic){unit->diagnostics, message, message, .number = unit->diagnostic_count++};
        unit->diagnostics = diagnostic;
    } else {
        unit->diagnostics->last = unit->diagnostics->last->next = message;
    }
}

#define ADD_MESSAGE(severity, place)               \
    va_list arguments;                             \
    va_start(arguments, format);                   \
    add(unit, severity, place, format, arguments); \
    va_end(arguments)

void error_at(struct unit *unit, struct span place, const char *format, ...)
{
    ADD_MESSAGE(ERROR, place);
}

void warning_at(struct unit *unit, struct span place, const char *format, ...)
{
    ADD_MESSAGE(WARNING, place);
}

void note_at(struct unit *unit, struct span place, const char *format, ...)
{
    ADD_MESSAGE(NOTE, place);
}

void hint(struct unit *unit, const char *format, ...)
{
    ADD_MESSAGE(HINT, unit->diagnostics->first->place);
}

void label(struct unit *unit, const char *format, ...)
{
    if (!wants_hints(unit))
        return;
    va_list arguments;
    va_start(arguments, format);
    unit->diagnostics->last->label = arena_vformat(&unit->arena, format, arguments);
    va_end(arguments);
}

void offer_names(const struct unit *unit, struct guess *guess, const struct table *names)
{
    for (size_t i = 0; i < names->room && wants_hints(unit); i++)
        if (names->entries[i].name)
            guess_offer(guess, names->entries[i].name);
}

void fix(struct unit *unit, struct span place, const char *format, ...)
{
    if (!wants_hints(unit))
        return;
    va_list arguments;
    va_start(arguments, format);
    unit->diagnostics->fix_place = place;
    unit->diagnostics->fix = arena_vformat(&unit->arena, format, arguments);
    va_end(arguments);
}

bool hint_guess_at(struct unit *unit, const struct guess *guess, const struct lexeme *word)
{
    if (!guess->best)
        return false;
    hint(unit, "did you mean '%s'?", guess->best);
    if (is(word, guess->wrong))
        fix(unit, only((struct lexeme *)word), "%s", guess->best);
    return true;
}

bool hint_guess(struct unit *unit, const struct guess *guess)
{
    return wants_hints(unit) ? hint_guess_at(unit, guess, unit->diagnostics->last->place.first) : guess->best != NULL;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

// Adds source text as a terminal can safely show it, and returns the column at which it ends.
static int add_printable(struct text *output, const char *first, const char *end, int column)
{
    for (const char *at = first; at < end; at++) {
        if (*at == '\t') {
            int width = TAB_WIDTH - column % TAB_WIDTH;
            text_format(output, "%*s", width, "");
            column += width;
        } else {
            text_add(output, (unsigned char)*at < ' ' || *at == 0x7F ? "?" : at, 1);
            column += !continues_character(*at);
        }
    }
    return column;
}

static const char *at_most(const char *end, const char *limit)
{
    if (end <= limit)
        return end;
    while (limit < end && continues_character(*limit))
        limit++;
    return limit;
}

static void add_excerpt(struct text *output, const struct message *message, const char *colour, const char *plain)
{
    const struct lexeme *first = message->place.first,
                        *last = is_empty(message->place) ? first : message->place.end - 1;
    const struct source *source = first->source;
    const char *start = source->text + line_start(first), *mark = source->text + first->offset;
    const char *end = memchr(mark, '\n', (size_t)(source->length - first->offset));
    if (mark - start > CONTEXT_BYTES)
        start = at_most(mark, mark - CONTEXT_BYTES);
    if (end - mark > CONTEXT_BYTES)
        end = at_most(end, mark + CONTEXT_BYTES);
    const char *mark_end = at_most(source->text + last->offset + last->length, end);

    size_t before = output->length;
    text_format(output, "%5d", first->line);
    int margin = (int)(output->length - before);
    text_format(output, " | ");
    int from = add_printable(output, start, mark, 0), to = add_printable(output, mark, mark_end, from);
    add_printable(output, mark_end, end, to);
    text_format(output, "\n%*s | %*s%s^", margin, "", from, "", colour);
    for (int column = from + 1; column < to; column++)
        text_add(output, "~", 1);
    text_format(output, "%s%s%s\n", message->label ? " " : "", message->label ? message->label : "", plain);
}

static int column_of(const struct lexeme *lexeme)
{
    int column = 1;
    for (int at = line_start(lexeme); at < lexeme->offset; at++)
        column += !continues_character(lexeme->source->text[at]);
    return column;
}

static void add_message(struct text *output, const struct message *message, bool in_colour)
{
    const char *colour = in_colour ? styles[message->severity].colour : "";
    const char *bold = in_colour ? "\033[1m" : "", *plain = in_colour ? "\033[0m" : "";
    const struct lexeme *place = message->place.first;
    text_format(output, "%s%s:%d:%d:%s %s%s:%s %s", bold, place->source->path, place->line, column_of(place), plain,
                colour, styles[message->severity].word, plain, message->severity <= WARNING ? bold : "");
    add_printable(output, message->text, strchr(message->text, '\0'), 0);
    text_format(output, "%s\n", plain);
    if (message->severity != HINT)
        add_excerpt(output, message, colour, plain);
}

// Headers come before the .pc file, since their errors tend to cause its own.
static int compare_places(const void *left_pointer, const void *right_pointer)
{
    const struct diagnostic *left = left_pointer, *right = right_pointer;
    const struct lexeme *a = left->first->place.first, *b = right->first->place.first;
    if (a->source != b->source) {
        int rank = has_extension(b->source->path, ".ph") - has_extension(a->source->path, ".ph");
        return rank ? rank : strcmp(a->source->path, b->source->path);
    }
    return a->offset != b->offset ? a->offset - b->offset : left->number - right->number;
}

void format_diagnostics(struct unit *unit, bool in_colour, struct text *output)
{
    size_t count = (size_t)unit->diagnostic_count;
    struct diagnostic *sorted = arena_allocate(&unit->arena, count * sizeof *sorted);
    for (const struct diagnostic *diagnostic = unit->diagnostics; diagnostic; diagnostic = diagnostic->previous)
        sorted[diagnostic->number] = *diagnostic;
    qsort(sorted, count, sizeof *sorted, compare_places);
    for (size_t i = 0; i < count; i++)
        for (const struct message *message = sorted[i].first; message; message = message->next)
            add_message(output, message, in_colour);
    int hidden = unit->error_count - ERROR_LIMIT;
    if (hidden > 0)
        text_format(output, "capc: %d more error%s not shown\n", hidden, plural(hidden));
    unit->diagnostics = NULL;
    unit->diagnostic_count = unit->error_count = 0;
}
