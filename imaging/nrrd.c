// Reads NRRD with teem. Raw and gzipped voxels in one file stay on the disk; teem loads the rarer forms whole.
#include "file_io.h"
#include "volume_internal.h"

#include <stdlib.h>
#include <string.h>
#include <teem/nrrd.h>

// Which of the file's axes is which.
struct axes {
    int of[4];       // x, y, z and t; -1 where there is none
    int channels;    // on a leading axis of colours
    bool time_first; // so that the voxels must be put in another order
};

// teem keeps its errors in a global list.
static bool load(Nrrd *nrrd, const char *path, NrrdIoState *state, struct problem *problem)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    nrrdStateVerboseIO = 0;
    char *errors = nrrdLoad(nrrd, path, state) ? biffGetDone(NRRD) : NULL;
    pthread_mutex_unlock(&turn);
    if (!errors)
        return true;
    // Each line is "[nrrd] function: text", and the last has the cause.
    const char *last = strstr(errors, "[nrrd]");
    for (const char *next = last; next; next = strstr(next + 1, "\n[nrrd]"))
        last = next;
    const char *cause = last && strstr(last, ": ") ? strstr(last, ": ") + 2 : errors;
    problem_set(problem, "damaged NRRD: %.*s", (int)strcspn(cause, "\n"), cause);
    free(errors);
    return false;
}

static bool is_in_space(const Nrrd *nrrd, int axis)
{
    const NrrdAxisInfo *info = &nrrd->axis[axis];
    bool has_direction = !nrrd->spaceDim || !isnan(info->spaceDirection[0]);
    return info->kind == nrrdKindUnknown ? has_direction : info->kind == nrrdKindDomain || info->kind == nrrdKindSpace;
}

static bool holds_colours(const NrrdAxisInfo *axis)
{
    return axis->kind == nrrdKindRGBColor || axis->kind == nrrdKindRGBAColor || axis->kind == nrrdKind3Color ||
           axis->kind == nrrdKind4Color || (axis->kind == nrrdKindVector && axis->size == 3);
}

static bool find_axes(const Nrrd *nrrd, bool stack, struct axes *axes, struct problem *problem)
{
    *axes = (struct axes){{-1, -1, -1, -1}, 1, false};
    for (int axis = 0, found = 0; axis < (int)nrrd->dim; axis++) {
        const NrrdAxisInfo *info = &nrrd->axis[axis];
        if (is_in_space(nrrd, axis) && found < 3) {
            axes->time_first = axes->of[3] >= 0;
            axes->of[found++] = axis;
        } else if (axis == 0 && holds_colours(info) && nrrd->type == nrrdTypeUChar) {
            axes->channels = (int)info->size;
        } else if (info->size > 1 && axes->of[3] >= 0) {
            return problem_set(problem, "axis %d has size %zu, and only four dimensions are read", axis, info->size);
        } else if (info->size > 1) {
            axes->of[3] = axis;
        }
    }
    const NrrdAxisInfo *time = &nrrd->axis[MAX(axes->of[3], 0)];
    bool is_time = time->kind == nrrdKindTime || (!axes->time_first && !nrrdKindSize(time->kind));
    return axes->of[3] < 0 || is_time || stack ||
           problem_set(problem,
                       "each voxel holds %zu values, such as layers or components: save one by itself, or take "
                       "them as time steps with --stack",
                       time->size);
}

// Spaces that name no anatomy are taken as ITK takes them.
static struct vector in_lps(const Nrrd *nrrd, const double *values)
{
    bool ras = nrrd->space == nrrdSpaceRightAnteriorSuperior || nrrd->space == nrrdSpaceRightAnteriorSuperiorTime;
    bool las = nrrd->space == nrrdSpaceLeftAnteriorSuperior || nrrd->space == nrrdSpaceLeftAnteriorSuperiorTime;
    double unit = nrrd->spaceUnits[0] ? millimetres_in(nrrd->spaceUnits[0]) : 0;
    struct vector vector = {ras ? -values[0] : values[0], ras || las ? -values[1] : values[1],
                            nrrd->spaceDim > 2 ? values[2] : 0};
    return scaled(vector, unit ? unit : 1);
}

static void read_geometry(const Nrrd *nrrd, const struct axes *axes, struct volume_geometry *geometry)
{
    for (int k = 0; k < 4; k++) {
        const NrrdAxisInfo *axis = &nrrd->axis[MAX(axes->of[k], 0)];
        double unit = k < 3 && axis->units ? millimetres_in(axis->units) : 0;
        double cells = (double)axis->size - (axis->center == nrrdCenterNode);
        double spacing = fabs(isnan(axis->spacing) ? (axis->max - axis->min) / cells : axis->spacing);
        if (axes->of[k] >= 0 && isnormal(spacing))
            geometry->spacing[k] = spacing * (unit ? unit : 1);
        if (k < 3)
            geometry->to_world[k][k] = geometry->spacing[k];
        geometry->units |= unit ? UNITS_MM : 0;
    }
    if (nrrd->spaceDim < 2 || axes->of[1] < 0)
        return;
    struct vector columns[4] = {{0}};
    for (int k = 0; k < 3; k++)
        columns[k] = axes->of[k] < 0 ? unit(cross(columns[0], columns[1]))
                                     : in_lps(nrrd, nrrd->axis[axes->of[k]].spaceDirection);
    if (!isnan(nrrd->spaceOrigin[0]))
        columns[3] = in_lps(nrrd, nrrd->spaceOrigin);
    geometry_from_lps(geometry, columns);
}

static bool read_info(const Nrrd *nrrd, struct volume *volume, struct axes *axes, struct problem *problem)
{
    if (nrrd->type == nrrdTypeBlock)
        return problem_set(problem, "its voxels are blocks of bytes, and no numbers");
    if (!find_axes(nrrd, volume->options.stack, axes, problem))
        return false;
    volume->info.type = axes->channels > 1            ? VOXEL_RGB
                        : nrrd->type == nrrdTypeFloat ? VOXEL_FLOAT32
                        : nrrd->type == nrrdTypeDouble
                            ? VOXEL_FLOAT64
                            : integer_type(8 * (int)nrrdElementSize(nrrd), !nrrdTypeIsUnsigned[nrrd->type]);
    volume->encoding.conversion = axes->channels == 4 ? FROM_RGBA : AS_GIVEN;
    int64_t size[4];
    for (int k = 0; k < 4; k++)
        size[k] = axes->of[k] < 0 ? 1 : (int64_t)nrrd->axis[axes->of[k]].size;
    if (!volume_set_size(&volume->info, size, problem))
        return false;
    read_geometry(nrrd, axes, &volume->info.geometry);
    return true;
}

static bool load_whole(struct volume *volume, const char *path, const struct axes *axes, struct problem *problem)
{
    uint8_t *voxels = memory_source_new(volume, problem);
    Nrrd *nrrd = nrrdNew();
    bool loaded = voxels && load(nrrd, path, NULL, problem);
    if (loaded) {
        // The voxels come in runs, between which the time changes.
        size_t run = stored_voxel_bytes(volume), times = volume->info.size[3];
        size_t bytes = volume_voxel_count(&volume->info) * run;
        for (int k = 0; k < 3; k++)
            run *= axes->of[k] >= 0 && axes->of[k] < axes->of[3] ? volume->info.size[k] : 1;
        for (size_t nth = 0; nth < bytes / run; nth++)
            memcpy(voxels + nth % times * (bytes / times) + nth / times * run, (char *)nrrd->data + nth * run, run);
    }
    nrrdNuke(nrrd);
    return loaded || problem_set(problem, "%s: %s", path, problem->text);
}

// teem has left the file where the voxels, or their gzip stream, begin.
static bool open_in_place(struct volume *volume, const char *path, const NrrdIoState *state, struct problem *problem)
{
    char detached[PATH_MAX];
    const char *name = state->dataFNArr->len ? state->dataFN[0] : NULL;
    if (name && !path_beside(detached, path, name, problem))
        return false;
    struct file_span span = {.start = ftello(state->dataFile),
                             .count = volume_voxel_count(&volume->info) * (int64_t)stored_voxel_bytes(volume)};
    if (state->encoding == nrrdEncodingGzip)
        span = (struct file_span){state->byteSkip, span.count, .deflated = true, .deflated_from = span.start};
    volume->encoding.swapped = state->endian != airEndianUnknown && state->endian != airMyEndian();
    return (volume->source = file_source(name ? detached : path, span, problem));
}

bool open_nrrd(struct volume *volume, const char *path, struct problem *problem)
{
    Nrrd *nrrd = nrrdNew();
    NrrdIoState *state = nrrdIoStateNew();
    state->skipData = state->keepNrrdDataFileOpen = AIR_TRUE;
    struct axes axes = {0};
    bool opened = load(nrrd, path, state, problem);
    FILE *data = opened ? state->dataFile : NULL;
    opened = (opened && read_info(nrrd, volume, &axes, problem)) || problem_set(problem, "%s: %s", path, problem->text);
    bool plain = state->encoding == nrrdEncodingRaw ||
                 (state->encoding == nrrdEncodingGzip && state->byteSkip >= 0 && state->byteSkip < MOST_VOXELS);
    if (opened && data && plain && !axes.time_first && !state->dataFNFormat && state->dataFNArr->len <= 1)
        opened = open_in_place(volume, path, state, problem);
    else if (opened)
        opened = load_whole(volume, path, &axes, problem);
    airFclose(data);
    nrrdIoStateNix(state);
    nrrdNuke(nrrd);
    return opened;
}
