// cap-lsp: answers an editor's requests, one at a time, on standard input and output.
#include "lsp/lsp.h"
#include "problem.h"

#include <stdio.h>

static const char help[] = "Usage: cap-lsp [OPTION]\n"
                           "Serve the Language Server Protocol for CAP sources, on standard input and output.\n"
                           "An editor starts it.\n"
                           "\n"
                           "Options:\n"
                           "  --stdio     accepted, since some editors give it\n"
                           "  --help      print this help and exit\n"
                           "  --version   print the version and exit\n";

enum { PARSE_ERROR = -32700, INVALID_REQUEST = -32600, METHOD_NOT_FOUND = -32601, NOT_INITIALISED = -32002 };
enum state { STARTING, SERVING, SHUT_DOWN };

static const struct {
    const char *method;
    void (*notice)(const json_t *parameters);
    json_t *(*answer)(struct document *document, const json_t *parameters);
} handlers[] = {
    {"textDocument/didOpen", open_document, NULL},      {"textDocument/didChange", change_document, NULL},
    {"textDocument/didSave", save_document, NULL},      {"textDocument/didClose", close_document, NULL},
    {"textDocument/definition", NULL, find_definition}, {"textDocument/hover", NULL, describe_word},
    {"textDocument/completion", NULL, complete_word},   {"textDocument/documentSymbol", NULL, outline},
    {"textDocument/codeAction", NULL, code_actions},
};

static void reply(json_t *id, json_t *result)
{
    send_message(json_pack("{sO so?}", "id", id, "result", result));
}

static void refuse(json_t *id, int code, const char *reason)
{
    send_message(json_pack("{sO? s{si ss}}", "id", id, "error", "code", code, "message", reason));
}

static json_t *capabilities(void)
{
    enum { WHOLE_TEXT = 1 };
    return json_pack("{s{s{sb si sb} sb sb sb s{s[s]} s{s[sss]}} s{ss ss}}", "capabilities", "textDocumentSync",
                     "openClose", true, "change", WHOLE_TEXT, "save", true, "definitionProvider", true, "hoverProvider",
                     true, "documentSymbolProvider", true, "codeActionProvider", "codeActionKinds", "quickfix",
                     "completionProvider", "triggerCharacters", ".", ">", ":", "serverInfo", "name", "cap-lsp",
                     "version", PROJECT_VERSION);
}

static void dispatch(const char *method, json_t *id, const json_t *parameters)
{
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (!same(method, handlers[i].method) || !id != !handlers[i].answer)
            continue;
        struct document *document = find_document(parameters);
        if (id)
            reply(id, document ? handlers[i].answer(document, parameters) : NULL);
        else
            handlers[i].notice(parameters);
        return;
    }
    if (id)
        refuse(id, METHOD_NOT_FOUND, "cap-lsp has no such method");
}

// Returns false when the editor says to exit.
static bool handle(const json_t *message, enum state *state)
{
    json_t *id = json_object_get(message, "id");
    const char *method = json_string_value(json_object_get(message, "method"));
    if (!method) {
        refuse(id, message ? INVALID_REQUEST : PARSE_ERROR,
               message ? "the message names no method" : "the message is not JSON");
    } else if (same(method, "exit")) {
        return false;
    } else if (id && *state == STARTING && same(method, "initialize")) {
        reply(id, capabilities());
        *state = SERVING;
    } else if (id && *state != SERVING) {
        refuse(id, *state == STARTING ? NOT_INITIALISED : INVALID_REQUEST,
               *state == STARTING ? "initialize comes first" : "cap-lsp has been shut down");
    } else if (id && same(method, "shutdown")) {
        reply(id, NULL);
        *state = SHUT_DOWN;
    } else if (*state == SERVING) {
        dispatch(method, id, json_object_get(message, "params"));
    }
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (same(argv[i], "--stdio"))
            continue;
        if (!is_among(argv[i], "--help -h --version")) {
            fprintf(stderr, "cap-lsp: unknown option '%s'\nTry 'cap-lsp --help'.\n", argv[i]);
            return STATUS_USAGE;
        }
        fputs(same(argv[i], "--version") ? "cap-lsp " PROJECT_VERSION "\n" : help, stdout);
        cli_flush_stdout();
        return 0;
    }
    open_connection();
    enum state state = STARTING;
    json_t *message;
    for (bool goes_on = true; goes_on && receive(&message); json_decref(message))
        goes_on = handle(message, &state);
    close_all_documents();
    return state == SHUT_DOWN ? 0 : STATUS_FAILURE;
}
