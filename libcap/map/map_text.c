// A map's text: reading the file in whatever encoding it was saved, and pointing at a place in it.
#include "map.h"

#include "base/support.h"

#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_BEFORE = 80, SHOWN_AFTER = 60, DOS_END_OF_FILE = 0x1a, SUBSTITUTE = 0x7f };

static bool starts_with(const char *bytes, size_t size, const char *mark, size_t mark_size)
{
    return size >= mark_size && memcmp(bytes, mark, mark_size) == 0;
}

// NULL without such a byte order mark: other bytes than ASCII then matter only in paths, which take them as they are.
static const char *wide_encoding(const char *bytes, size_t size)
{
    if (starts_with(bytes, size, "\xff\xfe\0\0", 4) || starts_with(bytes, size, "\0\0\xfe\xff", 4))
        return "UTF-32";
    return starts_with(bytes, size, "\xff\xfe", 2) || starts_with(bytes, size, "\xfe\xff", 2) ? "UTF-16" : NULL;
}

// Returns the size of the text.
static size_t convert(struct map *map, const char *encoding, const char *bytes, size_t size)
{
    char *in = (char *)bytes, *out = map->text;
    size_t room = 2 * size;
    iconv_t converter = iconv_open("UTF-8", encoding);
    bool opened = (intptr_t)converter != -1;
    if (!opened || iconv(converter, &in, &size, &out, &room) == (size_t)-1)
        map->error = format_text("%s: error: cannot read byte %td as %s: %s", map->file, in - bytes, encoding,
                                 opened ? "the file is damaged or cut short" : "this system has no converter for it");
    if (opened)
        iconv_close(converter);
    return (size_t)(out - map->text);
}

void map_decode(struct map *map, const char *bytes, size_t size)
{
    const char *encoding = wide_encoding(bytes, size);
    char *text = map->text = allocate_zeroed(2 * size + 1, 1), *out = text;
    if (encoding)
        size = convert(map, encoding, bytes, size);
    else if (size)
        memcpy(text, bytes, size);
    if (!map->error && memchr(text, '\0', MIN(size, 2)))
        map->error = format_text("%s: error: this has zero bytes, as UTF-16 without a byte order mark does; save it as "
                                 "UTF-8",
                                 map->file);
    for (size_t i = starts_with(text, size, "\xef\xbb\xbf", 3) ? 3 : 0; i < size; i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            *out++ = (char)(text[i] == '\r' ? '\n' : text[i] == DOS_END_OF_FILE ? ' ' : text[i] ? text[i] : SUBSTITUTE);
    *out = '\0';
}

void map_read(struct map *map, const char *what)
{
    char *bytes = allocate_zeroed(MAX_MAP_BYTES + 1, 1);
    FILE *file = fopen(map->file, "rbe");
    size_t size = file ? fread(bytes, 1, MAX_MAP_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        map->error = format_text("%s: error: cannot read this %s: %s", map->file, what, strerror(errno));
    else if (size > MAX_MAP_BYTES)
        map->error = format_text("%s: error: a %s may have at most %d MiB", map->file, what, MAX_MAP_BYTES >> 20);
    else
        map_decode(map, bytes, size);
    if (file)
        fclose(file);
    free(bytes);
}

size_t map_space_length(const char *text)
{
    // Text pasted from a page brings no-break, thin and zero-width spaces with it.
    static const char *const wide[] = {"\xa0", "\u00a0", "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff"};
    if (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        return 1;
    for (size_t i = 0; (*text & 0x80) && i < sizeof wide / sizeof *wide; i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0)
            return strlen(wide[i]);
    return 0;
}

static int count_characters(const char *from, const char *to)
{
    int count = 0;
    for (; from < to; from++)
        count += (*from & 0xc0) != 0x80;
    return count;
}

// The file's control characters must not reach the terminal.
static void blank_controls(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == SUBSTITUTE)
            *text = ' ';
}

void map_fail(struct map *map, size_t place, const char *format, ...)
{
    if (map->error)
        return;
    char cause[512], excerpt[SHOWN_BEFORE + SHOWN_AFTER + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const char *at = map->text + place, *line_start = map->text;
    int line = 1;
    for (const char *c = map->text; c < at; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    }
    const char *shown = at - MIN(at - line_start, SHOWN_BEFORE);
    snprintf(excerpt, sizeof excerpt, "%.*s", (int)strcspn(shown, "\n"), shown);
    blank_controls(excerpt);
    blank_controls(cause);
    map->error =
        format_text("%s:%d:%d: error: %s\n%5d | %s\n      | %*s^", map->file, line,
                    count_characters(line_start, at) + 1, cause, line, excerpt, count_characters(shown, at), "");
}

void map_exit_on_error(const struct map *map)
{
    if (!map->error)
        return;
    fprintf(stderr, "%s\n", map->error);
    exit(STATUS_BAD_USAGE);
}
