#include "file_io.h"

#include "durable.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

bool format_path(char path[PATH_MAX], struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return (length >= 0 && length < PATH_MAX) || problem_set(problem, "%.200s...: %s", path, strerror(ENAMETOOLONG));
}

bool path_beside(char path[PATH_MAX], const char *file, const char *name, struct problem *problem)
{
    const char *slash = *name == '/' ? NULL : strrchr(file, '/');
    return format_path(path, problem, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, name);
}

struct output *output_in(const char *folder, const char *name, struct problem *problem)
{
    char path[PATH_MAX];
    return format_path(path, problem, "%s/%s", folder, name) ? output_open(path, problem) : NULL;
}

bool file_problem(struct problem *problem, const char *path)
{
    problem_set(problem, "%s: %s", path, strerror(errno));
    return false;
}

bool read_at(int descriptor, const char *path, void *bytes, size_t count, int64_t offset, struct problem *problem)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, count - done, offset + (int64_t)done);
        if (got == 0)
            return problem_set(problem, "%s: the file is truncated", path);
        if (got < 0 && errno != EINTR)
            return file_problem(problem, path);
        done += got > 0 ? got : 0;
    }
    return true;
}

bool write_all_at(int descriptor, const char *path, const void *bytes, size_t count, int64_t offset,
                  struct problem *problem)
{
    for (size_t done = 0; done < count;) {
        ssize_t put = pwrite(descriptor, (const char *)bytes + done, count - done, offset + (int64_t)done);
        if (put < 0 && errno != EINTR)
            return file_problem(problem, path);
        done += put > 0 ? put : 0;
    }
    return true;
}

bool write_all(int descriptor, const char *path, const void *bytes, size_t count, struct problem *problem)
{
    for (size_t done = 0; done < count;) {
        ssize_t put = write(descriptor, (const char *)bytes + done, count - done);
        if (put < 0 && errno != EINTR)
            return file_problem(problem, path);
        done += put > 0 ? put : 0;
    }
    return true;
}

bool close_written(int descriptor, const char *path, bool written, struct problem *problem)
{
    bool closed = close(descriptor) == 0;
    return written && (closed || file_problem(problem, path));
}

void swap_little_endian(void *elements, size_t count, size_t element_bytes)
{
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        return;
    for (unsigned char *element = elements; count--; element += element_bytes)
        for (size_t low = 0, high = element_bytes - 1; low < high; low++, high--) {
            unsigned char byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
}

// Returns 0 or an errno.
typedef int file_action(const char *path, const char *name, const char *to);

static bool for_each_file(const char *folder, const char *pattern, file_action *act, const char *to,
                          struct problem *problem)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return file_problem(problem, folder);
    char path[PATH_MAX];
    bool done = true;
    for (struct dirent *entry; done && (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
            done = format_path(path, problem, "%s/%s", folder, entry->d_name) &&
                   ((errno = act(path, entry->d_name, to)) == 0 ||
                    problem_set(problem, "%s/%s: %s", to, entry->d_name, strerror(errno)));
    closedir(listing);
    return done;
}

// With all of them under way, many small files cost the disk one wait rather than one each.
static int start_writing(const char *path, const char *name, const char *to)
{
    (void)name, (void)to;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) {
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(descriptor);
    }
    return 0;
}

static int sync_file(const char *path, const char *name, const char *to)
{
    (void)name, (void)to;
    return sync_path(path);
}

static int move_file(const char *path, const char *name, const char *to)
{
    char target[PATH_MAX];
    if (snprintf(target, sizeof target, "%s/%s", to, name) >= PATH_MAX)
        return ENAMETOOLONG;
    return rename(path, target) == 0 ? 0 : errno;
}

static int remove_file(const char *path, const char *name, const char *to)
{
    (void)name, (void)to;
    return unlink(path) == 0 ? 0 : errno;
}

static bool sync_folder(const char *folder, struct problem *problem)
{
    return (errno = sync_path(folder)) == 0 || file_problem(problem, folder);
}

void start_syncing(const char *folder)
{
    struct problem ignored;
    for_each_file(folder, "*", start_writing, folder, &ignored);
}

bool sync_files(const char *folder, struct problem *problem)
{
    start_syncing(folder);
    return for_each_file(folder, "*", sync_file, folder, problem);
}

bool move_files(const char *from, const char *to, struct problem *problem)
{
    return make_folders(to, problem) && sync_files(from, problem) && for_each_file(from, "*", move_file, to, problem) &&
           sync_folder(to, problem);
}

bool remove_files(const char *folder, const char *pattern, struct problem *problem)
{
    if (access(folder, F_OK) != 0 && errno == ENOENT)
        return true;
    return for_each_file(folder, pattern, remove_file, folder, problem) && sync_folder(folder, problem);
}
