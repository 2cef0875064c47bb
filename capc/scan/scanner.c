// Collects the lexemes that scan.l finds. A whole directive becomes one lexeme.
#include "scan/scanner.h"

#include "base/diagnostics.h"

#include <stdlib.h>
#include <string.h>

static void push(struct scanner *scanner, enum lexeme_kind kind, const char *text)
{
    if (scanner->count == scanner->room) {
        scanner->room = 2 * scanner->room + 256;
        scanner->lexemes = reallocate(scanner->lexemes, (size_t)scanner->room * sizeof *scanner->lexemes);
    }
    scanner->lexemes[scanner->count++] = (struct lexeme){
        .text = text,
        .source = scanner->source,
        .kind = kind,
        .offset = scanner->offset,
        .length = scanner->next_offset - scanner->offset,
        .line = scanner->line,
        .branch = scanner->branch,
    };
}

static void push_edge(struct scanner *scanner)
{
    for (int i = 0; i < EDGE_COUNT; i++)
        push(scanner, LEXEME_EDGE, "");
}

void scanner_start(struct scanner *scanner)
{
    scanner->line = scanner->next_line = 1;
    push_edge(scanner);
}

void scanner_advance(struct scanner *scanner, int length)
{
    scanner->offset = scanner->next_offset;
    scanner->line = scanner->next_line;
    for (int i = 0; i < length; i++)
        scanner->next_line += scanner->source->text[scanner->next_offset++] == '\n';
}

static const char *text_just_matched(struct scanner *scanner, enum lexeme_kind kind)
{
    size_t length = (size_t)(scanner->next_offset - scanner->offset);
    char *text = arena_copy(&scanner->unit->arena, scanner->source->text + scanner->offset, length);
    if (kind == LEXEME_WORD && scanner->line != scanner->next_line) {
        char *to = text;
        for (const char *from = text; *from; from++)
            if (!strchr("\\ \t\n", *from))
                *to++ = *from;
        *to = '\0';
    }
    return text;
}

void scanner_add(struct scanner *scanner, enum lexeme_kind kind, const char *text)
{
    if (!text)
        text = text_just_matched(scanner, kind);
    if (!scanner->line_has_lexeme && same(text, "#"))
        scanner->directive_start = scanner->count;
    scanner->line_has_lexeme = true;
    if (scanner->directive_start || !scanner->is_skipping)
        push(scanner, kind, text);
}

// Moves the lexemes from position `first` on into the arena, with an edge on each side.
static struct lexeme *take_from(struct scanner *scanner, int first)
{
    push_edge(scanner);
    size_t size = (size_t)(scanner->count - first) * sizeof *scanner->lexemes;
    size_t edge_size = EDGE_COUNT * sizeof *scanner->lexemes;
    struct lexeme *row = arena_allocate(&scanner->unit->arena, edge_size + size);
    scanner->count = first;
    memcpy(row, scanner->lexemes, edge_size);
    return memcpy(row + EDGE_COUNT, scanner->lexemes + first, size);
}

void scanner_end_line(struct scanner *scanner)
{
    int start = scanner->directive_start, word_count = scanner->count - start - 1;
    scanner->line_has_lexeme = false;
    scanner->directive_start = 0;
    if (!start)
        return;
    struct lexeme *words = take_from(scanner, start + 1), *hash = &scanner->lexemes[start];
    hash->kind = LEXEME_DIRECTIVE;
    hash->length = scanner->offset - hash->offset;
    bool was_skipping = scanner->is_skipping;
    follow_directive(scanner, hash, (struct span){words, words + word_count});
    enum directive_kind kind = hash->directive->kind;
    if (was_skipping && kind != DIRECTIVE_IF && kind != DIRECTIVE_ELSE && kind != DIRECTIVE_ENDIF)
        scanner->count--;
}

void scanner_finish(struct scanner *scanner, bool is_in_comment)
{
    struct source *source = scanner->source;
    scanner->offset = scanner->next_offset = source->length - 1;
    scanner->line = scanner->next_line - 1;
    scanner_end_line(scanner);
    int count = scanner->count - EDGE_COUNT;
    struct lexeme *row = take_from(scanner, EDGE_COUNT);
    source->lexemes = (struct span){row, row + count};
    free(scanner->lexemes);
    link_conditionals(scanner->unit, source);
    if (is_in_comment) {
        struct lexeme *opening = NEW(&scanner->unit->arena, struct lexeme);
        *opening = (struct lexeme){.text = "/*",
                                   .source = source,
                                   .offset = scanner->comment_offset,
                                   .length = 2,
                                   .line = scanner->comment_line};
        error_at(scanner->unit, only(opening), "this comment is never closed");
        hint(scanner->unit, "end it with '*/'");
    }
}
