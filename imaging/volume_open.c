// Works out what kind of input a path is, and opens it.
#include "file_io.h"
#include "temporary.h"
#include "volume_internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

bool volume_set_size(struct volume_info *info, const int64_t size[4], struct problem *problem)
{
    *info = (struct volume_info){.dimensions = 2,
                                 .type = info->type,
                                 .slope = 1,
                                 .geometry = {.spacing = {1, 1, 1, 1}, .to_world = {{1}, {0, 1}, {0, 0, 1}}}};
    int64_t count = 1;
    for (int axis = 0; axis < 4; axis++) {
        if (size[axis] < 1 || size[axis] > MOST_AXIS_VOXELS)
            return problem_set(problem, "dimension %d has the impossible size %" PRId64, axis + 1, size[axis]);
        if (size[axis] > MOST_VOXELS / count)
            return problem_set(problem, "the volume is too large: the most is 2^50 voxels");
        count *= info->size[axis] = size[axis];
        if (axis >= 2 && size[axis] > 1)
            info->dimensions = axis + 1;
    }
    return true;
}

enum input_format format_of(const char *path)
{
    char start[132] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t count = file < 0 ? 0 : pread(file, start, sizeof start, 0);
    if (file >= 0)
        close(file);
    if (count == sizeof start && memcmp(start + 128, "DICM", 4) == 0)
        return INPUT_DICOM;
    // An .img file begins with voxels, which could look like anything.
    if (count <= 0 || ends_with(path, ".img"))
        return ends_with(path, ".dcm") ? INPUT_DICOM : INPUT_OTHER;
    if (memcmp(start, "\x89PNG", 4) == 0 || memcmp(start, "\xff\xd8\xff", 3) == 0)
        return INPUT_PICTURE;
    static const char tiff_starts[4][4] = {"II*", "II+", "MM\0*", "MM\0+"};
    for (int k = 0; k < 4; k++)
        if (memcmp(start, tiff_starts[k], sizeof *tiff_starts) == 0)
            return INPUT_TIFF;
    if (memcmp(start, "NRRD0", 5) == 0)
        return INPUT_NRRD;
    if (ends_with(path, ".mha") || ends_with(path, ".mhd") || memcmp(start, "ObjectType", 10) == 0)
        return INPUT_METAIMAGE;
    // Old DICOM files have no preamble, and begin with an early element of group 8.
    static const char uid_root[] = "1.2.840.10008";
    bool bare = memcmp(start, "\x08", 2) == 0 && start[3] == 0 && (unsigned char)start[2] <= 0x16 &&
                memmem(start, sizeof start, uid_root, sizeof uid_root - 1);
    return bare || ends_with(path, ".dcm") || ends_with(path, ".ima") ? INPUT_DICOM : INPUT_OTHER;
}

// DICOM wins over pictures, which are then previews. Scanners also put it in subfolders.
static bool open_folder(struct volume *volume, const char *path, struct problem *problem)
{
    DIR *folder = opendir(path);
    if (!folder)
        return file_problem(problem, path);
    bool pictures = false, dicom = false;
    char file[PATH_MAX];
    for (struct dirent *entry; !dicom && (entry = readdir(folder));)
        if (is_section_name(entry->d_name))
            pictures = true;
        else if (*entry->d_name != '.' && format_path(file, problem, "%s/%s", path, entry->d_name))
            dicom = format_of(file) == INPUT_DICOM;
    closedir(folder);
    return (pictures && !dicom ? open_sections : open_dicom)(volume, path, problem);
}

// Links stay as they are: the other file of a pair is found by this name, not by the link's target.
static bool make_absolute(const char *path, char absolute[PATH_MAX])
{
    char here[PATH_MAX] = "";
    if (*path != '/' && !getcwd(here, sizeof here))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(absolute, PATH_MAX, "%s%s%s", here, *here ? "/" : "", path) < PATH_MAX - 8;
}

static bool open_any(struct volume *volume, const char *path, const char *raw, struct problem *problem)
{
    struct stat status;
    if (stat(path, &status) != 0 || !make_absolute(path, volume->path))
        return problem_set(problem, "%.800s: %s", path, strerror(errno));
    if (raw)
        return open_raw(volume, path, raw, problem);
    if (S_ISDIR(status.st_mode))
        return open_folder(volume, path, problem);
    if (!S_ISREG(status.st_mode))
        return problem_set(problem, "%s: not a regular file or a folder", path);
    static bool (*const openers[])(struct volume *, const char *, struct problem *) = {
        [INPUT_OTHER] = open_nifti, [INPUT_PICTURE] = open_sections, [INPUT_TIFF] = open_sections,
        [INPUT_DICOM] = open_dicom, [INPUT_NRRD] = open_nrrd,        [INPUT_METAIMAGE] = open_metaimage};
    return openers[format_of(path)](volume, path, problem);
}

struct volume *volume_open_as(const char *path, const struct volume_options *options, bool is_mask,
                              struct problem *problem)
{
    struct volume *volume = calloc(1, sizeof *volume);
    if (!volume) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&volume->turn, NULL);
    volume->options = *options;
    volume->is_mask = is_mask;
    if (open_any(volume, path, *options->raw ? options->raw : NULL, problem))
        return volume;
    volume_close(volume);
    return NULL;
}

struct volume *volume_open_with(const char *path, const struct volume_options *options, struct problem *problem)
{
    return volume_open_as(path, options, false, problem);
}

struct volume *volume_open(const char *path, const char *raw, struct problem *problem)
{
    struct volume_options options = {0};
    snprintf(options.raw, sizeof options.raw, "%s", raw ? raw : "");
    return volume_open_with(path, &options, problem);
}

void volume_close(struct volume *volume)
{
    if (!volume)
        return;
    if (volume->source)
        volume->source->close(volume->source);
    temporary_remove(volume->temporary);
    pthread_mutex_destroy(&volume->turn);
    free(volume->held);
    free(volume);
}

const struct volume_info *volume_info(const struct volume *volume)
{
    return &volume->info;
}

const char *volume_source(const struct volume *volume, const char **raw)
{
    *raw = *volume->options.raw ? volume->options.raw : NULL;
    return volume->path;
}
