#include "opening.h"

#include "file_io.h"
#include "slicer.h"
#include "store/census.h"
#include "temporary.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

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

// A temporary store is held open here too, for a storage process that comes back after the store's name has gone.
static bool set_up_disks(const struct layer *layer, const char *store, int64_t cache_bytes, struct disk_setup *setups,
                         struct problem *problem)
{
    const struct layout *layout = &layer->manifest.layout;
    for (int disk = 0; disk < layout->disks; disk++) {
        char folder[PATH_MAX];
        struct disk_setup *setup = &setups[layer->first_disk + disk];
        *setup = (struct disk_setup){.layout = *layout, .number = disk, .cache_bytes = cache_bytes / layout->disks};
        if (!manifest_folder(store, &layer->manifest, disk, folder, problem) ||
            !stripe_path(layout, disk, folder, setup->path, problem))
            return false;
        int held = store == layer->path ? -1 : open(setup->path, O_RDONLY | O_CLOEXEC);
        if (held >= 0)
            snprintf(setup->held_path, sizeof setup->held_path, "/proc/%d/fd/%d", getpid(), held);
    }
    return true;
}

static bool open_disks(const struct scene *scene, const char *const stores[], int count, int64_t cache_bytes,
                       struct problem *problem)
{
    struct disk_setup *setups = calloc(MAX(count, 1), sizeof *setups);
    bool ready = setups || out_of_memory(problem);
    int64_t left = cache_bytes;
    for (int i = scene->count - 1; ready && i >= 0; i--) {
        int64_t share = i ? cache_share(scene, i, cache_bytes) : left;
        left -= share;
        ready = set_up_disks(&scene->layers[i], stores[i], share, setups, problem);
    }
    ready = ready && slicer_open(setups, count, problem);
    free(setups);
    return ready;
}

// Finds from some extents what the manifest of a store of version 1 does not say. The golden ratio spreads them evenly,
// with no period to fall in step with the grid. Damaged ones are skipped.
static void survey(struct layer *layer)
{
    enum { MOST_SURVEYED = 256 };
    const struct layout *layout = &layer->manifest.layout;
    int64_t all = layout_extents_before(layout, 1);
    int along_x = layout_extents_along(layout, 0, 0), along_y = layout_extents_along(layout, 0, 1);
    struct census *census = census_create();
    for (int i = 0; census && i < MIN(all, MOST_SURVEYED); i++) {
        int64_t n = all <= MOST_SURVEYED ? i : (int64_t)(fmod(i * 0.6180339887498949, 1) * (double)all);
        struct extent extent = {.at = {n % along_x, n / along_x % along_y, n / along_x / along_y}};
        struct problem ignored;
        struct tally tally = empty_tally;
        struct loan voxels = {0};
        float samples[MOST_SAMPLES];
        if (slicer_fetch(layer, extent, &voxels, &ignored))
            census_add(census, &tally, samples, tally_extent(&tally, layout, extent, voxels.bytes, samples));
        loan_return(&voxels);
    }
    if (census)
        census_judge(census, layout->type, &layer->manifest.meaning);
    free(census);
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

    if (!open_disks(scene, stores, disks, cache_bytes, problem))
        return false;

    // The disks hold the files open, so a temporary store can go at once, and not even a kill leaves it behind.
    for (int i = 0; i < scene->count; i++) {
        struct layer *layer = &scene->layers[i];
        if (stores[i] != layer->path)
            temporary_remove(stores[i]);
        if (layer->manifest.version == 1 && (i > 0 || to_browse))
            survey(layer);
    }
    return scene_arrange(scene, problem);
}
