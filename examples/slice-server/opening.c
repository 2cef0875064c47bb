#include "opening.h"

#include "slicer.h"
#include "store/stripe.h"
#include "temporary.h"

// Labels can be drawn only from levels that do not mix them. A smaller volume than this does well enough without.
static const double many_voxels = 1 << 24;

bool import_volume(const char *path, const struct source_options *options, const struct destination *destination,
                   struct problem *problem)
{
    if (path && manifest_exists(path))
        return problem_set(problem, "%s is a store already", path);
    struct source *source = path ? source_open(path, options, problem) : source_phantom();
    bool imported = source && import_store(source, destination, problem);
    if (source)
        source->close(source);
    return imported;
}

static const char *import_temporarily(struct layer *layer, const struct source_options *options, bool is_overlay,
                                      struct problem *problem)
{
    const struct style *style = &layer->style;
    struct destination to = {.store = temporary_folder(NULL, problem), .scratch = true, .disks = 1};
    to.labels = style->given[STYLE_COLOURS] && style->paint.colours == COLOURS_LABELS;
    if (!to.store || !import_volume(layer->path, options, &to, problem) ||
        !manifest_read(to.store, &layer->manifest, problem))
        return NULL;
    const int *size = layer->manifest.layout.size;
    to.labels = is_overlay && !style->given[STYLE_COLOURS] && layer->manifest.meaning.like_labels;
    if (!to.labels || (double)size[0] * size[1] * size[2] < many_voxels)
        return to.store;
    manifest_release(&layer->manifest);
    return import_volume(layer->path, options, &to, problem) && manifest_read(to.store, &layer->manifest, problem)
               ? to.store
               : NULL;
}

// An overlay takes what it can use of an equal share, and the scan has the rest.
static int64_t cache_share(const struct scene *scene, int number, int64_t cache_bytes)
{
    const struct layout *layout = &scene->layers[number].manifest.layout;
    double whole = (double)layout_extents_before(layout, layout->levels) * layout->times * (double)record_bytes(layout);
    int64_t equal = cache_bytes / scene->count;
    return 2 * whole < (double)equal ? (int64_t)(2 * whole) : equal;
}

bool scene_open(struct scene *scene, const struct source_options *options, int64_t cache_bytes, bool to_browse,
                struct problem *problem)
{
    const char *stores[MOST_SHEETS] = {0};
    int disks = 0;
    for (int i = 0; i < scene->count; i++) {
        struct layer *layer = &scene->layers[i];
        if (layer->path && import_has_begun(layer->path) &&
            !manifest_read(stores[i] = layer->path, &layer->manifest, problem))
            return false;
        layer->first_disk = disks;
        disks += stores[i] ? layer->manifest.layout.disks : 1;
    }
    slicer_prepare(disks);

    const struct source_options of_overlays = {.input.stack = options->input.stack};
    for (int i = 0; i < scene->count; i++)
        if (!stores[i] &&
            !(stores[i] = import_temporarily(&scene->layers[i], i ? &of_overlays : options, i > 0, problem)))
            return false;

    // The disks hold the files open, so a temporary store can go at once, and not even a kill leaves it behind.
    int64_t left = cache_bytes;
    for (int i = scene->count - 1; i >= 0; i--) {
        struct layer *layer = &scene->layers[i];
        int64_t share = i ? cache_share(scene, i, cache_bytes) : left;
        left -= share;
        if (!slicer_open(stores[i], layer, share, problem))
            return false;
        if (stores[i] != layer->path)
            temporary_remove(stores[i]);
        if (layer->manifest.version == 1 && (i > 0 || to_browse))
            slicer_survey(layer);
    }
    return scene_arrange(scene, problem);
}
