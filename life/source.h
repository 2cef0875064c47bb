// A text file as a stream of characters, whatever its compression, byte order mark and line ends.
#pragma once

#include "problem.h"

#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

enum { SOURCE_LOOKAHEAD = 32768, SOURCE_CHUNK = 65536, SOURCE_BUFFER = SOURCE_LOOKAHEAD + 2 * SOURCE_CHUNK };

struct source {
    const unsigned char *at, *end;
    int64_t line;
    const char *name;
    struct problem *problem;
    bool failed; // the problem is set

    gzFile file;
    bool ended, after_return;
    const char *encoding;     // NULL before the first bytes
    bool is_wide, is_garbled; // it has a decoder; which has stopped at the end of the buffer
    iconv_t decoder;
    size_t undecoded_count;
    unsigned char undecoded[SOURCE_CHUNK];
    unsigned char buffer[SOURCE_BUFFER];
};

// "-" is standard input.
struct source *source_open(const char *path, struct problem *problem);

// Frees the source. False if anything has failed, including the checksum of a compressed file.
bool source_close(struct source *source);

// Brings at least SOURCE_LOOKAHEAD characters, or all that remain, between `at` and `end`. False if there are none.
bool source_look_ahead(struct source *source);

// Sets the problem, with the file and line, unless an earlier one stands. Returns false.
bool source_fail(struct source *source, const char *format, ...) PRINTF_LIKE(2);
bool source_fail_at_character(struct source *source, int character, const char *expected);

// Copies the rest of the line, without the space around it, and stops before its end. False if it had to be cut short.
bool source_take_line(struct source *source, char *text, size_t room);
void source_skip_line(struct source *source);

// Every line ends in '\n', apart from a last one that ends in EOF.
static inline int source_peek(struct source *source)
{
    return source->at < source->end || source_look_ahead(source) ? *source->at : EOF;
}

// Passes the character that source_peek returned.
static inline void source_advance(struct source *source)
{
    source->line += *source->at++ == '\n';
}

static inline bool is_blank(int character)
{
    return character == ' ' || character == '\t' || character == '\f' || character == '\v';
}

static inline bool is_digit(int character)
{
    return character >= '0' && character <= '9';
}

static inline int source_peek_past_blanks(struct source *source)
{
    while (is_blank(source_peek(source)))
        source_advance(source);
    return source_peek(source);
}
