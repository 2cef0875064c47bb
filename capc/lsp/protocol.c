// JSON-RPC's frames, and the protocol's strings and URIs.
#include "base/files.h"
#include "lsp/lsp.h"
#include "problem.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static FILE *input;

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "cap-lsp: %s\n", reason);
    exit(STATUS_FAILURE);
}

// The C compiler inherits standard input, and must not read the editor's messages.
void open_connection(void)
{
    input = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "r");
    if (!input || !freopen("/dev/null", "r", stdin))
        give_up("cannot read standard input");
}

bool receive(json_t **message)
{
    static const char name[] = "Content-Length:";
    char line[1024];
    long length = -1;
    do {
        if (!fgets(line, sizeof line, input))
            return false;
        if (strncasecmp(line, name, strlen(name)) == 0)
            length = strtol(line + strlen(name), NULL, 10);
    } while (*line != '\r' && *line != '\n');
    if (length < 0 || length > LARGEST_SOURCE)
        give_up("each message needs a Content-Length, of at most 256 MiB");
    char *body = reallocate(NULL, (size_t)length + 1);
    bool is_whole = fread(body, 1, (size_t)length, input) == (size_t)length;
    *message = is_whole ? json_loadb(body, (size_t)length, JSON_ALLOW_NUL, NULL) : NULL;
    free(body);
    return is_whole;
}

void send_message(json_t *message)
{
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    char *body = json_dumps(message, JSON_COMPACT);
    json_decref(message);
    if (!body || printf("Content-Length: %zu\r\n\r\n%s", strlen(body), body) < 0 || fflush(stdout) != 0)
        give_up("cannot write to standard output");
    free(body);
}

json_t *json_text(const char *bytes)
{
    json_t *string = json_string(bytes);
    if (string)
        return string;
    struct text plain = {0};
    for (; *bytes; bytes++)
        text_add(&plain, *bytes & 0x80 ? "?" : bytes, 1);
    string = json_string(plain.bytes);
    free(plain.bytes);
    return string;
}

char *path_of(const char *uri)
{
    if (!starts_with(uri, "file://") || !(uri = strchr(uri + strlen("file://"), '/')))
        return NULL;
    struct text path = {0};
    for (; *uri; uri++) {
        char byte = *uri;
        if (byte == '%' && isxdigit((unsigned char)uri[1]) && isxdigit((unsigned char)uri[2])) {
            byte = (char)strtol((char[]){uri[1], uri[2], '\0'}, NULL, 16);
            uri += 2;
        }
        text_add(&path, &byte, 1);
    }
    return path.bytes;
}

// An open file keeps the editor's own spelling, which may lead through a link.
json_t *uri_of(const char *path)
{
    for (const struct document *document = documents; document; document = document->next)
        if (same(document->path, path) || is_same_file(document->path, path))
            return json_string(document->uri);
    struct arena arena = {0};
    struct text text = {0};
    text_format(&text, "file://");
    for (const char *at = real_path(&arena, path); *at; at++)
        text_format(&text, isalnum((unsigned char)*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", (unsigned char)*at);
    json_t *uri = json_string(text_finish(&text, &arena));
    arena_free(&arena);
    return uri;
}
