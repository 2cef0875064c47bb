// Routes requests. A path is only ever compared with fixed names: none reaches the file system.
#include "site.h"

#include "store/stripe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// They end with a NULL name.
extern const struct embedded {
    const char *name, *text;
} page_files[];

// Ids are random, so any mixing that minds their order will do.
void site_init(struct site *site)
{
    uint64_t id = 0;
    for (int i = 0; i < site->scene->count; i++)
        id = id * 31 + site->scene->layers[i].manifest.layout.id;
    snprintf(site->id, sizeof site->id, "%016" PRIx64, id);
    budget_init(&site->budget, BUDGET_BYTES);
}

static struct reply reply_line(unsigned status, char *line)
{
    return (struct reply){status, "text/plain; charset=utf-8",
                          MHD_create_response_from_buffer(strlen(line), line, MHD_RESPMEM_MUST_COPY)};
}

struct reply reply_error(unsigned status, const char *format, ...)
{
    char line[sizeof(struct problem) + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    memcpy(line + strlen(line), "\n", sizeof "\n");
    return reply_line(status, line);
}

struct reply reply_failure(const struct problem *problem)
{
    bool is_in_store = strncmp(problem->text, EXTENT_PROBLEM, strlen(EXTENT_PROBLEM)) == 0;
    cli_note("%s", problem->text);
    return reply_error(is_in_store ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
                       problem->text);
}

static const char *type_of(const char *name)
{
    const char *ending = strrchr(name, '.');
    return strcmp(ending, ".html") == 0  ? "text/html; charset=utf-8"
           : strcmp(ending, ".css") == 0 ? "text/css; charset=utf-8"
           : strcmp(ending, ".svg") == 0 ? "image/svg+xml"
                                         : "text/javascript; charset=utf-8";
}

static struct reply reply_asset(const char *path)
{
    const char *name = strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/');
    for (const struct embedded *asset = page_files; asset->name; asset++)
        if (strcmp(name, asset->name) == 0)
            return (struct reply){
                MHD_HTTP_OK, type_of(name),
                MHD_create_response_from_buffer(strlen(asset->text), (void *)asset->text, MHD_RESPMEM_PERSISTENT)};
    return reply_error(MHD_HTTP_NOT_FOUND, "not found: try /, /info, /value, /slice.png, /slice.jpg or /slice.pnm");
}

struct reply site_answer(struct site *site, struct MHD_Connection *connection, const char *method, const char *path)
{
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return reply_error(MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are allowed");
    const char *id = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "id");
    if (id && strcmp(id, site->id) != 0)
        return reply_error(MHD_HTTP_CONFLICT, "id: the server now shows another volume");
    if (strcmp(path, "/slice.png") == 0)
        return reply_slice(site, connection, PICTURE_PNG);
    if (strcmp(path, "/slice.jpg") == 0)
        return reply_slice(site, connection, PICTURE_JPEG);
    if (strcmp(path, "/slice.pnm") == 0)
        return reply_slice(site, connection, PICTURE_PNM);
    if (strcmp(path, "/info") == 0)
        return reply_info(site);
    if (strcmp(path, "/value") == 0)
        return reply_value(site, connection);
    return reply_asset(path);
}
