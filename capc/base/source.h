// A source file as a row of lexemes (C's tokens; "token" means CAP's here), and ways to walk along it.
#pragma once

#include "base/memory.h"

#include <stdint.h>

enum lexeme_kind { LEXEME_EDGE, LEXEME_WORD, LEXEME_NUMBER, LEXEME_QUOTED, LEXEME_SIGN, LEXEME_DIRECTIVE };

// So many empty lexemes stand before and after each row, so that looking a few places ahead or back needs no test.
enum { EDGE_COUNT = 6 };

struct lexeme {
    const char *text; // without line splices; a digraph reads as the sign that it stands for
    struct source *source;
    struct lexeme *partner; // the matching bracket; for #elif, #else and #endif, their #if
    union {
        struct item *item;           // the CAP construct that starts here
        struct directive *directive; // of a LEXEME_DIRECTIVE
    };
    struct local *local; // what a word in a function names, if that is declared in the function
    enum lexeme_kind kind;
    int offset, length, line;
    int depth;  // how many brackets are open around it
    int branch; // numbers the branch of a conditional that it stands in; 0 outside them all
};

// From `first` up to, and without, `end`.
struct span {
    struct lexeme *first, *end;
};

enum directive_kind {
    DIRECTIVE_OTHER,
    DIRECTIVE_IF,
    DIRECTIVE_ELSE, // #elif too
    DIRECTIVE_ENDIF,
    DIRECTIVE_INCLUDE,
    DIRECTIVE_EMBED,
    DIRECTIVE_DEFINE,
    DIRECTIVE_UNDEF,
    DIRECTIVE_ONCE,
};

struct directive {
    enum directive_kind kind;
    struct span words;     // what follows the #
    const char *file_name; // of an #include or #embed
    bool is_quoted;
    bool starts_skipping;     // what follows, up to the next directive, can never be compiled
    struct source *header;    // the .ph file that it names
    struct routine *first_of; // the function, one with a `parallel for`, whose first directive this is
};

// A #line of the program's own: physical line `from` is line `line` of the file whose quoted name is `name`.
struct line_mark {
    int from, line;
    const char *name;
    struct line_mark *previous, *next;
};

struct source {
    const char *path;
    char *text; // with no byte order mark, and \n for every line ending
    int length;
    struct span lexemes;         // without comments and `#if 0` blocks
    struct line_mark *last_mark; // the last read, and later the last used
    int guard_branch;            // the branch that an include guard makes, or 0
    bool is_once;                // it says #pragma once
    bool hides_brackets;         // conditionals or macros open or close brackets, so only the C compiler can count them
    bool counts_byte_order_mark; // an editor's text has one, which is then a column
    bool is_being_emitted, is_surely_emitted;
    struct source *next;
};

// Far above real use; it keeps every offset within an int.
enum { LARGEST_SOURCE = 256 << 20 };

struct source *source_from_text(struct arena *arena, const char *path, const char *bytes, size_t length);
bool is_conditional(const struct lexeme *lexeme);
int line_start(const struct lexeme *lexeme);
int last_line_of(const struct lexeme *lexeme);

static inline bool is(const struct lexeme *lexeme, const char *text)
{
    return *lexeme->text == *text && same(lexeme->text, text);
}

static inline bool is_word(const struct lexeme *lexeme)
{
    return lexeme->kind == LEXEME_WORD;
}

static inline bool is_any(const struct lexeme *lexeme, const char *words)
{
    return is_among(lexeme->text, words);
}

static inline bool is_empty(struct span span)
{
    return span.first >= span.end;
}

static inline struct span only(struct lexeme *lexeme)
{
    return (struct span){lexeme, lexeme + 1};
}

static inline bool contains(struct span span, const struct lexeme *lexeme)
{
    return !is_empty(span) && span.first->source == lexeme->source && span.first <= lexeme && lexeme < span.end;
}

bool is_opener(const struct lexeme *lexeme);
bool is_closer(const struct lexeme *lexeme);
// The lexeme after this one, or after the whole group if this one opens a group.
struct lexeme *after(struct lexeme *lexeme);
// A group with its brackets, and without them. NULL gives an empty span.
struct span group(struct lexeme *opener);
struct span inside(struct lexeme *opener);
// The first `text` outside any brackets, or the span's end.
struct lexeme *find_outside_brackets(struct span span, const char *text);
// Takes the text before the next separator, and the separator, off the front of `rest`.
struct span take_until(struct span *rest, const char *separator);
int count_arguments(struct lexeme *parenthesis);

// The span on one line, spaced as it was written.
char *spell(struct arena *arena, struct span span);
uint64_t hash_span(uint64_t hash, struct span span);
