// Reads and checks a view, and turns it into what the kernels take.
#include "view.h"

#include "parse.h"

#include <float.h>
#include <math.h>

const char *const view_field_names[] = {"center",   "right", "down",    "size", "window",
                                        "sampling", "time",  "outline", NULL};
const char *const style_field_names[] = {"window", "colours", "opacity", NULL};

static bool read_vector(const char *text, double vector[3], struct problem *problem)
{
    if (!parse_reals(text, vector, 3, 3, problem))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(vector[axis]) > FARTHEST_COORDINATE)
            return problem_set(problem, "%g is not between -%d and %d", vector[axis], FARTHEST_COORDINATE,
                               FARTHEST_COORDINATE);
    return true;
}

static bool read_size(const char *text, struct frame *frame, struct problem *problem)
{
    int64_t width, height;
    if (!parse_size(text, MOST_PIXELS_ALONG, &width, &height, problem))
        return false;
    frame->width = width;
    frame->height = height;
    return width * height <= MOST_PIXELS ||
           problem_set(problem, "%dx%d is more than %d pixels", frame->width, frame->height, MOST_PIXELS);
}

static bool read_window(const char *text, double window[2], struct problem *problem)
{
    if (!parse_reals(text, window, 2, 2, problem))
        return false;
    return window[0] < window[1] || problem_set(problem, "LOW, %g, is not below HIGH, %g", window[0], window[1]);
}

static bool read_sampling(const char *text, struct view *view, struct problem *problem)
{
    int choice = parse_choice(text, (const char *const[]){"linear", "nearest", "area", "area-nearest", NULL}, problem);
    view->nearest = choice % 2 == 1;
    view->by_area = choice >= 2;
    return choice >= 0;
}

static bool read_count(const char *text, int least, int most, int *count, struct problem *problem)
{
    int64_t value = 0;
    bool read = parse_integer(text, least, most, &value, problem);
    *count = (int)value;
    return read;
}

bool style_set(struct style *style, enum style_field field, const char *text, struct problem *problem)
{
    style->given[field] = true;
    if (field == STYLE_WINDOW)
        return read_window(text, style->window, problem);
    if (field == STYLE_COLOURS) {
        int choice = parse_choice(text, colour_map_names, problem);
        style->paint.colours = MAX(choice, 0);
        return choice >= 0;
    }
    double opacity;
    if (!parse_real(text, &opacity, problem))
        return false;
    style->paint.opacity = (float)opacity;
    return (opacity >= 0 && opacity <= 1) || problem_set(problem, "%g is not between 0 and 1", opacity);
}

bool view_set(struct view *view, enum view_field field, const char *text, struct problem *problem)
{
    view->given[field] = true;
    switch (field) {
    case VIEW_CENTER:
        return read_vector(text, view->frame.center, problem);
    case VIEW_RIGHT:
        return read_vector(text, view->frame.right, problem);
    case VIEW_DOWN:
        return read_vector(text, view->frame.down, problem);
    case VIEW_SIZE:
        return read_size(text, &view->frame, problem);
    case VIEW_WINDOW:
        return style_set(view->styles, STYLE_WINDOW, text, problem);
    case VIEW_TIME:
        return read_count(text, 0, MOST_TIMES, &view->time, problem);
    case VIEW_OUTLINE:
        return read_count(text, 1, WIDEST_OUTLINE, &view->outline, problem);
    default:
        return read_sampling(text, view, problem);
    }
}

static double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

static bool check_step(const char *name, const double step[3], int pixels, struct problem *problem)
{
    if (pixels > 1 && length_of(step) == 0)
        return problem_set(problem, "%s is zero", name);
    if ((pixels - 1) * length_of(step) > FARTHEST_COORDINATE)
        return problem_set(problem, "%s makes the picture span more than %d voxels", name, FARTHEST_COORDINATE);
    return true;
}

static bool are_parallel(const double a[3], const double b[3])
{
    double cross[3] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
    return length_of(cross) <= 1e-12 * length_of(a) * length_of(b);
}

bool view_check(const struct view *view, struct problem *problem)
{
    for (int field = VIEW_CENTER; field <= VIEW_SIZE; field++)
        if (!view->given[field])
            return problem_set(problem, "%s is missing", view_field_names[field]);
    const struct frame *frame = &view->frame;
    if (!check_step("right", frame->right, frame->width, problem) ||
        !check_step("down", frame->down, frame->height, problem))
        return false;
    if (frame->width > 1 && frame->height > 1 && are_parallel(frame->right, frame->down))
        return problem_set(problem, "down is parallel to right, so they make no plane");
    return true;
}

static float saturate(double value)
{
    return (float)fmax(-FLT_MAX, fmin(value, FLT_MAX));
}

// `from` and `to` become levels 0 and 255.
static struct rendering rendering_of(const struct manifest *manifest, double from, double to)
{
    const struct meaning *meaning = &manifest->meaning;
    return (struct rendering){.type = manifest->layout.type,
                              .black = saturate((from - meaning->intercept) / meaning->slope),
                              .gain = saturate(255 * meaning->slope / (to - from))};
}

static struct rendering scan_rendering(const struct style *style, const struct manifest *manifest)
{
    double window[2] = {style->window[0], style->window[1]};
    bool inverted = manifest->meaning.inverted;
    if (!style->given[STYLE_WINDOW] && has_8_bits(manifest->layout.type) && !inverted)
        return (struct rendering){.type = manifest->layout.type, .gain = 1};
    if (!style->given[STYLE_WINDOW])
        default_window(manifest, window);
    return rendering_of(manifest, window[inverted], window[!inverted]);
}

// An overlay fills its outer voxels, as the scan does when it is sampled by area.
static struct cut cut_of(const struct view *view, const struct layer *layer, struct rendering rendering, int time)
{
    const struct layout *layout = &layer->manifest.layout;
    struct frame frame = view->frame;
    affine_apply(&layer->from_scan, view->frame.center, 1, frame.center);
    affine_apply(&layer->from_scan, view->frame.right, 0, frame.right);
    affine_apply(&layer->from_scan, view->frame.down, 0, frame.down);
    bool are_labels = rendering.pixel == PIXEL_LABEL;
    int level = view->by_area && (layout->labels || !are_labels) ? level_for(&frame, layout) : 0;
    double border = view->by_area || rendering.pixel != PIXEL_LEVELS ? 0.5 : 0;
    rendering.nearest = view->nearest || are_labels;
    return (struct cut){*layout,
                        layer->first_disk,
                        plane_through(&frame, layout, level, border),
                        rendering,
                        {.level = level, .time = time}};
}

static void add_overlay(const struct view *view, const struct scene *scene, int number, struct order *order)
{
    const struct layer *layer = &scene->layers[number];
    const struct style *asked = &view->styles[number], *own = &layer->style;
    const double *window = (asked->given[STYLE_WINDOW] ? asked : own)->window;
    struct paint paint = {(asked->given[STYLE_COLOURS] ? asked : own)->paint.colours,
                          (asked->given[STYLE_OPACITY] ? asked : own)->paint.opacity};
    int time = layer_time(scene, layer, view->time);
    if (paint.opacity == 0 || time < 0)
        return;
    bool are_labels = paint.colours == COLOURS_LABELS;
    struct rendering rendering =
        are_labels ? rendering_of(&layer->manifest, 0, 255) : rendering_of(&layer->manifest, window[0], window[1]);
    rendering.pixel = are_labels ? PIXEL_LABEL : PIXEL_SHADE;
    order->blend.paints[order->blend.sheets] = paint;
    order->cuts[order->blend.sheets++] = cut_of(view, layer, rendering, time);
}

bool view_order(const struct view *view, const struct scene *scene, struct picture_settings picture,
                struct order *order, struct problem *problem)
{
    if (!scene_check_time(scene, view->time, problem))
        return false;
    const struct layer *scan = scene->layers;
    int channels = sample_channels(scan->manifest.layout.type);
    *order = (struct order){.blend = {.sheets = 1, .scan_channels = channels, .outline = MAX(view->outline, 1)}};
    order->cuts[0] =
        cut_of(view, scan, scan_rendering(view->styles, &scan->manifest), layer_time(scene, scan, view->time));
    for (int number = 1; number < scene->count; number++)
        add_overlay(view, scene, number, order);

    if (picture.shape.channels || order->blend.sheets > 1)
        channels = picture.shape.channels ? picture.shape.channels : 3;
    picture.shape = (struct picture_shape){view->frame.width, view->frame.height, channels, 8};
    picture.strip_rows = picture_strip_rows(&picture.shape);
    order->blend.picture = picture;
    return true;
}
