// Feeds cap-slice the two kinds of text that it reads: a manifest, and a view, which is then cut.
// A view has its fields in order, one to a line.
#include "view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char store[] = "/tmp/fuzz-store-XXXXXX", path[sizeof store + sizeof MANIFEST_NAME];

static void remove_store(void)
{
    unlink(path);
    rmdir(store);
}

static void read_as_manifest(const uint8_t *data, size_t size)
{
    if (!*path) {
        snprintf(path, sizeof path, "%s/" MANIFEST_NAME, mkdtemp(store));
        atexit(remove_store);
    }
    unlink(path);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    struct manifest manifest;
    struct problem problem;
    if (manifest_read(store, &manifest, &problem))
        manifest_release(&manifest);
}

static void cut(const struct view *view, enum sample_type type)
{
    static struct scene scene = {
        .count = 1, .layers[0].manifest = {.layout = {.size = {70, 63, 40}, .times = 1}, .meaning.slope = 1}};
    struct layout *layout = &scene.layers->manifest.layout;
    layout->type = type;
    layout_choose_levels(layout, (double[]){1, 1, 2});
    struct order order;
    struct problem problem;
    if (!scene_arrange(&scene, &problem) || !view_order(view, &scene, (struct picture_settings){0}, &order, &problem))
        return;
    const struct plane *plane = &order.cuts->plane;
    int channels = sample_channels(type);
    void *voxels = calloc(1, layout_extent_bytes(layout) + RESAMPLE_OVERREAD);
    uint8_t *picture = malloc((size_t)plane->width * plane->height * channels);
    struct walk walk;
    walk_begin(&walk, plane);
    for (struct extent extent = {0}; walk_next(&walk, plane, &extent);) {
        struct span spans[MOST_PIXELS_ALONG];
        int count = plane_spans(plane, extent, spans, MOST_PIXELS_ALONG);
        uint8_t *pixels = malloc(pixels_in_spans(spans, count) * channels);
        resample(plane, &order.cuts->rendering, extent, voxels, spans, count, pixels);
        paste_spans(spans, count, pixels, channels, plane->width, picture);
        free(pixels);
    }
    free(picture);
    free(voxels);
}

static void read_as_view(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    struct view view = {0};
    struct problem problem;
    bool sound = true;
    for (int field = 0; sound && rest && view_field_names[field]; field++)
        sound = view_set(&view, field, strsep(&rest, "\n"), &problem);
    if (sound && view_check(&view, &problem) && view.frame.width * view.frame.height < 20000)
        cut(&view, size % (SAMPLE_RGB + 1));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_manifest(data, size);
    read_as_view(data, size);
    return 0;
}
