#include "maps.h"

#include "file_io.h"
#include "float_volume.h"

#include <fcntl.h>
#include <unistd.h>

static const char *nth_name(const struct analysis *analysis, int nth)
{
    return feature_names[nth_feature(analysis, nth)];
}

bool staged_map_path(char path[PATH_MAX], const struct destination *destination, const struct analysis *analysis,
                     int nth, struct problem *problem)
{
    return format_path(path, problem, "%s/%s.nii", destination->staging, nth_name(analysis, nth));
}

// Returns a descriptor, or -1. Messages go by the name that the map will have.
static int open_map(const struct destination *destination, const struct analysis *analysis, int nth, int flags,
                    char shown[PATH_MAX], struct problem *problem)
{
    char path[PATH_MAX];
    if (!staged_map_path(path, destination, analysis, nth, problem) ||
        !format_path(shown, problem, "%s/%s.nii", destination->folder, nth_name(analysis, nth)))
        return -1;
    int file = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (file < 0)
        file_problem(problem, path);
    return file;
}

static bool close_map(const struct destination *destination, int file, const char *shown, bool written,
                      struct problem *problem)
{
    if (!written)
        problem_set(problem, "cannot write %s: %s", shown, problem->text);
    else if (destination->durable && fdatasync(file) != 0)
        written = file_problem(problem, shown);
    else if (!destination->durable) // The disk works meanwhile, so that little is left for the sync at the end.
        sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    return close_written(file, shown, written, problem);
}

bool create_maps(const struct plan *plan, const struct destination *destination, const struct volume_info *info,
                 struct problem *problem)
{
    const struct analysis *analysis = &plan->settings.analysis;
    bool has_gaps = volume_of(plan->active.size) < volume_of(info->size);
    char shown[PATH_MAX];
    for (int nth = 0; nth < feature_count(analysis); nth++) {
        int file = open_map(destination, analysis, nth, O_CREAT | O_TRUNC, shown, problem);
        if (file < 0 || !close_map(destination, file, shown,
                                   float_volume_begin(file, info, nth_name(analysis, nth), problem) &&
                                       (!has_gaps || float_volume_fill(file, info->size, NAN, problem)),
                                   problem))
            return false;
    }
    return true;
}

bool write_maps(const struct plan *plan, const struct destination *destination, const struct volume_box *windows,
                const float *values, struct problem *problem)
{
    struct volume_box box = place_in_map(plan, windows);
    char shown[PATH_MAX];
    for (int nth = 0; nth < feature_count(&plan->settings.analysis); nth++, values += volume_of(box.size)) {
        int file = open_map(destination, &plan->settings.analysis, nth, 0, shown, problem);
        if (file < 0 || !close_map(destination, file, shown,
                                   float_volume_write(file, map_size(plan), &box, values, problem), problem))
            return false;
    }
    return true;
}

struct range range_of_map(const float *values, int64_t count)
{
    float low = INFINITY, high = -INFINITY;
    for (int64_t k = 0; k < count; k++) {
        low = values[k] < low ? values[k] : low;
        high = values[k] > high ? values[k] : high;
    }
    return (struct range){low, high};
}
