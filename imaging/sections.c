// Pictures and TIFF pages as the sections of a volume. They are decoded one at a time, as far as they are needed.
#include "file_io.h"
#include "section.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct place {
    int file; // among the names
    uint64_t page;
};

struct sections {
    struct block_source blocks; // rows, counted through all sections
    char path[PATH_MAX];
    char **names; // ending with NULL; or NULL if `path` is the only file
    struct place *places;
    int64_t count;

    struct section all;   // in colour if any section is, and with the most bits
    enum voxel_type type; // of the voxels
    bool is_mask, has_alpha;
    bool drawn_in_black; // a mask that only its transparency shapes

    struct section *open;
    int64_t next_row;
    uint8_t *row;
};

static void close_section(struct sections *sections)
{
    if (sections->open)
        sections->open->close(sections->open);
    sections->open = NULL;
}

static bool path_of(const struct sections *sections, int file, char path[PATH_MAX], struct problem *problem)
{
    return sections->names ? format_path(path, problem, "%s/%s", sections->path, sections->names[file])
                           : format_path(path, problem, "%s", sections->path);
}

static bool open_section(struct sections *sections, int64_t index, struct problem *problem)
{
    char path[PATH_MAX];
    close_section(sections);
    if (!path_of(sections, sections->places[index].file, path, problem) ||
        !(sections->open = section_open(path, sections->places[index].page, sections->is_mask, problem)))
        return false;
    const struct section *one = sections->open, *all = &sections->all;
    if (all->width == 0)
        sections->all = *one;
    sections->next_row = index * all->height;
    if (one->width != all->width || one->height != all->height || one->type != all->type)
        return problem_set(problem, "%s: this section is %dx%d with %d bits, but the first is %dx%d with %d bits", path,
                           one->width, one->height, one->bits, all->width, all->height, all->bits);
    if (one->inverted != all->inverted)
        return problem_set(problem, "%s: of this section and the first, only one has white as its 0", path);
    if (one->is_jpeg && sections->is_mask)
        return problem_set(problem, "%s: JPEG adds noise round every edge, so it cannot hold a mask: use PNG", path);
    return true;
}

static bool decode_row(struct sections *sections, int64_t row, struct problem *problem)
{
    int height = sections->all.height;
    bool ahead = sections->open && row >= sections->next_row && row / height == (sections->next_row - 1) / height;
    bool decoded = ahead || open_section(sections, row / height, problem);
    for (; decoded && sections->next_row <= row; sections->next_row++)
        decoded = sections->open->read_row(sections->open, sections->row, problem);
    if (!decoded)
        close_section(sections);
    return decoded;
}

static bool is_zero(const uint8_t *bytes, size_t count)
{
    return *bytes == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

// What is wholly transparent lies outside a mask.
static void drop_alpha(const struct sections *sections, uint8_t *row)
{
    size_t pixel = section_pixel_bytes(sections->open), alpha = voxel_bytes(sections->all.type), colour = pixel - alpha;
    for (int x = 0; x < sections->all.width; x++) {
        const uint8_t *from = row + x * pixel;
        if (is_zero(from + colour, alpha))
            memset(row + x * colour, 0, colour);
        else if (sections->drawn_in_black)
            memset(row + x * colour, 0xff, colour);
        else
            memmove(row + x * colour, from, colour);
    }
}

static bool load_row(struct block_source *blocks, int64_t index, struct problem *problem)
{
    struct sections *sections = (struct sections *)blocks;
    if (!decode_row(sections, index, problem))
        return false;
    const struct section *one = sections->open, *all = &sections->all;
    uint8_t *row = sections->row;
    size_t sample = voxel_bytes(all->type);
    if (one->channels % 2 == 0)
        drop_alpha(sections, row);
    // Programs save each picture in as few bits as it needs, and white must stay white.
    for (int x = 0; one->bits < all->bits && one->bits < 8 && x < all->width; x++)
        row[x] = row[x] * ((1 << all->bits) - 1) / ((1 << one->bits) - 1);
    for (size_t k = 3 * (size_t)all->width; one->channels < 3 && all->channels == 3 && k-- > 0;)
        memmove(row + k * sample, row + k / 3 * sample, sample);
    if (all->channels == 3)
        colours_to_voxels(all->type, row, all->width, sections->type, blocks->bytes);
    else
        memcpy(blocks->bytes, row, blocks->block_bytes);
    return true;
}

static void release(struct block_source *blocks)
{
    struct sections *sections = (struct sections *)blocks;
    close_section(sections);
    for (char **name = sections->names; name && *name; name++)
        free(*name);
    free(sections->names);
    free(sections->places);
    free(sections->row);
}

static bool add_places(struct sections *sections, int file, bool stack, struct tiff_pages *pages,
                       struct problem *problem)
{
    char path[PATH_MAX];
    *pages = (struct tiff_pages){.count = 1, .times = 1};
    if (!path_of(sections, file, path, problem) ||
        (format_of(path) == INPUT_TIFF && !list_tiff_pages(path, stack, pages, problem)))
        return false;
    int64_t count = pages->unlisted_from ? 1 : pages->count;
    struct place *places = realloc(sections->places, (sections->count + count) * sizeof *places);
    if (places)
        sections->places = places;
    for (int64_t k = 0; places && k < count; k++)
        places[sections->count++] = (struct place){file, pages->offsets ? pages->offsets[k] : 0};
    free(pages->offsets);
    if (sections->names && sections->names[1] && pages->count > 1 && (!stack || pages->unlisted_from))
        return problem_set(problem, "%s: this is a stack of its own: name one file%s", path,
                           pages->unlisted_from ? "" : ", or join the folder's stacks with --stack");
    return places || out_of_memory(problem);
}

// Looks at every header, so that a stray picture is refused at once and not an hour into the work.
static bool survey(struct sections *sections, struct problem *problem)
{
    struct section *all = &sections->all;
    bool colour = false;
    for (int64_t k = 0; k < sections->count; k++) {
        if (!open_section(sections, k, problem))
            return false;
        colour |= sections->open->channels >= 3;
        sections->has_alpha |= sections->open->channels % 2 == 0;
        all->bits = MAX(all->bits, sections->open->bits);
    }
    close_section(sections);
    all->channels = colour ? 3 : 1;
    return (sections->row = calloc(all->width, 4 * voxel_bytes(all->type))) || out_of_memory(problem);
}

static bool find_if_drawn_in_black(struct sections *sections, struct problem *problem)
{
    bool clear = false;
    for (int64_t row = 0; row < sections->count * sections->all.height; row++) {
        if (!decode_row(sections, row, problem))
            return false;
        size_t pixel = section_pixel_bytes(sections->open);
        size_t alpha = sections->open->channels % 2 ? 0 : voxel_bytes(sections->all.type);
        for (const uint8_t *at = sections->row; at < sections->row + sections->all.width * pixel; at += pixel)
            if (alpha && is_zero(at + pixel - alpha, alpha))
                clear = true;
            else if (!is_zero(at, pixel - alpha))
                return true;
    }
    sections->drawn_in_black = clear;
    return true;
}

static bool set_info(struct volume *volume, const struct section *all, int64_t count, const struct tiff_pages *pages,
                     struct problem *problem)
{
    struct volume_info *info = &volume->info;
    info->type = all->type;
    if (!volume_set_size(info, (int64_t[]){all->width, all->height, count / pages->times, pages->times}, problem))
        return false;
    info->inverted = all->inverted;
    for (int axis = 0; axis < 4; axis++) {
        double spacing = axis < 2 && !pages->spacing[axis] ? all->spacing[axis] : pages->spacing[axis];
        if (spacing > 0) {
            info->geometry.spacing[axis] = spacing;
            info->geometry.units |= axis < 3 ? UNITS_MM : UNITS_SECONDS;
        }
        if (axis < 3)
            info->geometry.to_world[axis][axis] = info->geometry.spacing[axis];
    }
    return all->channels == 1 || choose_colour_type(all->type, volume, problem);
}

static bool open_unlisted(struct volume *volume, const char *file, const struct tiff_pages *pages,
                          struct problem *problem)
{
    volume->source->close(volume->source);
    volume->encoding.swapped = pages->swapped;
    int64_t bytes = volume_voxel_count(&volume->info) * (int64_t)voxel_bytes(volume->info.type);
    return (volume->source = file_source(file, (struct file_span){pages->unlisted_from, .count = bytes}, problem));
}

bool open_sections(struct volume *volume, const char *path, struct problem *problem)
{
    struct sections *sections = block_source_new(volume, sizeof *sections, problem);
    if (!sections)
        return false;
    sections->blocks.load = load_row;
    sections->blocks.release = release;
    sections->is_mask = volume->is_mask;
    snprintf(sections->path, sizeof sections->path, "%s", path);
    struct stat status;
    bool stack = volume->options.stack;
    int files =
        stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? list_sections(path, &sections->names, problem) : 1;
    struct tiff_pages pages = {.times = 1};
    for (int file = 0; file < files; file++)
        if (!add_places(sections, file, stack, &pages, problem))
            return false;
    if (!files || !survey(sections, problem))
        return false;
    if (files > 1 && !stack && !check_section_names(sections->names, files, problem))
        return problem_set(problem, "%s: %s; --stack takes all as neighbours, in order", path, problem->text);
    pages.times = files > 1 ? 1 : pages.times;
    if (!set_info(volume, &sections->all, files > 1 ? sections->count : pages.count, &pages, problem))
        return problem_set(problem, "%s: %s", path, problem->text);
    sections->type = volume->info.type;
    sections->blocks.block_bytes = sections->all.width * voxel_bytes(sections->type);
    char file[PATH_MAX];
    if (pages.unlisted_from)
        return path_of(sections, 0, file, problem) && open_unlisted(volume, file, &pages, problem);
    return !sections->has_alpha || find_if_drawn_in_black(sections, problem);
}
