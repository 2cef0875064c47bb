// Reads and writes the manifest: lines of a key and a value. Its checksum is over the values as they are written here,
// and leaves out the disk lines, so that people can edit those with any editor when a disk moves.
#include "manifest.h"

#include "description.h"
#include "output.h"
#include "parse.h"

#include <errno.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DESCRIPTION_ROOM = 2048, MOST_HALVINGS = 17 };
_Static_assert(MOST_VOXELS_ALONG <= 1 << MOST_HALVINGS, "any axis can be halved down to one voxel");

static const char *const head_keys[] = {"id",    "size",  "type", "striping", "scale", "range",
                                        "world", "space", "unit", "checksum", NULL};

// Version 2 adds those before DISK.
enum entry { TIMES, CLOCK, LEVELS, HALVING, CONTRAST, LOOKS, LEAST, FILED, PLACED, DISK };
static const char *const entry_keys[] = {"times", "clock", "levels", "halving", "contrast", "looks",
                                         "least", "filed", "placed", "disk",    NULL};
static const char *const halvings[] = {"mean", "first", NULL};
static const char *const looks[] = {"values", "labels", NULL};
static const char *const shades[] = {"black", "white", NULL};
static const char *const placings[] = {"by-file", "by-hand", NULL};
static const char *const axis_sets[] = {"none", "x", "y", "xy", "z", "xz", "yz", "xyz", NULL}; // a bit for each axis

struct reading {
    struct manifest *manifest;
    bool seen[DISK + 1];
    uint64_t checksum;
    int folders;
};

static char *describe_affine(char *end, const char *key, const struct affine *map)
{
    end = stpcpy(end, key);
    for (int i = 0; i < 12; i++)
        end += sprintf(end, "%c%.17g", i ? ',' : ' ', map->rows[i / 4][i % 4]);
    return stpcpy(end, "\n");
}

static char *describe_additions(char *end, const struct layout *layout, const struct meaning *meaning)
{
    end += sprintf(end, "times %d\nclock %.17g,%.17g\nlevels none", layout->times, meaning->start_time,
                   meaning->time_step);
    for (int level = 1; level < layout->levels; level++) {
        int set = 0;
        for (int axis = 0; axis < 3; axis++)
            set |= (layout->halvings[level][axis] - layout->halvings[level - 1][axis]) << axis;
        end += sprintf(end, ",%s", axis_sets[set]);
    }
    end += sprintf(end, "\nhalving %s\ncontrast %.17g,%.17g\nlooks %s\nleast %s\n", halvings[layout->labels],
                   meaning->contrast[0], meaning->contrast[1], looks[meaning->like_labels], shades[meaning->inverted]);
    end = describe_affine(end, "filed", &meaning->as_filed);
    return end + sprintf(end, "placed %s\n", placings[meaning->placed_by_hand]);
}

// Writes the lines that the checksum covers, and returns it.
static uint32_t describe(const struct manifest *manifest, char text[DESCRIPTION_ROOM])
{
    const struct layout *layout = &manifest->layout;
    const struct meaning *meaning = &manifest->meaning;
    char *end = text;
    end += sprintf(end, "cap-slice-store %d\nid %016" PRIx64 "\nsize %d,%d,%d\ntype %s\nstriping %d,%d,%d\n",
                   manifest->version, layout->id, layout->size[0], layout->size[1], layout->size[2],
                   sample_type_names[layout->type], layout->disks, layout->shift[0], layout->shift[1]);
    end += sprintf(end, "scale %.17g,%.17g\nrange %.17g,%.17g\n", meaning->slope, meaning->intercept, meaning->range[0],
                   meaning->range[1]);
    end = describe_affine(end, "world", &meaning->to_world);
    end += sprintf(end, "space %s\nunit %s\n", meaning->oriented ? "ras" : "screen",
                   meaning->in_millimetres ? "mm" : "unknown");
    if (manifest->version > 1)
        end = describe_additions(end, layout, meaning);
    return crc32_gzip_refl(0, (const void *)text, end - text);
}

static bool manifest_path(const char *store, char path[PATH_MAX], struct problem *problem)
{
    return snprintf(path, PATH_MAX, "%s/" MANIFEST_NAME, store) < PATH_MAX ||
           problem_set(problem, "%.200s...: the path is too long", store);
}

bool manifest_exists(const char *store)
{
    char path[PATH_MAX];
    struct problem ignored;
    return manifest_path(store, path, &ignored) && access(path, F_OK) == 0;
}

bool manifest_write(const char *store, const struct manifest *manifest, struct problem *problem)
{
    char path[PATH_MAX], description[DESCRIPTION_ROOM];
    struct output *output = manifest_path(store, path, problem) ? output_open(path, problem) : NULL;
    if (!output)
        return false;
    uint32_t checksum = describe(manifest, description);
    FILE *stream = output_stream(output);
    fprintf(stream, "%schecksum %08" PRIx32 "\n", description, checksum);
    for (int disk = 0; disk < manifest->layout.disks; disk++)
        fprintf(stream, "disk %s\n", manifest->folders[disk]);
    return output_commit(output, problem);
}

static bool read_hexadecimal(const char *text, uint64_t *value, struct problem *problem)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *value = strtoull(text, NULL, 16);
    return (digits >= 1 && digits <= 16 && !text[digits]) ||
           problem_set(problem, "\"%.40s\" is not a hexadecimal number", text);
}

static bool read_striping(const char *text, struct layout *layout, struct problem *problem)
{
    int64_t values[3];
    if (!parse_integers(text, 0, MOST_DISKS, values, 3, 3, problem))
        return false;
    layout->disks = values[0];
    layout->shift[0] = values[1];
    layout->shift[1] = values[2];
    return layout->disks > 0 || problem_set(problem, "a store has at least one disk");
}

static bool read_head_line(void *context, const char *key, const char *text, struct problem *problem)
{
    struct reading *reading = context;
    if (strcmp(key, "striping") == 0)
        return read_striping(text, &reading->manifest->layout, problem);
    if (strcmp(key, "range") == 0)
        return parse_reals(text, reading->manifest->meaning.range, 2, 2, problem);
    return read_hexadecimal(text, strcmp(key, "id") == 0 ? &reading->manifest->layout.id : &reading->checksum, problem);
}

static bool read_flag(const char *text, const char *const *names, bool *flag, struct problem *problem)
{
    int choice = parse_choice(text, names, problem);
    *flag = choice > 0;
    return choice >= 0;
}

static bool read_levels(const char *text, struct layout *layout, struct problem *problem)
{
    for (layout->levels = 0; layout->levels < MOST_LEVELS; text++) {
        char name[16];
        size_t length = strcspn(text, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        int level = layout->levels++, set = parse_choice(name, axis_sets, problem);
        if (set < 0)
            return false;
        for (int axis = 0; level > 0 && axis < 3; axis++) {
            if (set >> axis & 1 && layout->halvings[level - 1][axis] >= MOST_HALVINGS)
                return problem_set(problem, "%c is halved too often", 'x' + axis);
            layout->halvings[level][axis] = layout->halvings[level - 1][axis] + (set >> axis & 1);
        }
        if (!*(text += length))
            return true;
    }
    return problem_set(problem, "there are more than %d levels", MOST_LEVELS);
}

static bool read_folder(const char *text, struct reading *reading, struct problem *problem)
{
    if (reading->folders == MOST_DISKS)
        return problem_set(problem, "there are more than %d disks", MOST_DISKS);
    if (!*text)
        return problem_set(problem, "the folder is missing");
    char *folder = reading->manifest->folders[reading->folders++] = strdup(text);
    return folder || problem_set(problem, "out of memory");
}

static bool read_entry(void *context, const char *key, const char *text, struct problem *problem)
{
    struct reading *reading = context;
    struct layout *layout = &reading->manifest->layout;
    struct meaning *meaning = &reading->manifest->meaning;
    int entry = parse_choice(key, entry_keys, problem);
    if (entry < 0)
        return problem_set(problem, "\"%.40s\" is no line of a store's manifest", key);
    if (reading->seen[entry] && entry != DISK)
        return problem_set(problem, "\"%s\" is given twice", key);
    reading->seen[entry] = true;
    int64_t times = 1;
    double reals[12] = {0};
    bool read;
    switch (entry) {
    case TIMES:
        read = parse_integer(text, 1, MOST_TIMES, &times, problem);
        layout->times = (int)times;
        return read;
    case CLOCK:
        read = parse_reals(text, reals, 2, 2, problem);
        meaning->start_time = reals[0];
        meaning->time_step = reals[1];
        return read;
    case LEVELS:
        return read_levels(text, layout, problem);
    case HALVING:
        return read_flag(text, halvings, &layout->labels, problem);
    case CONTRAST:
        return parse_reals(text, meaning->contrast, 2, 2, problem);
    case LOOKS:
        return read_flag(text, looks, &meaning->like_labels, problem);
    case LEAST:
        return read_flag(text, shades, &meaning->inverted, problem);
    case FILED:
        read = parse_reals(text, reals, 12, 12, problem);
        memcpy(meaning->as_filed.rows, reals, sizeof reals);
        return read;
    case PLACED:
        return read_flag(text, placings, &meaning->placed_by_hand, problem);
    default:
        return read_folder(text, reading, problem);
    }
}

static bool take_volume(const struct volume_info *info, struct manifest *manifest, struct problem *problem)
{
    struct meaning *meaning = &manifest->meaning;
    int type = parse_choice(voxel_type_name(info->type), sample_type_names, problem);
    if (type < 0)
        return problem_set(problem, "type: %s", problem->text);
    manifest->layout.type = type;
    for (int axis = 0; axis < 3; axis++) {
        if (info->size[axis] > MOST_VOXELS_ALONG || info->size[3] > 1)
            return problem_set(problem, "size: a store has three axes of at most %d voxels", MOST_VOXELS_ALONG);
        manifest->layout.size[axis] = (int)info->size[axis];
    }
    meaning->slope = info->slope;
    meaning->intercept = info->intercept;
    memcpy(meaning->to_world.rows, info->geometry.to_world, sizeof meaning->to_world.rows);
    meaning->oriented = info->geometry.space != 0;
    meaning->in_millimetres = info->geometry.units != 0;
    if (manifest->version == 1) {
        meaning->as_filed = meaning->oriented ? meaning->to_world : (struct affine){0};
        for (int axis = 0; !meaning->oriented && axis < 3; axis++)
            meaning->as_filed.rows[axis][axis] = affine_spacing(&meaning->to_world, axis);
    }
    return true;
}

static bool check_whole(const struct reading *reading, const struct volume_info *info, struct problem *problem)
{
    struct manifest *manifest = reading->manifest;
    manifest->version = memchr(reading->seen, true, DISK) ? 2 : 1;
    for (int entry = manifest->version == 1 ? DISK : 0; entry <= DISK; entry++)
        if (!reading->seen[entry])
            return problem_set(problem, "the \"%s\" line is missing", entry_keys[entry]);
    char description[DESCRIPTION_ROOM];
    if (!take_volume(info, manifest, problem))
        return false;
    if (describe(manifest, description) != reading->checksum)
        return problem_set(problem, "damaged: the checksum does not match (only the disk lines may be edited)");
    if (!affine_has_volume(&manifest->meaning.to_world) || !affine_has_volume(&manifest->meaning.as_filed))
        return problem_set(problem, "the axes do not span a volume");
    if (reading->folders != manifest->layout.disks)
        return problem_set(problem, "%d disk lines for %d disks", reading->folders, manifest->layout.disks);
    return true;
}

bool manifest_read(const char *store, struct manifest *manifest, struct problem *problem)
{
    static const struct description_format format = {"cap-slice-store", NEWEST_STORE_VERSION, head_keys, read_head_line,
                                                     read_entry};
    *manifest = (struct manifest){.layout = {.times = 1, .levels = 1}, .meaning.time_step = 1};
    char path[PATH_MAX];
    if (!manifest_path(store, path, problem))
        return false;
    if (access(store, F_OK) != 0)
        return problem_set(problem, "%s: %s", store, strerror(errno));
    if (access(path, F_OK) != 0 && errno != EACCES)
        return problem_set(problem, "%s is not a store: it has no " MANIFEST_NAME ", which a finished import leaves",
                           store);
    struct reading reading = {.manifest = manifest};
    struct volume_info info;
    bool read = description_read(path, &format, &info, &reading, problem) &&
                (check_whole(&reading, &info, problem) || problem_set(problem, "%s: %s", path, problem->text));
    if (!read)
        manifest_release(manifest);
    return read;
}

void manifest_release(struct manifest *manifest)
{
    for (int disk = 0; disk < MOST_DISKS; disk++) {
        free(manifest->folders[disk]);
        manifest->folders[disk] = NULL;
    }
}

bool manifest_folder(const char *store, const struct manifest *manifest, int disk, char folder[PATH_MAX],
                     struct problem *problem)
{
    const char *given = manifest->folders[disk];
    char base[PATH_MAX] = "";
    if (given[0] != '/' && !realpath(store, base))
        return problem_set(problem, "%s: %s", store, strerror(errno));
    return snprintf(folder, PATH_MAX, "%s%s%s", base, *base ? "/" : "", given) < PATH_MAX ||
           problem_set(problem, "%.200s...: the path is too long", given);
}
