#include "text.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *encoding_by_mark(const void *bytes, size_t count, size_t *mark_length)
{
    static const struct {
        const char *mark, *name;
        size_t length;
    } marks[] = {{"\xff\xfe\0\0", "UTF-32LE", 4}, {"\0\0\xfe\xff", "UTF-32BE", 4}, {"\xff\xfe", "UTF-16LE", 2},
                 {"\xfe\xff", "UTF-16BE", 2},     {"\xef\xbb\xbf", "UTF-8", 3},    {"", "UTF-8", 0}};
    size_t i = 0;
    while (count < marks[i].length || memcmp(bytes, marks[i].mark, marks[i].length) != 0)
        i++;
    *mark_length = marks[i].length;
    return marks[i].name;
}

// Converts up to the first bad byte, and ends the output with a 0. It takes at most 3 bytes for one.
static bool convert(const char *from, const char *to, char **in, size_t *left, char **out)
{
    size_t room = 4 * *left;
    iconv_t converter = iconv_open(to, from);
    bool is_open = (intptr_t)converter != -1, whole = is_open && iconv(converter, in, left, out, &room) != (size_t)-1;
    if (is_open)
        iconv_close(converter);
    **out = '\0';
    return whole;
}

// How much of the bytes is UTF-8. Converting to UTF-8 itself would let numbers above U+10FFFF through.
static size_t valid_length(const char *bytes, size_t count, char *scratch)
{
    char *in = (char *)bytes;
    convert("UTF-8", "UTF-32LE", &in, &count, &scratch);
    return (size_t)(in - bytes);
}

static char *decode(const char *path, char *bytes, size_t count, struct problem *problem)
{
    size_t mark, line = 1;
    const char *encoding = encoding_by_mark(bytes, count, &mark);
    char *text = malloc(4 * count + 1), *end = text;
    if (!text)
        return problem_set(problem, "%s: out of memory", path), NULL;
    bytes += mark;
    count -= mark;
    size_t usable = strcmp(encoding, "UTF-8") ? count : valid_length(bytes, count, text);
    bool whole = usable == count;
    whole &= convert(encoding, "UTF-8", &bytes, &usable, &end);
    bool has_zero = text + strlen(text) < end;
    if (whole && !has_zero)
        return text;
    for (const char *at = text; *at; at++)
        line += *at == '\n';
    problem_set(problem, "%s: line %zu: this is not %s text%s; save the file as UTF-8", path, line, encoding,
                has_zero && !mark ? ", but perhaps UTF-16 without a byte order mark" : "");
    free(text);
    return NULL;
}

char *read_text_file(const char *path, size_t most_bytes, struct problem *problem)
{
    char *bytes = malloc(most_bytes + 1), *text = NULL;
    FILE *file = bytes ? fopen(path, "rbe") : NULL;
    size_t count = file ? fread(bytes, 1, most_bytes + 1, file) : 0;
    if (!file || ferror(file))
        problem_set(problem, "%s: %s", path, strerror(errno));
    else if (count > most_bytes)
        problem_set(problem, "%s: the file is larger than %zu bytes", path, most_bytes);
    else
        text = decode(path, bytes, count, problem);
    if (file)
        fclose(file);
    free(bytes);
    return text;
}

char *as_utf8(const char *bytes)
{
    char *text = malloc(4 * strlen(bytes) + 1), *end = text;
    for (size_t left = strlen(bytes); text;) {
        size_t length = valid_length(bytes, left, end);
        end = mempcpy(end, bytes, length);
        end = stpcpy(end, length < left ? "\xef\xbf\xbd" : "");
        if (length == left)
            break;
        bytes += length + 1;
        left -= length + 1;
    }
    return text;
}
