// Presents any volume that imaging/ reads as sections of a type that a store holds.
#include "source.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct file_source {
    struct source source;
    struct volume *volume;
    int first_time;
    double row[]; // one row of scaled values
};

// Floats are stored scaled.
static bool read_floats(struct file_source *file, struct volume_box box, float *voxels, struct problem *problem)
{
    const struct volume_info *info = volume_info(file->volume);
    if (info->type == VOXEL_FLOAT32 && info->slope == 1 && info->intercept == 0)
        return volume_read(file->volume, &box, voxels, problem);
    int64_t rows = box.size[1];
    for (box.size[1] = 1; box.start[1] < rows; box.start[1]++) {
        if (!volume_read_values(file->volume, &box, file->row, problem))
            return false;
        for (int64_t x = 0; x < box.size[0]; x++)
            *voxels++ = (float)file->row[x];
    }
    return true;
}

static bool read_section(struct source *source, int z, int time, void *voxels, struct problem *problem)
{
    struct file_source *file = (struct file_source *)source;
    struct volume_box box = {{0, 0, z, file->first_time + time}, {source->size[0], source->size[1], 1, 1}};
    return source->type == SAMPLE_FLOAT32 ? read_floats(file, box, voxels, problem)
                                          : volume_read(file->volume, &box, voxels, problem);
}

static void close_file(struct source *source)
{
    volume_close(((struct file_source *)source)->volume);
    free(source);
}

static enum sample_type stored_type(enum voxel_type type)
{
    switch (type) {
    case VOXEL_UINT8:
        return SAMPLE_UINT8;
    case VOXEL_UINT16:
        return SAMPLE_UINT16;
    case VOXEL_INT16:
        return SAMPLE_INT16;
    case VOXEL_RGB:
        return SAMPLE_RGB;
    default:
        return SAMPLE_FLOAT32;
    }
}

// Twice the world's axis, plus one if the letter points against it; or -1.
static int direction_of(char letter)
{
    static const char letters[] = "RLAPSI";
    const char *found = letter ? strchr(letters, toupper((unsigned char)letter)) : NULL;
    return found ? (int)(found - letters) : -1;
}

bool source_check_axes(const char *axes, struct problem *problem)
{
    int covered = 0;
    for (int axis = 0; axis < 3 && direction_of(axes[axis]) >= 0; axis++)
        covered |= 1 << direction_of(axes[axis]) / 2;
    return (covered == 7 && !axes[3]) ||
           problem_set(problem, "\"%.40s\" is not three letters, one each of R or L, A or P, and S or I", axes);
}

static void point_axes(struct meaning *meaning, const char *axes, const double spacing[3])
{
    meaning->to_world = (struct affine){0};
    for (int axis = 0; axis < 3; axis++) {
        int direction = direction_of(axes[axis]);
        meaning->to_world.rows[direction / 2][axis] = direction % 2 ? -spacing[axis] : spacing[axis];
    }
}

// 0 for an unknown unit.
static double millimetres_per_unit(const struct volume_geometry *geometry)
{
    enum { METRE = 1, MILLIMETRE = 2, MICRON = 3, SPACE_BITS = 7 };
    int unit = geometry->units & SPACE_BITS;
    if (unit == METRE || unit == MICRON)
        return unit == METRE ? 1000 : 0.001;
    return unit == MILLIMETRE || geometry->space != 0;
}

static double seconds_per_unit(const struct volume_geometry *geometry)
{
    enum { MILLISECOND = 16, MICROSECOND = 24, TIME_BITS = 56 };
    int unit = geometry->units & TIME_BITS;
    return unit == MILLISECOND ? 1e-3 : unit == MICROSECOND ? 1e-6 : 1;
}

static void place_in_world(struct meaning *meaning, const struct volume_geometry *geometry,
                           const struct source_options *options)
{
    double unit = millimetres_per_unit(geometry), spacing[3];
    bool respaced = options->spacing[0] > 0;
    meaning->in_millimetres = unit > 0 || respaced;
    meaning->placed_by_hand = respaced || options->axes;
    unit = unit > 0 ? unit : 1;
    struct affine *filed = &meaning->as_filed;
    for (int i = 0; i < 12; i++)
        filed->rows[i / 4][i % 4] = geometry->to_world[i / 4][i % 4] * unit;
    meaning->oriented = geometry->space != 0 && affine_has_volume(filed);
    for (int i = 0; i < 12 && !meaning->oriented; i++)
        filed->rows[i / 4][i % 4] = i / 4 == i % 4 ? geometry->spacing[i / 4] * unit : 0;

    meaning->to_world = *filed;
    for (int axis = 0; axis < 3; axis++) {
        double own = affine_spacing(filed, axis);
        spacing[axis] = respaced ? options->spacing[axis] : own;
        for (int row = 0; row < 3; row++)
            meaning->to_world.rows[row][axis] *= spacing[axis] / own;
    }
    // With no orientation, sections face the viewer as pictures do: x runs right and y down.
    if (options->axes || !meaning->oriented)
        point_axes(meaning, options->axes ? options->axes : "RPI", spacing);
    meaning->oriented |= options->axes != NULL;
    if (!affine_has_volume(filed))
        *filed = meaning->to_world;

    meaning->time_step = geometry->spacing[3] * seconds_per_unit(geometry);
    meaning->start_time = geometry->start_time * seconds_per_unit(geometry) + options->time * meaning->time_step;
    if (!isfinite(meaning->start_time))
        meaning->start_time = 0;
}

static bool check_fit(const char *path, const struct volume_info *info, const struct source_options *options,
                      struct problem *problem)
{
    for (int axis = 0; axis < 3; axis++)
        if (info->size[axis] > MOST_VOXELS_ALONG)
            return problem_set(problem, "%s: %" PRId64 " voxels along %c; a store holds at most %d", path,
                               info->size[axis], 'x' + axis, MOST_VOXELS_ALONG);
    if (options->time >= info->size[3])
        return problem_set(problem, "%s: --time %d is past its last volume, %" PRId64, path, options->time,
                           info->size[3] - 1);
    if (info->size[3] > MOST_TIMES && !options->one_time)
        return problem_set(problem, "%s: %" PRId64 " volumes; a store holds at most %d (see --time)", path,
                           info->size[3], MOST_TIMES);
    return true;
}

static bool describe(struct source *source, const char *path, const struct volume_info *info,
                     const struct source_options *options, struct problem *problem)
{
    *source = (struct source){.size = {info->size[0], info->size[1], info->size[2]},
                              .times = options->one_time ? 1 : (int)info->size[3],
                              .type = stored_type(info->type),
                              .meaning = {.slope = 1, .inverted = info->inverted},
                              .read_section = read_section,
                              .close = close_file};
    if (source->type != SAMPLE_FLOAT32 && source->type != SAMPLE_RGB) {
        source->meaning.slope = info->slope;
        source->meaning.intercept = info->intercept;
    }
    place_in_world(&source->meaning, &info->geometry, options);
    return affine_has_volume(&source->meaning.to_world) ||
           problem_set(problem, "%s: the voxels' spacing is out of range (see --spacing)", path);
}

struct source *source_open(const char *path, const struct source_options *options, struct problem *problem)
{
    struct volume_options input = options->input;
    input.for_display = true;
    struct volume *volume = volume_open_with(path, &input, problem);
    if (!volume)
        return NULL;
    const struct volume_info *info = volume_info(volume);
    struct source source;
    if (check_fit(path, info, options, problem) && describe(&source, path, info, options, problem)) {
        struct file_source *file = malloc(sizeof *file + info->size[0] * sizeof *file->row);
        if (file) {
            *file = (struct file_source){source, volume, options->time};
            return &file->source;
        }
        problem_set(problem, "%s: out of memory", path);
    }
    volume_close(volume);
    return NULL;
}
