// Takes a unit through the passes, and finds its .ph headers.
#include "base/unit.h"

#include "base/diagnostics.h"
#include "base/files.h"

#include <errno.h>
#include <string.h>

void strings_add(struct strings *strings, struct arena *arena, const char *string)
{
    if (strings->count + 1 >= strings->room) {
        strings->room = 2 * strings->room + 8;
        const char **items = arena_allocate(arena, (size_t)strings->room * sizeof *items);
        for (int i = 0; i < strings->count; i++)
            items[i] = strings->items[i];
        strings->items = items;
    }
    strings->items[strings->count++] = string;
}

struct item *new_item(struct unit *unit, enum item_kind kind, struct span text)
{
    struct item *item = NEW(&unit->arena, struct item);
    *item = (struct item){.kind = kind, .text = text, .order = unit->item_count++};
    return item;
}

void keep_item(struct unit *unit, struct item *item)
{
    *(unit->last_item ? &unit->last_item->next : &unit->items) = item;
    unit->last_item = item->text.first->item = item;
}

struct routine *new_routine(struct unit *unit, const char *name, struct lexeme *brace)
{
    struct routine *routine = NEW(&unit->arena, struct routine);
    *routine = (struct routine){.name = name, .brace = brace};
    *(unit->last_routine ? &unit->last_routine->next : &unit->routines) = routine;
    return unit->last_routine = routine;
}

// Text that was pasted from a paper or a web page has these, and they look like spaces.
static void reject_no_break_spaces(struct unit *unit, struct source *source)
{
    for (struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
        if (is_word(at) && strstr(at->text, "\xC2\xA0")) {
            error_at(unit, only(at), "there is a no-break space (U+00A0) here");
            hint(unit, "replace each one with an ordinary space");
            return;
        }
    }
}

void read_source(struct unit *unit, struct source *source)
{
    int errors_before = unit->error_count;
    if (starts_with(source->text, "\xFF\xFE") || starts_with(source->text, "\xFE\xFF")) {
        struct lexeme *start = NEW(&unit->arena, struct lexeme);
        *start = (struct lexeme){.text = "", .source = source, .line = 1};
        error_at(unit, only(start), "this file is in UTF-16, which C compilers do not read: save it as UTF-8");
    } else {
        scan(unit, source);
        reject_no_break_spaces(unit, source);
    }
    if (unit->error_count == errors_before && match_brackets(unit, source))
        find_constructs(unit, source);
    else
        unit->is_incomplete = true;
}

bool analyse(struct unit *unit, struct source *source)
{
    unit->source = source;
    read_source(unit, source);
    if (!unit->is_incomplete) {
        resolve(unit);
        check(unit);
    }
    return unit->error_count == 0;
}

static const char *search(struct arena *arena, const struct strings *folders, const char *name)
{
    for (int i = 0; i < folders->count; i++) {
        const char *path = join_path(arena, folders->items[i], name);
        if (is_file(path))
            return path;
    }
    return NULL;
}

static const char *find_header(struct unit *unit, const struct source *from, const struct directive *include)
{
    struct arena *arena = &unit->arena;
    const char *path = NULL;
    if (include->is_quoted || *include->file_name == '/') {
        path = join_path(arena, folder_of(arena, from->path), include->file_name);
        if (!is_file(path))
            path = search(arena, &unit->quote_folders, include->file_name);
    }
    return path ? path : search(arena, &unit->include_folders, include->file_name);
}

static struct source *load_header(struct unit *unit, struct span place, const char *path)
{
    if (unit->include_depth == NESTING_LIMIT) {
        error_at(unit, place, "headers are nested more than %d deep", NESTING_LIMIT);
        return NULL;
    }
    struct source *header = (unit->load ? unit->load : load_source)(&unit->arena, path);
    if (!header)
        error_at(unit, place, "cannot read '%s': %s", path, strerror(errno));
    return header;
}

// A header is read once, however often it is included. The C preprocessor applies its guard.
void include_header(struct unit *unit, struct lexeme *directive)
{
    struct directive *include = directive->directive;
    struct span place = {include->words.first + 1, include->words.end};
    const char *path = find_header(unit, directive->source, include);
    if (!path) {
        if (is_conditional(directive))
            return; // the C compiler will complain if it matters
        error_at(unit, place, "cannot find the header '%s'", include->file_name);
        hint(unit, "name its folder with -I");
        unit->is_incomplete = true;
        return;
    }
    const char *identity = real_path(&unit->arena, path);
    include->header = table_get(&unit->headers, identity);
    if (include->header)
        return;
    struct source *header = include->header = load_header(unit, place, path);
    if (!header) {
        unit->is_incomplete = true;
        return;
    }
    table_set(&unit->headers, &unit->arena, identity, header);
    header->next = unit->source->next;
    unit->source->next = header;
    unit->include_depth++;
    read_source(unit, header);
    unit->include_depth--;
}
