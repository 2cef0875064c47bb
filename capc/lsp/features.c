// Definitions, hover and completion.
#include "lsp/symbols.h"

#include "base/files.h"

#include <string.h>

enum { MOST_LINES_SHOWN = 30, LONGEST_DETAIL = 24 }; // the latter in lexemes

static int cursor_of(const struct document *document, const json_t *parameters)
{
    return offset_of(document->unit->source, json_object_get(parameters, "position"));
}

// The word that the cursor is in or just after, or NULL.
static struct lexeme *word_at(const struct source *source, int offset)
{
    struct lexeme *at = lexeme_before(source, offset + 1);
    if (!is_word(at) && at->offset == offset)
        at--;
    return is_word(at) && offset <= at->offset + at->length ? at : NULL;
}

static void keep_first_match(const struct symbol *symbol, void *context)
{
    struct symbol *found = context;
    if (!found->kind && same(symbol->name, found->name))
        *found = *symbol;
}

// Returns the word, or NULL if it names nothing that is known.
static struct lexeme *look_up(const struct document *document, const json_t *parameters, struct symbol *symbol)
{
    struct lexeme *word = word_at(document->unit->source, cursor_of(document, parameters));
    if (!word)
        return NULL;
    *symbol = (struct symbol){.name = word->text};
    visit_symbols(document, word - 1, keep_first_match, symbol);
    return symbol->kind ? word : NULL;
}

// An operation of a header may be defined in another open file.
static struct lexeme *body_of(const struct operation *operation)
{
    if (operation->definition)
        return operation->definition->definition->signature.name;
    const struct lexeme *name = operation->signature.name;
    for (const struct document *document = documents; document; document = document->next) {
        const struct process *owner = table_get(&document->unit->processes, operation->owner->name->text);
        const struct operation *twin = owner ? table_get(&owner->operations_by_name, name->text) : NULL;
        if (twin && twin->definition && is_same_file(twin->signature.name->source->path, name->source->path))
            return twin->definition->definition->signature.name;
    }
    return NULL;
}

// From an operation's own definition, this leads to its declaration.
json_t *find_definition(struct document *document, const json_t *parameters)
{
    struct symbol symbol;
    struct lexeme *word = look_up(document, parameters, &symbol);
    if (!word || !symbol.place)
        return NULL;
    struct lexeme *body = symbol.operation && !is(word - 1, "::") ? body_of(symbol.operation) : NULL;
    return location_of(only(body ? body : symbol.place));
}

// With the comment lines above it, if it starts its line.
static const char *text_of(struct arena *arena, struct span declaration)
{
    const char *text = declaration.first->source->text, *start = text + declaration.first->offset;
    const char *end = text + declaration.end[-1].offset + declaration.end[-1].length,
               *line = text + line_start(declaration.first);
    for (bool goes_up = line + strspn(line, " \t#") == start; goes_up;) {
        start = line;
        if (line == text)
            break;
        for (line--; line > text && line[-1] != '\n';)
            line--;
        goes_up = starts_with(line + strspn(line, " \t"), "//");
    }
    const char *cut = start;
    for (int lines = 0; cut < end && lines < MOST_LINES_SHOWN; cut++)
        lines += *cut == '\n';
    return arena_format(arena, "%.*s%s", (int)(cut - start), start, cut < end ? "..." : "");
}

json_t *describe_word(struct document *document, const json_t *parameters)
{
    struct symbol symbol;
    struct lexeme *word = look_up(document, parameters, &symbol);
    if (!word)
        return NULL;
    struct arena arena = {0};
    const char *code = symbol.place ? text_of(&arena, symbol.declaration) : symbol.form,
               *help = symbol.help ? symbol.help : "";
    if (symbol.operation)
        help = arena_format(&arena, "A %s operation of `%s`.", symbol.operation->owner->members ? "parallel" : "leaf",
                            symbol.operation->owner->name->text);
    bool would_end_fence = strstr(code, "```");
    json_t *hover =
        json_pack("{s{ss so} so}", "contents", "kind", would_end_fence ? "plaintext" : "markdown", "value",
                  json_text(would_end_fence ? code : arena_format(&arena, "```cap\n%s\n```\n%s", code, help)), "range",
                  range_of(only(word)));
    arena_free(&arena);
    return hover;
}

struct completion {
    struct arena arena;
    struct table seen;
    json_t *items;
};

static void add_item(const struct symbol *symbol, void *context)
{
    struct completion *completion = context;
    if (table_get(&completion->seen, symbol->name))
        return;
    table_set(&completion->seen, &completion->arena, symbol->name, completion);
    struct span shown = symbol->declaration;
    if (shown.end - shown.first > LONGEST_DETAIL)
        shown.end = shown.first + LONGEST_DETAIL;
    json_array_append_new(completion->items,
                          json_pack("{so si so ss*}", "label", json_text(symbol->name), "kind", symbol->kind, "detail",
                                    json_text(symbol->place ? spell(&completion->arena, shown) : symbol->form),
                                    "documentation", symbol->help));
}

// Nothing is offered in a string, a comment or a directive, nor for a > or : that only begins a sign.
static bool is_in_code(const struct source *source, const struct lexeme *previous, int offset)
{
    int end = previous->kind == LEXEME_EDGE ? 0 : previous->offset + previous->length;
    if (end >= offset)
        return previous->kind != LEXEME_QUOTED && previous->kind != LEXEME_DIRECTIVE &&
               previous->kind != LEXEME_NUMBER && !is_any(previous, "> :");
    for (const char *at = source->text + end, *cursor = source->text + offset; at < cursor; at++)
        if (*at == '/' && (!(at = strstr(at + 2, at[1] == '/' ? "\n" : "*/")) || at++ >= cursor))
            return false;
    return true;
}

json_t *complete_word(struct document *document, const json_t *parameters)
{
    const struct source *source = document->unit->source;
    int offset = cursor_of(document, parameters);
    struct lexeme *previous = lexeme_before(source, offset);
    struct completion completion = {.items = json_array()};
    if (is_in_code(source, previous, offset))
        visit_symbols(document, previous - (is_word(previous) && offset <= previous->offset + previous->length),
                      add_item, &completion);
    arena_free(&completion.arena);
    return completion.items;
}
