// Answers /info and /value, in JSON.
#include "site.h"

#include "parse.h"
#include "slicer.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct reply reply_json(json_t *json)
{
    char *text = json_dumps(json, JSON_REAL_PRECISION(DBL_DIG));
    json_decref(json);
    return (struct reply){MHD_HTTP_OK, "application/json",
                          text ? MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE) : NULL};
}

// JSON has no NaN or infinity, so they are strings, which JavaScript's Number and Python's float both read.
static json_t *number(double value)
{
    if (!isfinite(value))
        return json_string(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}

// Voxels and their scales are floats at best: 0.1, and not 0.100000001490116. Whole numbers keep all their digits.
static json_t *voxel_value(double value)
{
    for (int digits = 1; digits <= FLT_DECIMAL_DIG && value != floor(value); digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtof(text, NULL) == (float)value)
            return number(strtod(text, NULL));
    }
    return number(value);
}

static json_t *list(json_t *(*each)(double), const double *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, each(values[i]));
    return array;
}

// Ends that floats cannot tell apart stay as they are.
static json_t *window_list(const double window[2])
{
    return list((float)window[0] < (float)window[1] ? voxel_value : number, window, 2);
}

static json_t *describe_layer(const struct layer *layer, const double window[2])
{
    const struct layout *layout = &layer->manifest.layout;
    char *name = layer_name(layer);
    json_t *json = json_pack("{ss s[iii] ss so so}", "name", name, "size", layout->size[0], layout->size[1],
                             layout->size[2], "type", sample_type_names[layout->type], "range",
                             list(voxel_value, layer->manifest.meaning.range, 2), "window", window_list(window));
    free(name);
    return json;
}

static json_t *describe_overlays(const struct scene *scene)
{
    json_t *overlays = json_array();
    for (const struct layer *layer = scene->layers + 1; layer < scene->layers + scene->count; layer++) {
        json_t *json = describe_layer(layer, layer->style.window);
        json_object_set_new(json, "colours", json_string(colour_map_names[layer->style.paint.colours]));
        json_object_set_new(json, "opacity", voxel_value(layer->style.paint.opacity));
        json_array_append_new(overlays, json);
    }
    return overlays;
}

static json_t *describe_colour_maps(void)
{
    json_t *maps = json_object();
    for (int map = 0; colour_map_names[map]; map++) {
        json_t *stops = json_array();
        for (int stop = 0; stop < colour_stops[map].count; stop++)
            json_array_append_new(stops, json_sprintf("#%06x", colour_stops[map].colours[stop]));
        json_object_set_new(maps, colour_map_names[map], stops);
    }
    return maps;
}

struct reply reply_info(const struct site *site)
{
    const struct manifest *scan = &site->scene->layers->manifest, *clock = &scene_clock(site->scene)->manifest;
    const struct meaning *meaning = &scan->meaning;
    double window[2], contrast[2];
    default_window(scan, window);
    suitable_window(scan, contrast);
    json_t *spacing = json_array(), *to_world = json_array();
    for (int axis = 0; axis < 3; axis++) {
        json_array_append_new(spacing, voxel_value(affine_spacing(&meaning->to_world, axis)));
        json_array_append_new(to_world, list(number, meaning->to_world.rows[axis], 4));
    }
    json_t *info = describe_layer(site->scene->layers, window);
    // clang-format off
    json_object_update_new(info, json_pack("{ss si so sb so so sb ss? s[iii] si si si so so so so}",
        "id", site->id,
        "channels", sample_channels(scan->layout.type),
        "contrast", window_list(contrast),
        "inverted", meaning->inverted,
        "spacing", spacing,
        "to_world", to_world,
        "oriented", meaning->oriented,
        "unit", meaning->in_millimetres ? "mm" : NULL,
        "extent", EXTENT_X, EXTENT_Y, EXTENT_Z,
        "disks", scan->layout.disks,
        "levels", scan->layout.levels,
        "times", clock->layout.times,
        "start_time", voxel_value(clock->meaning.start_time),
        "time_step", voxel_value(clock->meaning.time_step),
        "overlays", describe_overlays(site->scene),
        "colour_maps", describe_colour_maps()));
    // clang-format on
    return reply_json(info);
}

// Null outside the layer, and NULL with a problem.
static json_t *value_at(const struct scene *scene, const struct layer *layer, const double point[3], int time,
                        struct problem *problem)
{
    const struct manifest *manifest = &layer->manifest;
    int voxel[3], own_time = layer_time(scene, layer, time);
    double channels[3];
    if (own_time < 0 || !layer_voxel(layer, point, voxel))
        return json_null();
    struct loan voxels;
    if (!slicer_fetch(layer, extent_holding(voxel, own_time), &voxels, problem))
        return NULL;
    read_voxel(manifest->layout.type, voxels.bytes, voxel, channels);
    loan_return(&voxels);
    channels[0] = channels[0] * manifest->meaning.slope + manifest->meaning.intercept; // colour is never scaled
    return layer == scene->layers ? list(voxel_value, channels, sample_channels(manifest->layout.type))
                                  : voxel_value(channels[0]);
}

struct reply reply_value(const struct site *site, struct MHD_Connection *connection)
{
    const struct scene *scene = site->scene;
    const char *at = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "at");
    const char *time = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "time");
    struct problem problem;
    struct view view = {0};
    double point[3];
    if (!at)
        return reply_error(MHD_HTTP_BAD_REQUEST, "at is missing");
    if (!parse_reals(at, point, 3, 3, &problem))
        return reply_error(MHD_HTTP_BAD_REQUEST, "at: %s", problem.text);
    if (time && !view_set(&view, VIEW_TIME, time, &problem))
        return reply_error(MHD_HTTP_BAD_REQUEST, "time: %s", problem.text);
    if (!scene_check_time(scene, view.time, &problem))
        return reply_error(MHD_HTTP_BAD_REQUEST, "%s", problem.text);

    json_t *answer = scene->count > 1 ? json_pack("{sn s[]}", "value", "overlays") : json_object();
    for (int i = 0; i < scene->count; i++) {
        json_t *value = value_at(scene, &scene->layers[i], point, view.time, &problem);
        if (!value) {
            json_decref(answer);
            return reply_failure(&problem);
        }
        if (i == 0)
            json_object_set_new(answer, "value", value);
        else
            json_array_append_new(json_object_get(answer, "overlays"), value);
    }
    return reply_json(answer);
}
