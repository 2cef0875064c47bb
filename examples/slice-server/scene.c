#include "scene.h"

#include "text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const float usual_opacity = 0.6F;

char *layer_name(const struct layer *layer)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", layer->path ? layer->path : "phantom");
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return as_utf8(basename(path));
}

void default_window(const struct manifest *manifest, double window[2])
{
    const struct meaning *meaning = &manifest->meaning;
    if (has_8_bits(manifest->layout.type)) {
        window[meaning->slope < 0] = meaning->intercept;
        window[meaning->slope > 0] = meaning->intercept + 255 * meaning->slope;
    } else if (meaning->range[0] < meaning->range[1]) {
        memcpy(window, meaning->range, sizeof meaning->range);
    } else {
        window[0] = fmin(meaning->range[0], 0);
        window[1] = meaning->range[0] == 0 ? 1 : fmax(meaning->range[0], 0);
    }
}

void suitable_window(const struct manifest *manifest, double window[2])
{
    memcpy(window, manifest->meaning.contrast, sizeof manifest->meaning.contrast);
    if (!(window[0] < window[1]))
        default_window(manifest, window);
}

static bool runs_along_the_world(const struct affine *map)
{
    for (int i = 0; i < 9; i++)
        if (i / 3 == i % 3 ? map->rows[i / 3][i % 3] <= 0 : map->rows[i / 3][i % 3] != 0)
            return false;
    return true;
}

// Such a file gives only its spacing.
static bool has_no_place(const struct meaning *meaning)
{
    const struct affine *filed = &meaning->as_filed;
    return (!meaning->oriented || meaning->placed_by_hand) && runs_along_the_world(filed) && filed->rows[0][3] == 0 &&
           filed->rows[1][3] == 0 && filed->rows[2][3] == 0;
}

// A map refers to its scan's file, whatever --spacing and --axes have made of that since.
static bool place(const struct manifest *scan, struct layer *layer, struct problem *problem)
{
    const struct meaning *under = &scan->meaning, *over = &layer->manifest.meaning;
    bool scan_floats = has_no_place(under), layer_floats = has_no_place(over);
    if (over->placed_by_hand && over->oriented == under->oriented)
        layer->from_scan = affine_between(&under->to_world, &over->to_world);
    else if ((scan_floats || layer_floats) &&
             memcmp(scan->layout.size, layer->manifest.layout.size, sizeof scan->layout.size) == 0)
        layer->from_scan = affine_identity;
    else if (scan_floats == layer_floats || (scan_floats && runs_along_the_world(&over->as_filed)))
        layer->from_scan = affine_between(&under->as_filed, &over->as_filed);
    else
        return problem_set(problem, "cannot be placed: %s has no orientation, and their sizes differ",
                           layer_floats ? "it" : "the scan");
    return true;
}

// By the box around the scan, in the layer's voxels. The bounds on the scale keep a plane within what doubles resolve.
static bool check_overlap(const struct layout *scan, const struct layer *layer, struct problem *problem)
{
    static const double most_scale = 1e4;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = layer->from_scan.rows[axis];
        double middle = row[3] - (layer->manifest.layout.size[axis] - 1) / 2.0, reach = 0;
        for (int along = 0; along < 3; along++) {
            if (!(fabs(row[along]) <= most_scale))
                return problem_set(problem, "its voxels are over %g times as fine as the scan's", most_scale);
            middle += row[along] * (scan->size[along] - 1) / 2;
            reach += fabs(row[along]) * scan->size[along] / 2;
        }
        if (!(fabs(middle) < reach + layer->manifest.layout.size[axis] / 2.0))
            return problem_set(problem, "by its geometry, it lies wholly outside the scan");
    }
    return true;
}

static void complete_style(struct layer *layer)
{
    struct style *style = &layer->style;
    if (!style->given[STYLE_WINDOW])
        suitable_window(&layer->manifest, style->window);
    if (!style->given[STYLE_COLOURS])
        style->paint.colours = layer->manifest.meaning.like_labels ? COLOURS_LABELS : COLOURS_VIRIDIS;
    if (!style->given[STYLE_OPACITY])
        style->paint.opacity = style->paint.colours == COLOURS_LABELS ? 1 : usual_opacity;
}

bool scene_arrange(struct scene *scene, struct problem *problem)
{
    const struct manifest *scan = &scene->layers->manifest;
    scene->layers->from_scan = affine_identity;
    for (struct layer *layer = scene->layers + 1; layer < scene->layers + scene->count; layer++) {
        if (layer->manifest.layout.type == SAMPLE_RGB)
            return problem_set(problem, "%s: an overlay has one value in each voxel, and this has colours",
                               layer->path);
        if (!place(scan, layer, problem) || !check_overlap(&scan->layout, layer, problem))
            return problem_set(problem, "%s: %s", layer->path, problem->text);
        complete_style(layer);
    }
    return true;
}

const struct layer *scene_clock(const struct scene *scene)
{
    for (int i = 0; i < scene->count && scene->layers->manifest.meaning.start_time == 0; i++)
        if (scene->layers[i].manifest.layout.times > 1)
            return &scene->layers[i];
    return scene->layers;
}

bool scene_check_time(const struct scene *scene, int time, struct problem *problem)
{
    int last = scene_clock(scene)->manifest.layout.times - 1;
    return time <= last || problem_set(problem, "time %d is past the last volume, %d", time, last);
}

// Series of one length go volume by volume, since many programs write no time step.
int layer_time(const struct scene *scene, const struct layer *layer, int time)
{
    const struct manifest *clock = &scene_clock(scene)->manifest, *own = &layer->manifest;
    if (own->layout.times == 1)
        return 0;
    if (own->layout.times == clock->layout.times)
        return time;
    double moment = clock->meaning.start_time + time * clock->meaning.time_step;
    double nearest = floor((moment - own->meaning.start_time) / own->meaning.time_step + 0.5 - 1e-4);
    return nearest >= 0 && nearest < own->layout.times ? (int)nearest : -1;
}

bool layer_voxel(const struct layer *layer, const double point[3], int voxel[3])
{
    double own[3];
    affine_apply(&layer->from_scan, point, 1, own);
    for (int axis = 0; axis < 3; axis++) {
        double nearest = floor(own[axis] + 0.5);
        if (!(nearest >= 0 && nearest < layer->manifest.layout.size[axis]))
            return false;
        voxel[axis] = (int)nearest;
    }
    return true;
}
