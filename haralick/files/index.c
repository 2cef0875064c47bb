// Writes and reads an index: a line with its kind and version, the image's description, and then the entries.
#include "index.h"

#include "file_io.h"
#include "parse.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

enum { VERSION = 1 };

uint64_t new_index_id(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (((uint64_t)now.tv_sec * 1000000000 + now.tv_nsec) ^ (uint64_t)getpid() << 40) & INT64_MAX;
}

static void write_reals(FILE *file, const char *word, const double *values, int count)
{
    fputs(word, file);
    for (int k = 0; k < count; k++)
        fprintf(file, "%c%.17g", k ? ',' : ' ', values[k]);
    fputc('\n', file);
}

static const char *const world_rows[3] = {"world-x", "world-y", "world-z"};

static void write_head(FILE *file, const char *kind, const struct index_head *head)
{
    const struct volume_info *info = &head->info;
    fprintf(file, "%s %d\nid %" PRIu64 "\n", kind, VERSION, head->id);
    fputs("size", file);
    for (int axis = 0; axis < info->dimensions; axis++)
        fprintf(file, "%c%" PRId64, axis ? ',' : ' ', info->size[axis]);
    fprintf(file, "\ntype %s\n", voxel_type_name(info->type));
    write_reals(file, "scale", (double[]){info->slope, info->intercept}, 2);
    write_reals(file, "spacing", info->geometry.spacing, 4);
    for (int row = 0; row < 3; row++)
        write_reals(file, world_rows[row], info->geometry.to_world[row], 4);
    write_reals(file, "start-time", &info->geometry.start_time, 1);
    fprintf(file, "nifti-codes %d,%d\n", info->geometry.space, info->geometry.units);
}

struct output *begin_index(const char *folder, const char *kind, const struct index_head *head, struct problem *problem)
{
    struct output *output = output_in(folder, INDEX_NAME, problem);
    if (output)
        write_head(output_stream(output), kind, head);
    return output;
}

bool has_index(const char *folder, const char *kind)
{
    struct problem ignored;
    char path[PATH_MAX];
    return format_path(path, &ignored, "%s/" INDEX_NAME, folder) && description_is_of_kind(path, kind);
}

struct reading {
    struct index_head *head;
    description_line *entry;
    void *context;
};

static bool read_id(void *context, const char *key, const char *value, struct problem *problem)
{
    (void)key;
    int64_t id = 0;
    bool read = parse_integer(value, 0, INT64_MAX, &id, problem);
    ((struct reading *)context)->head->id = (uint64_t)id;
    return read;
}

static bool read_entry(void *context, const char *key, const char *value, struct problem *problem)
{
    const struct reading *reading = context;
    return reading->entry(reading->context, key, value, problem);
}

bool read_index(const char *folder, const char *kind, struct index_head *head, description_line *entry, void *context,
                struct problem *problem)
{
    static const char *const keys[] = {"id",      "size",    "type",       "scale",       "spacing", "world-x",
                                       "world-y", "world-z", "start-time", "nifti-codes", NULL};
    char path[PATH_MAX];
    return format_path(path, problem, "%s/" INDEX_NAME, folder) &&
           description_read(path, &(struct description_format){kind, VERSION, keys, read_id, read_entry}, &head->info,
                            &(struct reading){head, entry, context}, problem);
}
