// Fills a source's buffer through zlib, which passes plain files through, and evens out the text on the way.
#include "source.h"

#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct source *source_open(const char *path, struct problem *problem)
{
    bool is_stdin = !strcmp(path, "-");
    struct source *source = calloc(1, sizeof *source);
    gzFile file = !source ? NULL : is_stdin ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!file) {
        problem_set(problem, "%s: %s", path, strerror(errno));
        free(source);
        return NULL;
    }
    gzbuffer(file, SOURCE_LOOKAHEAD);
    source->at = source->end = source->buffer;
    source->line = 1;
    source->name = is_stdin ? "standard input" : path;
    source->problem = problem;
    source->file = file;
    return source;
}

// Returns fewer bytes than asked for only at the end.
static size_t read_bytes(struct source *source, unsigned char *into, size_t room)
{
    int count = gzread(source->file, into, (unsigned)room), cause = errno, status;
    gzerror(source->file, &status);
    source->ended = count < (int)room;
    if (status != Z_OK && !source->failed) {
        source->failed = true;
        problem_set(source->problem, "%s: %s", source->name,
                    status == Z_ERRNO       ? strerror(cause)
                    : status == Z_BUF_ERROR ? "the gzip data is cut short"
                                            : "the gzip data is damaged");
    }
    return count < 0 ? 0 : (size_t)count;
}

bool source_close(struct source *source)
{
    while (!source->failed && !source->ended && !gzdirect(source->file))
        read_bytes(source, source->buffer, SOURCE_BUFFER);
    bool sound = !source->failed;
    gzclose(source->file);
    if (source->is_wide)
        iconv_close(source->decoder);
    free(source);
    return sound;
}

// Takes the byte order mark off the first bytes. Patterns are ASCII, so UTF-8 needs no decoding.
static void choose_decoder(struct source *source)
{
    size_t mark;
    source->encoding = encoding_by_mark(source->undecoded, source->undecoded_count, &mark);
    source->undecoded_count -= mark;
    memmove(source->undecoded, source->undecoded + mark, source->undecoded_count);
    if (!mark && memchr(source->undecoded, 0, source->undecoded_count < 2 ? source->undecoded_count : 2))
        source_fail(source, "this is not UTF-8 text, but perhaps UTF-16 without a byte order mark");
    source->is_wide = strcmp(source->encoding, "UTF-8") != 0;
    if (source->is_wide && (intptr_t)(source->decoder = iconv_open("UTF-8", source->encoding)) == -1) {
        source->is_wide = false;
        source_fail(source, "this system cannot read %s; save the file as UTF-8", source->encoding);
    }
}

// Reads the next bytes, and returns how many they make in UTF-8: at most one and a half times as many.
static size_t read_text(struct source *source, unsigned char *text)
{
    source->undecoded_count +=
        read_bytes(source, source->undecoded + source->undecoded_count, SOURCE_CHUNK - source->undecoded_count);
    if (!source->encoding)
        choose_decoder(source);
    size_t left = source->undecoded_count, room = (size_t)2 * SOURCE_CHUNK;
    source->undecoded_count = 0;
    if (!source->is_wide)
        return memcpy(text, source->undecoded, left), left;
    char *from = (char *)source->undecoded, *to = (char *)text;
    if (iconv(source->decoder, &from, &left, &to, &room) == (size_t)-1 && (errno != EINVAL || source->ended))
        source->is_garbled = source->ended = true;
    memmove(source->undecoded, from, source->undecoded_count = left);
    return to - (char *)text;
}

// Line ends become '\n'. The no-break spaces of web pages and the end mark of DOS become spaces.
static unsigned char *even_out(struct source *source, const unsigned char *from, size_t count, unsigned char *to)
{
    enum { UTF8_LEAD = 0xc2, NO_BREAK_SPACE = 0xa0, DOS_END = 0x1a };
    bool after_return = source->after_return;
    for (size_t i = 0; i < count; i++) {
        unsigned char byte = from[i];
        if (byte >= ' ' && byte < NO_BREAK_SPACE)
            *to++ = byte;
        else if (byte != UTF8_LEAD && !(byte == '\n' && after_return))
            *to++ = byte == '\r' ? '\n' : byte == NO_BREAK_SPACE || byte == DOS_END ? ' ' : byte;
        after_return = byte == '\r';
    }
    source->after_return = after_return;
    return to;
}

bool source_look_ahead(struct source *source)
{
    while (source->end - source->at < SOURCE_LOOKAHEAD && !source->ended) {
        size_t kept = source->end - source->at;
        memmove(source->buffer, source->at, kept);
        unsigned char *fresh = source->buffer + kept;
        source->at = source->buffer;
        source->end = even_out(source, fresh, read_text(source, fresh), fresh);
    }
    if (source->at == source->end && source->is_garbled)
        source_fail(source, "this is not %s text; save the file as UTF-8", source->encoding);
    return source->at < source->end;
}

bool source_fail(struct source *source, const char *format, ...)
{
    if (source->failed)
        return false;
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    // A cause may quote the file, which must not reach a terminal as control codes.
    for (char *at = cause; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    source->failed = true;
    return problem_set(source->problem, "%s: line %lld: %s", source->name, (long long)source->line, cause);
}

bool source_fail_at_character(struct source *source, int character, const char *expected)
{
    if (character > ' ' && character <= '~')
        return source_fail(source, "unexpected '%c': %s", character, expected);
    return source_fail(source, "unexpected byte 0x%02x: %s", (unsigned)character, expected);
}

bool source_take_line(struct source *source, char *text, size_t room)
{
    size_t length = 0, solid = 0;
    bool whole = true;
    for (int next = source_peek_past_blanks(source); next != EOF && next != '\n'; next = source_peek(source)) {
        source_advance(source);
        if (length + 1 < room) {
            text[length++] = (char)(next ? next : '?');
            solid = is_blank(next) ? solid : length;
        } else if (!is_blank(next)) {
            whole = false;
        }
    }
    text[solid] = '\0';
    return whole;
}

void source_skip_line(struct source *source)
{
    char nothing[1];
    source_take_line(source, nothing, sizeof nothing);
}
