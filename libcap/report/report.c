// The observers' start and end in the user process, and their files, which appear whole or not at all.
#include "report.h"

#include "base/support.h"
#include "map/layout.h"
#include "map/options.h"
#include "text.h"
#include "views.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const char *option;
    void (*write)(FILE *out, const struct run *run);
    const char *given;
    char *path;      // absolute, as main may change directory; NULL if it is not wanted
    char *temporary; // NULL for a device or pipe, which is written directly
};

static struct output trace = {.option = "--cap-trace", .write = write_trace};
static struct output report = {.option = "--cap-report", .write = write_report};

static char *absolute_path(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    resolved = folder ? format_text("%s/%s", folder, path) : format_text("%s", path);
    free(folder);
    return resolved;
}

static bool is_named(int descriptor, const char *path)
{
    struct stat own, named;
    return fstat(descriptor, &own) == 0 && lstat(path, &named) == 0 && own.st_ino == named.st_ino;
}

// Every run uses one name, and locks the file while it writes. So runs take turns, and each removes what a kill has
// left.
static FILE *open_temporary(const char *path)
{
    enum { MOST_TURNS = 1000 };
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        bool is_new = descriptor >= 0;
        if (!is_new && errno != EEXIST)
            return NULL;
        if (!is_new && (descriptor = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)) < 0 && errno != ENOENT)
            return NULL;
        if (descriptor < 0)
            continue;
        flock(descriptor, LOCK_EX);
        bool is_there = is_named(descriptor, path);
        if (is_there && is_new)
            return fdopen(descriptor, "w");
        if (is_there)
            unlink(path);
        close(descriptor);
    }
    errno = EBUSY;
    return NULL;
}

// The contents reach the disk before the name does, so a power cut leaves the old file or the new.
static bool replace(const struct output *output, int descriptor)
{
    if ((fsync(descriptor) != 0 && errno != EINVAL) || rename(output->temporary, output->path) != 0)
        return false;
    char *name = format_text("%.*s/", (int)(strrchr(output->path, '/') - output->path), output->path);
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(name);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

static bool can_write(struct output *output)
{
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        errno = EISDIR;
    if (exists ? S_ISDIR(status.st_mode) || access(output->path, W_OK) != 0 : errno != ENOENT)
        return false;
    if (exists && !S_ISREG(status.st_mode))
        return true;
    const char *name = strrchr(output->path, '/') + 1;
    output->temporary = format_text("%.*s.%.200s.partial", (int)(name - output->path), output->path, name);
    FILE *trial = open_temporary(output->temporary);
    bool removed = trial && unlink(output->temporary) == 0;
    return trial && fclose(trial) == 0 && removed;
}

static void prepare_output(struct output *output, const char *given)
{
    if (!given)
        return;
    output->given = given;
    output->path = absolute_path(given);
    if (*output->path != '/' || !can_write(output))
        die(STATUS_BAD_USAGE, "%s: cannot write %s: %s", output->option, given, strerror(errno));
}

void observe_prepare(void)
{
    prepare_output(&trace, options.trace);
    prepare_output(&report, options.report);
    if (trace.temporary && report.temporary && strcmp(trace.path, report.path) == 0)
        die(STATUS_BAD_USAGE, "--cap-trace and --cap-report both name %s: give each its own file", options.trace);
    observing = options.stats || options.trace || options.report;
    if (options.report)
        note_command_line();
    recording_origin = clock_ns();
}

static bool write_output(const struct output *output, const struct run *run)
{
    if (!output->path)
        return true;
    FILE *file = output->temporary ? open_temporary(output->temporary) : fopen(output->path, "we");
    bool written = file;
    if (file) {
        struct stat replaced;
        if (output->temporary && stat(output->path, &replaced) == 0)
            fchmod(fileno(file), replaced.st_mode & ACCESSPERMS);
        output->write(file, run);
        written = fflush(file) == 0 && !ferror(file) && (!output->temporary || replace(output, fileno(file)));
    }
    if (!written)
        fprintf(stderr, "%s: %s: cannot write %s: %s\n", program_invocation_short_name, output->option, output->given,
                strerror(errno));
    if (!written && file && output->temporary)
        unlink(output->temporary);
    if (file)
        fclose(file);
    return written;
}

static void warn_of_gaps(const struct run *run)
{
    for (int i = 1; i < run->process_count; i++)
        if (run_lacks(run, i))
            fprintf(stderr, "%s: the measurements of process %s were lost with it\n", program_invocation_short_name,
                    layout.processes[i].name);
    if (trace.path && run->recorded < run->duration)
        fprintf(stderr, "%s: the trace is full: it is complete for the first %s of %s\n", program_invocation_short_name,
                as_time((double)run->recorded).text, as_time((double)run->duration).text);
}

void observe_finish(void)
{
    if (!observing)
        return;
    const struct run *run = gather_run();
    fflush(stdout);
    if (options.stats)
        write_stats(stderr, run);
    warn_of_gaps(run);
    bool wrote_trace = write_output(&trace, run), wrote_report = write_output(&report, run);
    if (!wrote_trace || !wrote_report) {
        fflush(NULL);
        _exit(STATUS_FAILED); // exit() is already under way, with another status
    }
}
