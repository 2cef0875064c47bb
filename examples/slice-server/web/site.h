// What the server answers, path by path.
#pragma once

#include "budget.h"
#include "picture.h"
#include "scene.h"

#include <microhttpd.h>

enum { BUDGET_BYTES = 224 << 20 }; // the largest picture with no overlay needs at most 195 MiB

struct site {
    const struct scene *scene;
    char id[17]; // differs between any two scenes
    struct budget budget;
};

struct reply {
    unsigned status;
    const char *type;
    struct MHD_Response *response; // NULL if memory ran out
};

void site_init(struct site *site);
struct reply site_answer(struct site *site, struct MHD_Connection *connection, const char *method, const char *path);

struct reply reply_slice(struct site *site, struct MHD_Connection *connection, enum picture_format format);
struct reply reply_info(const struct site *site);
struct reply reply_value(const struct site *site, struct MHD_Connection *connection);

// One line of plain text.
struct reply reply_error(unsigned status, const char *format, ...) PRINTF_LIKE(2);

// For a problem from the slicer, which is also logged.
struct reply reply_failure(const struct problem *problem);
