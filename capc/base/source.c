// A source file as a row of lexemes, and ways to walk along it.
#include "base/source.h"

#include "base/names.h"

#include <string.h>

struct source *source_from_text(struct arena *arena, const char *path, const char *bytes, size_t length)
{
    struct source *source = NEW(arena, struct source);
    source->path = path;
    source->text = arena_allocate(arena, length + 2);
    size_t first = length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (size_t i = first; i < length; i++) {
        if (bytes[i] != '\r')
            source->text[source->length++] = bytes[i];
        else if (i + 1 == length || bytes[i + 1] != '\n')
            source->text[source->length++] = '\n';
    }
    if (source->length == 0 || source->text[source->length - 1] != '\n')
        source->text[source->length++] = '\n';
    return source;
}

bool is_conditional(const struct lexeme *lexeme)
{
    return lexeme->branch != 0 && lexeme->branch != lexeme->source->guard_branch;
}

int line_start(const struct lexeme *lexeme)
{
    const char *text = lexeme->source->text, *newline = memrchr(text, '\n', (size_t)lexeme->offset);
    return newline ? (int)(newline + 1 - text) : 0;
}

int last_line_of(const struct lexeme *lexeme)
{
    int line = lexeme->line;
    for (int i = 0; i < lexeme->length; i++)
        line += lexeme->source->text[lexeme->offset + i] == '\n';
    return line;
}

bool is_opener(const struct lexeme *lexeme)
{
    return *lexeme->text == '(' || *lexeme->text == '[' || *lexeme->text == '{';
}

bool is_closer(const struct lexeme *lexeme)
{
    return *lexeme->text == ')' || *lexeme->text == ']' || *lexeme->text == '}';
}

struct lexeme *after(struct lexeme *lexeme)
{
    return (is_opener(lexeme) && lexeme->partner ? lexeme->partner : lexeme) + 1;
}

struct span group(struct lexeme *opener)
{
    return opener ? (struct span){opener, after(opener)} : (struct span){0};
}

struct span inside(struct lexeme *opener)
{
    return opener ? (struct span){opener + 1, opener->partner ? opener->partner : opener + 1} : (struct span){0};
}

struct lexeme *find_outside_brackets(struct span span, const char *text)
{
    for (struct lexeme *at = span.first; at < span.end; at = after(at))
        if (is(at, text))
            return at;
    return span.end;
}

struct span take_until(struct span *rest, const char *separator)
{
    struct span taken = {rest->first, find_outside_brackets(*rest, separator)};
    rest->first = taken.end < rest->end ? taken.end + 1 : rest->end;
    return taken;
}

int count_arguments(struct lexeme *parenthesis)
{
    int count = 0;
    for (struct span rest = inside(parenthesis); !is_empty(rest); count++)
        take_until(&rest, ",");
    return count;
}

char *spell(struct arena *arena, struct span span)
{
    struct text text = {0};
    for (struct lexeme *at = span.first; at < span.end; at++) {
        if (at > span.first && at[-1].offset + at[-1].length < at->offset)
            text_add(&text, " ", 1);
        text_add(&text, at->text, strlen(at->text));
    }
    return text_finish(&text, arena);
}

uint64_t hash_span(uint64_t hash, struct span span)
{
    for (struct lexeme *at = span.first; at < span.end; at++)
        hash = hash_text(hash, at->text);
    return hash;
}
