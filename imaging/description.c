#include "description.h"

#include "parse.h"
#include "text_lines.h"
#include "volume_internal.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum key { SIZE, TYPE, SCALE, SPACING, START_TIME, CODES, WORLD_X, WORLD_Y, WORLD_Z, WORLD, SPACE, UNIT };
static const char *const volume_keys[] = {"size",        "type",    "scale",   "spacing", "start-time",
                                          "nifti-codes", "world-x", "world-y", "world-z", "world",
                                          "space",       "unit",    NULL};

struct reading {
    const struct description_format *format;
    struct volume_info *info;
    void *context;
    struct text_lines lines;
    uint32_t seen; // a bit for each head key
};

static int find(const char *key, const char *const *keys)
{
    for (int i = 0; keys[i]; i++)
        if (strcmp(key, keys[i]) == 0)
            return i;
    return -1;
}

static bool read_size(const char *text, struct volume_info *info, struct problem *problem)
{
    int64_t size[4] = {1, 1, 1, 1};
    struct volume_info checked = {0};
    info->dimensions = parse_integers(text, 1, MOST_AXIS_VOXELS, size, 2, 4, problem);
    memcpy(info->size, size, sizeof size);
    return info->dimensions && volume_set_size(&checked, size, problem);
}

static bool read_value(enum key key, const char *text, struct volume_info *info, struct problem *problem)
{
    struct volume_geometry *geometry = &info->geometry;
    double reals[12] = {0};
    int64_t codes[2] = {0};
    int result;
    switch (key) {
    case SIZE:
        return read_size(text, info, problem);
    case TYPE:
        result = parse_choice(text, voxel_type_names, problem);
        info->type = MAX(result, 0);
        return result >= 0;
    case SCALE:
        result = parse_reals(text, reals, 2, 2, problem);
        info->slope = reals[0];
        info->intercept = reals[1];
        return result && (info->slope != 0 || problem_set(problem, "the slope is 0"));
    case SPACING:
        return parse_reals(text, geometry->spacing, 4, 4, problem);
    case START_TIME:
        return parse_real(text, &geometry->start_time, problem);
    case CODES:
        result = parse_integers(text, INT32_MIN, INT32_MAX, codes, 2, 2, problem);
        geometry->space = (int)codes[0];
        geometry->units = (int)codes[1];
        return result;
    case WORLD:
        result = parse_reals(text, reals, 12, 12, problem);
        memcpy(geometry->to_world, reals, sizeof reals);
        return result;
    case SPACE:
        geometry->space = parse_choice(text, (const char *const[]){"screen", "ras", NULL}, problem);
        return geometry->space >= 0;
    case UNIT:
        geometry->units = 2 * parse_choice(text, (const char *const[]){"unknown", "mm", NULL}, problem);
        return geometry->units >= 0;
    default:
        return parse_reals(text, geometry->to_world[key - WORLD_X], 4, 4, problem);
    }
}

// Returns the version's text, or NULL.
static const char *read_kind(struct text_lines *lines, const char *kind, struct problem *problem)
{
    if (!text_lines_next(lines, problem))
        return NULL;
    const char *version = lines->text ? text_lines_split(lines, " \t") : NULL;
    if (version && strcmp(lines->text, kind) == 0)
        return version;
    problem_set(problem, "a first line that begins with \"%s\" is missing", kind);
    return NULL;
}

static bool read_version(struct reading *reading, struct problem *problem)
{
    const char *kind = reading->format->kind, *text = read_kind(&reading->lines, kind, problem);
    int64_t version;
    if (!text || !parse_integer(text, 1, INT_MAX, &version, problem))
        return false;
    int program = (int)(strrchr(kind, '-') - kind);
    return version <= reading->format->version ||
           problem_set(problem, "version %" PRId64 " needs a newer %.*s; this one reads version %d", version, program,
                       kind, reading->format->version);
}

static bool read_head_line(struct reading *reading, int nth, const char *value, struct problem *problem)
{
    const char *key = reading->lines.text;
    if (reading->seen & 1U << nth)
        return problem_set(problem, "\"%s\" is given twice", key);
    reading->seen |= 1U << nth;
    int known = find(key, volume_keys);
    return known >= 0 ? read_value(known, value, reading->info, problem)
                      : reading->format->head_line(reading->context, key, value, problem);
}

// One pass over the file, for its head or for its entries.
static bool read_lines(struct reading *reading, bool head, const char *path, struct problem *problem)
{
    struct text_lines *lines = &reading->lines;
    rewind(lines->file);
    lines->number = 0;
    bool sound = read_version(reading, problem);
    while (sound && (sound = text_lines_next(lines, problem)) && lines->text) {
        const char *value = text_lines_split(lines, " \t");
        int nth = find(lines->text, reading->format->head_keys);
        if (head && nth >= 0)
            sound = read_head_line(reading, nth, value, problem);
        else if (!head && nth < 0)
            sound = reading->format->entry(reading->context, lines->text, value, problem);
    }
    return sound || problem_set(problem, "%s:%ld: %s", path, lines->number, problem->text);
}

static bool check_head(const struct reading *reading, const char *path, struct problem *problem)
{
    for (int nth = 0; reading->format->head_keys[nth]; nth++)
        if (!(reading->seen & 1U << nth))
            return problem_set(problem, "%s: the \"%s\" line is missing", path, reading->format->head_keys[nth]);
    return true;
}

bool description_read(const char *path, const struct description_format *format, struct volume_info *info,
                      void *context, struct problem *problem)
{
    struct reading reading = {format, info, context, .lines.file = fopen(path, "re")};
    if (!reading.lines.file)
        return problem_set(problem, "%s: %s", path, strerror(errno));
    *info = (struct volume_info){.slope = 1, .geometry.spacing = {1, 1, 1, 1}};
    bool read = read_lines(&reading, true, path, problem) && check_head(&reading, path, problem) &&
                read_lines(&reading, false, path, problem);
    fclose(reading.lines.file);
    return read;
}

bool description_is_of_kind(const char *path, const char *kind)
{
    struct text_lines lines = {.file = fopen(path, "re")};
    if (!lines.file)
        return false;
    struct problem ignored;
    bool found = read_kind(&lines, kind, &ignored);
    fclose(lines.file);
    return found;
}
