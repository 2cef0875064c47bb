// The observers' start and end in the user process, and their files, which appear whole or not at all.
#include "report.h"

#include "map/layout.h"
#include "map/options.h"
#include "support.h"
#include "text.h"
#include "views.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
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
    output->temporary = format_text("%.*s/.cap-%d-%llx.tmp", (int)(strrchr(output->path, '/') - output->path),
                                    output->path, getpid(), (unsigned long long)clock_ns());
    FILE *trial = fopen(output->temporary, "wxe");
    return trial && fclose(trial) == 0 && unlink(output->temporary) == 0;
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
    recording_origin = clock_ns();
}

static bool write_output(const struct output *output, const struct run *run)
{
    if (!output->path)
        return true;
    FILE *file = output->temporary ? fopen(output->temporary, "wxe") : fopen(output->path, "we");
    bool written = file;
    if (file) {
        struct stat replaced;
        if (output->temporary && stat(output->path, &replaced) == 0)
            fchmod(fileno(file), replaced.st_mode & ACCESSPERMS);
        output->write(file, run);
        written = !ferror(file);
        written = fclose(file) == 0 && written;
    }
    if (written && (!output->temporary || rename(output->temporary, output->path) == 0))
        return true;
    fprintf(stderr, "%s: %s: cannot write %s: %s\n", program_invocation_short_name, output->option, output->given,
            strerror(errno));
    if (file && output->temporary)
        unlink(output->temporary);
    return false;
}

static void warn_of_gaps(const struct run *run)
{
    for (int i = 1; run->callers.calls && i < run->process_count; i++)
        if (!run->processes[i].sent)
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
