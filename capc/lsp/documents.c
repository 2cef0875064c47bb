// The files that the editor has open. Their text counts, not what is on disk, also where another includes them.
#include "base/files.h"
#include "lsp/lsp.h"

#include <stdlib.h>
#include <string.h>

struct document *documents;

static const json_t *field_of(const json_t *parameters, const char *name)
{
    return json_object_get(json_object_get(parameters, "textDocument"), name);
}

struct document *find_document(const json_t *parameters)
{
    const char *uri = json_string_value(field_of(parameters, "uri"));
    struct document *document = uri ? documents : NULL;
    while (document && !same(document->uri, uri))
        document = document->next;
    return document;
}

static struct source *source_of(struct arena *arena, const struct document *document, const char *path)
{
    struct source *source = source_from_text(arena, arena_format(arena, "%s", path), document->text, document->length);
    source->counts_byte_order_mark = starts_with(document->text, "\xEF\xBB\xBF");
    return source;
}

static struct source *load_open_or_saved(struct arena *arena, const char *path)
{
    for (const struct document *document = documents; document; document = document->next)
        if (is_same_file(document->path, path))
            return source_of(arena, document, path);
    return load_source(arena, path);
}

static void free_unit(struct unit *unit)
{
    if (unit)
        arena_free(&unit->arena);
    free(unit);
}

static void analyse_document(struct document *document)
{
    struct unit *unit = reallocate(NULL, sizeof *unit);
    *unit = (struct unit){.load = load_open_or_saved};
    set_header_folders(document->flags, unit);
    analyse(unit, source_of(&unit->arena, document, document->path));
    if (document->unit != document->last_whole)
        free_unit(document->unit);
    document->unit = unit;
    if (!unit->is_incomplete) {
        free_unit(document->last_whole);
        document->last_whole = unit;
    }
}

static void update_includers(const char *path, const struct document *itself)
{
    for (struct document *document = has_extension(path, ".ph") ? documents : NULL; document;
         document = document->next) {
        if (document == itself)
            continue;
        analyse_document(document);
        publish_messages(document);
    }
}

static void set_compiler_messages(struct document *document, json_t *messages)
{
    json_decref(document->compiler_messages);
    document->compiler_messages = messages;
}

static void set_text(struct document *document, const json_t *text, const json_t *parameters)
{
    document->length = json_string_length(text);
    document->text = reallocate(document->text, document->length + 1);
    memcpy(document->text, json_string_value(text), document->length + 1);
    document->version = json_integer_value(field_of(parameters, "version"));
    set_compiler_messages(document, NULL);
}

static void check_as_saved(struct document *document)
{
    json_decref(document->flags);
    document->flags = find_flags(document->path);
    analyse_document(document);
    set_compiler_messages(document, run_compiler(document));
    publish_messages(document);
    update_includers(document->path, document);
}

void open_document(const json_t *parameters)
{
    const char *uri = json_string_value(field_of(parameters, "uri"));
    if (!uri || !json_is_string(field_of(parameters, "text")))
        return;
    struct document *document = find_document(parameters);
    if (!document) {
        char *path = path_of(uri);
        document = reallocate(NULL, sizeof *document);
        *document = (struct document){.next = documents, .uri = strdup(uri), .path = path ? path : strdup(uri)};
        documents = document;
    }
    set_text(document, field_of(parameters, "text"), parameters);
    check_as_saved(document);
}

void change_document(const json_t *parameters)
{
    struct document *document = find_document(parameters);
    const json_t *changes = json_object_get(parameters, "contentChanges");
    const json_t *text = json_object_get(json_array_get(changes, json_array_size(changes) - 1), "text");
    if (!document || !json_is_string(text))
        return;
    set_text(document, text, parameters);
    analyse_document(document);
    publish_messages(document);
    update_includers(document->path, document);
}

void save_document(const json_t *parameters)
{
    struct document *document = find_document(parameters);
    if (document)
        check_as_saved(document);
}

static void unlist(const struct document *document)
{
    struct document **link = &documents;
    while (*link != document)
        link = &(*link)->next;
    *link = document->next;
}

static void free_document(struct document *document)
{
    if (document->unit != document->last_whole)
        free_unit(document->unit);
    free_unit(document->last_whole);
    json_decref(document->flags);
    json_decref(document->compiler_messages);
    free(document->uri);
    free(document->path);
    free(document->text);
    free(document);
}

void close_document(const json_t *parameters)
{
    struct document *document = find_document(parameters);
    if (!document)
        return;
    unlist(document);
    publish_messages(&(struct document){.uri = document->uri, .version = document->version});
    update_includers(document->path, NULL);
    free_document(document);
}

void close_all_documents(void)
{
    while (documents) {
        struct document *document = documents;
        unlist(document);
        free_document(document);
    }
}
