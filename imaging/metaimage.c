// Reads MetaImage, ITK's format: lines of "Key = Value", of which ElementDataFile is the last.
#include "file_io.h"
#include "parse.h"
#include "text_lines.h"
#include "volume_internal.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct header {
    struct text_lines lines;
    const char *path, *data; // the latter is ElementDataFile's value
    int axes, type;
    double size[4], spacing[4], element_size[4], origin[4], matrix[16], channels, skip, slope, intercept;
    bool placed, has_matrix, big_endian, compressed, binary;
};

static bool read_numbers(const char *text, double *values, int count, struct problem *problem)
{
    if (count == 0)
        return problem_set(problem, "NDims must come before this");
    for (int k = 0; k < count; k++) {
        char *end;
        values[k] = strtod(text, &end);
        if (end == text || !isfinite(values[k]) || (*end && *end != ' ' && *end != '\t'))
            return problem_set(problem, "expected %d number%s", count, count == 1 ? "" : "s");
        text = end;
    }
    return true;
}

// In the order of enum voxel_type. MET_LONG has 32 bits.
static bool read_type(char *text, struct header *header, struct problem *problem)
{
    static const char *const names[] = {
        "MET_UCHAR",     "MET_CHAR",  "MET_USHORT", "MET_SHORT", "MET_UINT", "MET_INT", "MET_ULONG_LONG",
        "MET_LONG_LONG", "MET_FLOAT", "MET_DOUBLE", "MET_ULONG", "MET_LONG", NULL};
    if (ends_with(text, "_ARRAY"))
        text[strlen(text) - strlen("_ARRAY")] = '\0';
    header->type = parse_choice(text, names, problem);
    header->type -= header->type > VOXEL_FLOAT64 ? VOXEL_RGB - VOXEL_UINT32 : 0;
    return header->type >= 0;
}

static bool is_one_of(const char *key, const char *first, const char *second, const char *third)
{
    return strcmp(key, first) == 0 || strcmp(key, second) == 0 || strcmp(key, third) == 0;
}

// Unknown keys are the writer's own.
static bool read_line(struct header *header, const char *key, char *value, struct problem *problem)
{
    const struct {
        const char *key;
        double *values;
        int count;
    } numbers[] = {{"dimsize", header->size, header->axes},
                   {"elementspacing", header->spacing, header->axes},
                   {"elementsize", header->element_size, header->axes},
                   {"elementnumberofchannels", &header->channels, 1},
                   {"headersize", &header->skip, 1},
                   {"elementtointensityfunctionslope", &header->slope, 1},
                   {"elementtointensityfunctionoffset", &header->intercept, 1}};
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
        if (strcmp(key, numbers[k].key) == 0)
            return read_numbers(value, numbers[k].values, numbers[k].count, problem);
    if (is_one_of(key, "offset", "position", "origin"))
        return (header->placed = read_numbers(value, header->origin, header->axes, problem));
    if (is_one_of(key, "transformmatrix", "rotation", "orientation"))
        return (header->has_matrix = read_numbers(value, header->matrix, header->axes * header->axes, problem));
    if (strcmp(key, "elementtype") == 0)
        return read_type(value, header, problem);
    int64_t axes;
    if (strcmp(key, "ndims") == 0)
        return parse_integer(value, 1, 4, &axes, problem) && (header->axes = (int)axes);
    bool yes = *value && strchr("Tt1", *value);
    if (strcmp(key, "binarydatabyteordermsb") == 0 || strcmp(key, "elementbyteordermsb") == 0)
        header->big_endian = yes;
    else if (strcmp(key, "compresseddata") == 0)
        header->compressed = yes;
    else if (strcmp(key, "binarydata") == 0)
        header->binary = yes;
    else if (strcmp(key, "elementdatafile") == 0)
        header->data = value;
    return true;
}

static bool read_header(struct header *header, struct problem *problem)
{
    struct text_lines *lines = &header->lines;
    while (!header->data) {
        if (!text_lines_next(lines, problem))
            return problem_set(problem, "line %ld: %s", lines->number, problem->text);
        if (!lines->text)
            return problem_set(problem, "the MetaImage header ends without an ElementDataFile");
        char *value = text_lines_split(lines, "=:");
        if (!read_line(header, lines->text, value, problem))
            return problem_set(problem, "line %ld: %s", lines->number, problem->text);
    }
    return (header->size[0] && header->type >= 0) || problem_set(problem, "its DimSize or ElementType is missing");
}

static void read_geometry(const struct header *header, struct volume_geometry *geometry)
{
    struct vector columns[4] = {[3] = {header->origin[0], header->origin[1], header->origin[2]}};
    for (int axis = 0; axis < 4; axis++) {
        double spacing = header->spacing[axis] ? header->spacing[axis] : header->element_size[axis], along[3];
        geometry->spacing[axis] = spacing ? fabs(spacing) : 1;
        geometry->units |= spacing ? UNITS_MM : 0;
        if (axis == 3)
            break;
        for (int k = 0; k < 3; k++)
            along[k] =
                header->has_matrix && MAX(axis, k) < header->axes ? header->matrix[axis * header->axes + k] : axis == k;
        geometry->to_world[axis][axis] = geometry->spacing[axis];
        columns[axis] = scaled((struct vector){along[0], along[1], along[2]}, spacing ? spacing : 1);
    }
    if (header->placed || header->has_matrix)
        geometry_from_lps(geometry, columns);
}

static bool read_info(const struct header *header, struct volume *volume, struct problem *problem)
{
    bool colour = header->type == VOXEL_UINT8 && header->binary && (header->channels == 3 || header->channels == 4);
    if (header->channels != 1 && !colour)
        return problem_set(problem, "each voxel holds %g values: save one channel by itself", header->channels);
    volume->info.type = colour ? VOXEL_RGB : header->binary ? (enum voxel_type)header->type : VOXEL_FLOAT64;
    volume->encoding = (struct encoding){header->binary && header->big_endian != (BYTE_ORDER == BIG_ENDIAN),
                                         header->channels == 4 ? FROM_RGBA : AS_GIVEN};
    int64_t size[4];
    for (int axis = 0; axis < 4; axis++)
        size[axis] = axis < header->axes ? (int64_t)fmax(-0x1p62, fmin(header->size[axis], 0x1p62)) : 1;
    if (!volume_set_size(&volume->info, size, problem))
        return false;
    volume->info.slope = header->slope && !colour ? header->slope : 1;
    volume->info.intercept = colour ? 0 : header->intercept;
    read_geometry(header, &volume->info.geometry);
    return fabs(header->skip) < (double)MOST_VOXELS || problem_set(problem, "its HeaderSize is impossible");
}

// A HeaderSize of -1 puts the voxels at the file's end.
static struct source *open_data(const struct header *header, const char *path, int64_t start, int64_t bytes,
                                struct problem *problem)
{
    struct stat status;
    if (header->skip > 0)
        start = (int64_t)header->skip;
    else if (header->skip < 0 && !header->compressed && stat(path, &status) == 0)
        start = MAX(start, status.st_size - bytes);
    return file_source(path,
                       header->compressed ? (struct file_span){0, bytes, .deflated = true, .deflated_from = start}
                                          : (struct file_span){start, .count = bytes},
                       problem);
}

static bool read_text(struct volume *volume, const char *path, int64_t start, struct problem *problem)
{
    double *values = memory_source_new(volume, problem);
    FILE *file = values ? fopen(path, "re") : NULL;
    if (!file)
        return values && file_problem(problem, path);
    int64_t done = 0, count = fseeko(file, start, SEEK_SET) == 0 ? volume_voxel_count(&volume->info) : 0;
    while (done < count && fscanf(file, "%lf", &values[done]) == 1)
        done++;
    fclose(file);
    return done == volume_voxel_count(&volume->info) ||
           problem_set(problem, "%s: its numbers end after %lld", path, (long long)done);
}

// The names follow the header, or come from a pattern such as "slice%03d.raw 1 60 1".
static bool nth_name(struct header *header, const char *pattern, int nth, char name[PATH_MAX], struct problem *problem)
{
    if (!pattern)
        return text_lines_next(&header->lines, problem) &&
               (header->lines.text ? format_path(name, problem, "%s", header->lines.text)
                                   : problem_set(problem, "%s: its LIST ends after %d files", header->path, nth));
    const char *percent = strchr(pattern, '%');
    char *letter;
    long width = strtol(percent + 1, &letter, 10);
    int first = 1, last, step = 1, ending = (int)strcspn(letter + !!*letter, " \t");
    if (*letter != 'd' || width < 0 || width > 20)
        return problem_set(problem, "%s: its pattern of names has no %%d", header->path);
    sscanf(letter + 1 + ending, "%9d %9d %9d", &first, &last, &step);
    return format_path(name, problem, percent[1] == '0' ? "%.*s%0*lld%.*s" : "%.*s%*lld%.*s", (int)(percent - pattern),
                       pattern, (int)width, first + (long long)nth * step, ending, letter + 1);
}

// Each file holds all axes but the last, unless the list says otherwise, as in "LIST 2D".
static bool read_files(struct volume *volume, struct header *header, bool listed, struct problem *problem)
{
    int axes = listed ? atoi(header->data + strlen("LIST")) : 0;
    int64_t bytes = (int64_t)stored_voxel_bytes(volume), all = bytes * volume_voxel_count(&volume->info);
    for (int axis = 0; axis < (axes > 0 && axes <= header->axes ? axes : header->axes - 1); axis++)
        bytes *= volume->info.size[axis];
    uint8_t *voxels = memory_source_new(volume, problem);
    bool read = voxels;
    for (int nth = 0; read && nth * bytes < all; nth++) {
        char name[PATH_MAX], path[PATH_MAX];
        struct source *source = NULL;
        read = nth_name(header, listed ? NULL : header->data, nth, name, problem) &&
               path_beside(path, header->path, name, problem) &&
               (source = open_data(header, path, 0, bytes, problem)) &&
               source->read(source, 0, bytes, voxels + nth * bytes, problem);
        if (source)
            source->close(source);
    }
    return read;
}

static bool open_voxels(struct volume *volume, struct header *header, struct problem *problem)
{
    char detached[PATH_MAX];
    bool local = strcasecmp(header->data, "LOCAL") == 0;
    bool listed = strncmp(header->data, "LIST", 4) == 0 && strchr(" \t", header->data[4]);
    if (!local && !path_beside(detached, header->path, header->data, problem))
        return false;
    if (header->binary && (listed || (strchr(header->data, '%') && access(detached, F_OK) != 0)))
        return read_files(volume, header, listed, problem);
    const char *path = local ? header->path : detached;
    int64_t start = local ? ftello(header->lines.file) : 0;
    int64_t bytes = volume_voxel_count(&volume->info) * (int64_t)stored_voxel_bytes(volume);
    return header->binary ? !!(volume->source = open_data(header, path, start, bytes, problem))
                          : read_text(volume, path, start, problem);
}

bool open_metaimage(struct volume *volume, const char *path, struct problem *problem)
{
    struct header header = {.lines.file = fopen(path, "re"), .path = path, .type = -1, .channels = 1, .binary = true};
    if (!header.lines.file)
        return file_problem(problem, path);
    bool opened = read_header(&header, problem) && read_info(&header, volume, problem)
                      ? open_voxels(volume, &header, problem)
                      : problem_set(problem, "%s: %s", path, problem->text);
    fclose(header.lines.file);
    return opened;
}
