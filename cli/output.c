// Writes a file under a temporary name, and renames it when it is whole.
#include "output.h"

#include "durable.h"
#include "leftovers.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, LONGEST_STEM = 200 };

struct output {
    FILE *stream;
    const char *temporary; // NULL when writing directly
    char name[PATH_MAX];   // as the user gave it
    char target[PATH_MAX]; // where its links lead
};

static bool cannot_write(const char *name, int cause, struct problem *problem)
{
    return problem_set(problem, "cannot write %.800s: %s", *name ? name : "\"\"", strerror(cause));
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

// Unlike realpath, this follows a link to a file that does not exist yet.
static void follow_links(char path[PATH_MAX])
{
    char link[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(path, link, sizeof link)) > 0; i++) {
        size_t kept = *link == '/' ? 0 : folder_length(path);
        snprintf(path + kept, PATH_MAX - kept, "%.*s", (int)length, link);
    }
}

// These two return a descriptor, or -1 with errno.
static int open_temporary(struct output *output, const struct stat *old, struct problem *problem)
{
    if (old && access(output->name, W_OK) != 0)
        return -1;
    strcpy(output->target, output->name);
    follow_links(output->target);
    char prefix[PATH_MAX + 16];
    snprintf(prefix, sizeof prefix, "%.*s" PARTIAL, (int)folder_length(output->target) + LONGEST_STEM, output->target);
    int descriptor = -1;
    output->temporary = temporary_file(prefix, &descriptor, problem);
    if (output->temporary && old)
        fchmod(descriptor, old->st_mode & 0777);
    return descriptor;
}

static int open_descriptor(struct output *output, struct problem *problem)
{
    struct stat old;
    if (strcmp(output->name, "-") == 0) {
        strcpy(output->name, "standard output");
        fflush(stdout);
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    if (stat(output->name, &old) != 0)
        return errno == ENOENT && *output->name ? open_temporary(output, NULL, problem) : -1;
    return S_ISREG(old.st_mode) ? open_temporary(output, &old, problem) : open(output->name, O_WRONLY | O_CLOEXEC);
}

struct output *output_open(const char *path, struct problem *problem)
{
    struct output *output = strlen(path) < PATH_MAX ? calloc(1, sizeof *output) : NULL;
    if (!output) {
        cannot_write(path, strlen(path) < PATH_MAX ? ENOMEM : ENAMETOOLONG, problem);
        return NULL;
    }
    strcpy(output->name, path);
    int descriptor = open_descriptor(output, problem);
    if (descriptor >= 0 && (output->stream = fdopen(descriptor, "wb")))
        return output;
    cannot_write(output->name, errno, problem);
    if (descriptor >= 0)
        close(descriptor);
    output_discard(output);
    return NULL;
}

bool output_write(struct output *output, const void *bytes, size_t count, struct problem *problem)
{
    return count == 0 || fwrite(bytes, 1, count, output->stream) == count || cannot_write(output->name, errno, problem);
}

FILE *output_stream(struct output *output)
{
    return output->stream;
}

const char *output_temporary_path(const struct output *output)
{
    return output->temporary;
}

bool output_take(struct output *output, const char *path, struct problem *problem)
{
    struct stat status;
    int own = fileno(output->stream), file = open(path, O_RDWR | O_CLOEXEC);
    bool taken = file >= 0 && fstat(own, &status) == 0;
    if (taken) {
        fchmod(file, status.st_mode & 0777);
        claim_partial(file);
        if (rename(path, output->temporary) == 0) {
            taken = dup3(file, own, O_CLOEXEC) >= 0;
        } else {
            ssize_t copied;
            while ((copied = sendfile(own, file, NULL, 1 << 30)) > 0)
                continue;
            taken = copied == 0;
        }
    }
    int cause = errno;
    if (file >= 0)
        close(file);
    return taken || cannot_write(output->name, cause, problem);
}

// What lies in a temporary folder is no result yet: move_files syncs it when it becomes one.
static bool is_result(const struct output *output)
{
    return output->temporary && !lies_in_partial_folder(output->target);
}

// Returns 0, or the errno of the first thing that went wrong.
static int close_stream(struct output *output)
{
    int cause = fflush(output->stream) == 0 ? 0 : errno;
    // stdio forgets why an earlier write failed. The file is lost anyway, so one more write may as well ask again.
    if (!cause && ferror(output->stream))
        cause = output->temporary && write(fileno(output->stream), "", 1) < 0 ? errno : EIO;
    if (!cause && is_result(output))
        cause = sync_descriptor(fileno(output->stream));
    if (fclose(output->stream) != 0 && !cause)
        cause = errno;
    output->stream = NULL;
    return cause;
}

bool output_commit(struct output *output, struct problem *problem)
{
    int cause = close_stream(output);
    if (!cause && output->temporary && rename(output->temporary, output->target) != 0)
        cause = errno;
    if (!cause && is_result(output))
        cause = sync_name(output->target);
    if (cause) {
        cannot_write(output->name, cause, problem);
        output_discard(output);
        return false;
    }
    temporary_keep(output->temporary);
    free(output);
    return true;
}

void output_discard(struct output *output)
{
    if (!output)
        return;
    if (output->stream)
        fclose(output->stream);
    temporary_remove(output->temporary);
    free(output);
}

bool make_folders(const char *path, struct problem *problem)
{
    char part[PATH_MAX];
    size_t length = 0;
    do {
        length += strspn(path + length, "/");
        length += strcspn(path + length, "/");
        if (length >= sizeof part)
            return problem_set(problem, "cannot create the folder %.800s: %s", path, strerror(ENAMETOOLONG));
        snprintf(part, sizeof part, "%.*s", (int)length, path);
        struct stat status;
        int cause = mkdir(part, 0777) == 0 ? 0 : errno;
        if (cause && stat(part, &status) == 0 && S_ISDIR(status.st_mode))
            continue;
        if (!cause && !lies_in_partial_folder(part))
            cause = sync_name(part);
        if (cause)
            return problem_set(problem, "cannot create the folder %s: %s", *part ? part : "\"\"",
                               cause == EEXIST ? "a file has that name" : strerror(cause));
    } while (path[length]);
    return true;
}
