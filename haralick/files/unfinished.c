#include "unfinished.h"

#include "file_io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <zlib.h>

// Hidden, so that it is not moved out with the results.
#define NOTE_NAME ".note"
#define NOTE_FORMAT(number) \
    "cap-haralick-unfinished 1\njob %" number##x64 "\nfiles %" number##x64 "\nid %" number##u64 "\nparts %d\n"

bool claim_unfinished(const char *folder, struct problem *problem)
{
    if (!make_folders(folder, problem))
        return false;
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return file_problem(problem, folder);
    return flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           problem_set(problem, "%s: another run is writing there", folder);
}

uint64_t job_fingerprint(const struct plan *plan, const struct volume_info *map, uint64_t checksum)
{
    struct plan lasting = lasting_plan(plan);
    uint64_t settings = crc32_z(0, (const void *)&lasting, offsetof(struct plan, block));
    return checksum ^ (settings << 32 | crc32_z(0, (const void *)&map->geometry, sizeof map->geometry));
}

// Changes if a file is removed or replaced.
static uint64_t files_mark(const char *folder)
{
    uint64_t mark = 0;
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (*entry->d_name != '.')
            mark += crc32_z(entry->d_ino, (const void *)entry->d_name, strlen(entry->d_name));
    if (listing)
        closedir(listing);
    return mark;
}

bool read_unfinished(const char *folder, struct unfinished *note)
{
    char path[PATH_MAX];
    struct problem ignored;
    FILE *file = format_path(path, &ignored, "%s/" NOTE_NAME, folder) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    uint64_t files;
    bool read = fscanf(file, NOTE_FORMAT(SCN), &note->fingerprint, &files, &note->id, &note->parts) == 4 &&
                note->parts > 0 && files == files_mark(folder);
    for (int axis = 0; read && axis < AXES; axis++)
        read = fscanf(file, "windows %10" SCNd64 ",%10" SCNd64 "\n", &note->block[axis], &note->chunk[axis]) == 2 &&
               note->chunk[axis] > 0 && note->chunk[axis] <= note->block[axis];
    fclose(file);
    return read;
}

bool write_unfinished(const char *folder, const struct unfinished *note, struct problem *problem)
{
    struct output *output = output_in(folder, NOTE_NAME, problem);
    if (!output)
        return false;
    fprintf(output_stream(output), NOTE_FORMAT(PRI), note->fingerprint, files_mark(folder), note->id, note->parts);
    for (int axis = 0; axis < AXES; axis++)
        fprintf(output_stream(output), "windows %" PRId64 ",%" PRId64 "\n", note->block[axis], note->chunk[axis]);
    return output_commit(output, problem);
}

bool forget_unfinished(const char *folder, struct problem *problem)
{
    return remove_files(folder, NOTE_NAME, problem);
}
