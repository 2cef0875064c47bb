// Answers /slice.*. A request holds its share of the budget from before the slice is cut until its last byte is sent.
#include "site.h"

#include "parse.h"
#include "slicer.h"
#include "view.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_SECONDS = 30 };

struct query {
    int layers;
    struct view view;
    bool wrong;
    struct problem problem;
};

struct body {
    struct budget *budget;
    size_t taken;
    struct loan pixels;
    void *encoded;
    char header[32];
};

// An overlay's parameters end in its number, from 1. Returns the field, or -1.
static int style_field_in(const char *name, int *number)
{
    _Static_assert(MOST_OVERLAYS <= 9, "the number is one digit");
    for (int field = 0; field < STYLE_FIELDS; field++) {
        size_t length = strlen(style_field_names[field]);
        if (strncasecmp(name, style_field_names[field], length) == 0 && name[length] >= '1' && name[length] <= '9' &&
            !name[length + 1]) {
            *number = name[length] - '0';
            return field;
        }
    }
    return -1;
}

// Other parameters are ignored, as is usual on the web.
static enum MHD_Result read_parameter(void *context, enum MHD_ValueKind kind, const char *name, size_t name_length,
                                      const char *text, size_t length)
{
    (void)kind, (void)name_length;
    struct query *query = context;
    struct problem *problem = &query->problem;
    int number = 0, field = parse_choice(name, view_field_names, problem);
    if (field < 0 && (field = style_field_in(name, &number)) < 0)
        return MHD_YES;
    text = text ? text : "";
    if (strlen(text) != length)
        problem_set(problem, "it holds a NUL");
    else if (number >= query->layers)
        problem_set(problem, "there is no overlay %d", number);
    else if (number ? style_set(&query->view.styles[number], field, text, problem)
                    : view_set(&query->view, field, text, problem))
        return MHD_YES;
    problem_set(problem, "%s: %s", name, problem->text);
    query->wrong = true;
    return MHD_NO;
}

static bool has_hung_up(struct MHD_Connection *connection)
{
    struct pollfd peer = {MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, POLLRDHUP,
                          0};
    return poll(&peer, 1, 0) > 0;
}

// A client that left while it waited gets no slice.
static bool admit(struct budget *budget, size_t bytes, struct MHD_Connection *connection)
{
    if (budget_take(budget, bytes, 0))
        return true;
    if (!budget_take(budget, bytes, PATIENCE_SECONDS))
        return false;
    bool gone = has_hung_up(connection);
    if (gone)
        budget_give(budget, bytes);
    return !gone;
}

static void keep_only(struct body *body, size_t bytes)
{
    if (bytes < body->taken) {
        budget_give(body->budget, body->taken - bytes);
        body->taken = bytes;
    }
}

static void release_body(void *context)
{
    struct body *body = context;
    loan_return(&body->pixels);
    free(body->encoded);
    keep_only(body, 0);
    free(body);
}

static bool needs_no_packing(const struct blend *blend)
{
    return blend->picture.format == PICTURE_PNM && blend_is_plain(blend);
}

// Both return the number of pieces, or 0 with a problem.
static int cut_bare(const struct order *order, struct body *body, struct MHD_IoVec pieces[2], struct problem *problem)
{
    const struct picture_shape *shape = &order->blend.picture.shape;
    if (!slicer_cut(order, &body->pixels, problem))
        return 0;
    int length = sprintf(body->header, "P%d\n%d %d\n255\n", shape->channels == 1 ? 5 : 6, shape->width, shape->height);
    pieces[0] = (struct MHD_IoVec){body->header, length};
    pieces[1] = (struct MHD_IoVec){body->pixels.bytes, picture_row_bytes(shape) * shape->height};
    return 2;
}

static int cut_packed(const struct order *order, struct body *body, struct MHD_IoVec pieces[2], struct problem *problem)
{
    struct picture_writer *writer = picture_create(NULL, &order->blend.picture, problem);
    if (writer && slicer_draw(order, writer, problem))
        pieces->iov_base = body->encoded = picture_finish_in_memory(writer, &pieces->iov_len, problem);
    else
        picture_abandon(writer);
    return body->encoded ? 1 : 0;
}

static struct reply reply_order(const struct order *order, struct body *body)
{
    static const char *const types[] = {
        [PICTURE_PNG] = "image/png", [PICTURE_JPEG] = "image/jpeg", [PICTURE_PNM] = "image/x-portable-anymap"};
    struct problem problem;
    struct MHD_IoVec pieces[2];
    int count = (needs_no_packing(&order->blend) ? cut_bare : cut_packed)(order, body, pieces, &problem);
    keep_only(body, count ? pieces[count - 1].iov_len : 0);
    struct MHD_Response *response = count ? MHD_create_response_from_iovec(pieces, count, release_body, body) : NULL;
    if (!response)
        release_body(body);
    return count ? (struct reply){MHD_HTTP_OK, types[order->blend.picture.format], response} : reply_failure(&problem);
}

// The sheets, the picture and a copy of it, and the extents on their way.
static size_t memory_for(const struct order *order)
{
    const struct blend *blend = &order->blend;
    size_t row = (needs_no_packing(blend) ? 1 : 2) * picture_row_bytes(&blend->picture.shape), extent = 0;
    for (int sheet = 0; sheet < blend->sheets; sheet++) {
        row += sheet_row_bytes(blend, sheet);
        extent = MAX(extent, layout_extent_bytes(&order->cuts[sheet].layout));
    }
    return row * blend->picture.shape.height + (size_t)errands_in_flight(order) * ERRAND_EXTENTS * extent;
}

struct reply reply_slice(struct site *site, struct MHD_Connection *connection, enum picture_format format)
{
    struct query query = {.layers = site->scene->count};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_parameter, &query);
    struct picture_settings settings = {.format = format, .quality = 85, .fast = true};
    struct order order;
    if (query.wrong || !view_check(&query.view, &query.problem) ||
        !view_order(&query.view, site->scene, settings, &order, &query.problem))
        return reply_error(MHD_HTTP_BAD_REQUEST, "%s", query.problem.text);
    size_t needed = memory_for(&order);
    if (needed > BUDGET_BYTES)
        return reply_error(MHD_HTTP_BAD_REQUEST, "size: with its overlays it needs %zu MiB, and the server has %d",
                           needed >> 20, BUDGET_BYTES >> 20);

    struct body *body = malloc(sizeof *body);
    if (!body || !admit(&site->budget, needed, connection)) {
        free(body);
        return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "the server is busy or stopping; try again");
    }
    *body = (struct body){.budget = &site->budget, .taken = needed};
    return reply_order(&order, body);
}
