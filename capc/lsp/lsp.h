// cap-lsp, the language server. It runs capc's own passes over each open file whenever its text changes.
#pragma once

#include "base/diagnostics.h"

#include <jansson.h>

struct document {
    struct document *next;
    char *uri, *path, *text;
    size_t length;
    json_int_t version;
    struct unit *unit;         // of the present text
    struct unit *last_whole;   // the last whose names could be resolved, for use while the text is half typed
    json_t *flags;             // for the C compiler, from compile_commands.json
    json_t *compiler_messages; // from the last save, until the next change
};

// protocol.c
void open_connection(void);
// Returns false at the end of the input. `*message` is NULL if it was no JSON.
bool receive(json_t **message);
// Takes the reference.
void send_message(json_t *message);
// Any bytes, as a JSON string: what is not UTF-8 is replaced.
json_t *json_text(const char *bytes);
// NULL if the URI names no local file.
char *path_of(const char *uri);
json_t *uri_of(const char *path);

// places.c. The protocol counts lines from 0, and columns in UTF-16 code units.
json_t *position_at(const struct source *source, int offset, int line);
json_t *range_of(struct span span);
json_t *location_of(struct span span);
int offset_of(const struct source *source, const json_t *position);
// The last lexeme that starts before the offset, or the edge before the first.
struct lexeme *lexeme_before(const struct source *source, int offset);

// documents.c
extern struct document *documents;
struct document *find_document(const json_t *parameters);
void open_document(const json_t *parameters);
void change_document(const json_t *parameters);
void save_document(const json_t *parameters);
void close_document(const json_t *parameters);
void close_all_documents(void);

// messages.c
void publish_messages(const struct document *document);
json_t *code_actions(struct document *document, const json_t *parameters);

// compiler.c
json_t *find_flags(const char *path);
void set_header_folders(const json_t *flags, struct unit *unit);
json_t *run_compiler(const struct document *document);

// features.c
json_t *find_definition(struct document *document, const json_t *parameters);
json_t *describe_word(struct document *document, const json_t *parameters);
json_t *complete_word(struct document *document, const json_t *parameters);

// outline.c
json_t *outline(struct document *document, const json_t *parameters);
