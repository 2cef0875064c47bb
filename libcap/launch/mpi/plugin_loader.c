#include "launch/mpi/plugin_loader.h"

#include "base/support.h"
#include "map/options.h"
#include "process/spawn.h"
#include "transport/library.h"
#include "transport/mpi_places.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

static struct {
    pid_t child;
    int pipe;
} guard;

// The folder that this library was built in may be anybody's by now.
static bool is_trusted(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

bool plugin_is_chosen(void)
{
    const char *chosen = getenv("CAP_MPI_PLUGIN");
    return (chosen && *chosen) || access(PLUGIN_INSTALL_FOLDER "/libcaprt-mpi.so", F_OK) == 0;
}

// One that is named plainly "mpi" was built for a site's own MPI.
static char *find_plugin(const char *mpi)
{
    const char *chosen = getenv("CAP_MPI_PLUGIN");
    if (chosen && *chosen)
        return format_text("%s", chosen);
    for (int i = 0; i < 4; i++) {
        bool installed = i < 2;
        char *path = format_text("%s/libcaprt-%s.so", installed ? PLUGIN_INSTALL_FOLDER : PLUGIN_BUILD_FOLDER,
                                 i % 2 ? "mpi" : mpi);
        if (installed ? access(path, F_OK) == 0 : is_trusted(path))
            return path;
        free(path);
    }
    return format_text("libcaprt-%s.so", mpi);
}

const struct mpi_plugin *plugin_load(struct launcher launcher)
{
    if (is_linked_statically())
        die(STATUS_FAILED, "started by %s, but a static program cannot load MPI: link it without -static",
            launcher.name);
    char *path = find_plugin(launcher.mpi ? launcher.mpi : "mpi");
    // MPI's own plug-ins look for its symbols in the global scope.
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const struct mpi_plugin *plugin = library ? dlsym(library, NAME_OF(PLUGIN_SYMBOL)) : NULL;
    if (!plugin)
        die(STATUS_FAILED,
            "started by %s, but cannot load the MPI plug-in: %s. Build one with `mpicc -O2 -shared -fPIC %s -o FILE` "
            "and set CAP_MPI_PLUGIN to it, or pass --cap-launcher none for runs of their own",
            launcher.name, dlerror(), PLUGIN_SOURCE);
    free(path);
    return plugin;
}

static _Noreturn void stand_by(int pipe, pid_t parent, const char *line)
{
    bool is_late = poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, (int)(1000 * options.timeout)) == 0;
    if (!is_late && read(pipe, &(char){0}, 1) == 1)
        _exit(0);
    bool is_said = write(STDERR_FILENO, line, strlen(line)) >= 0;
    if (is_late && getppid() == parent)
        kill(parent, SIGKILL);
    _exit(!is_said);
}

void start_guard_begin(struct launcher launcher)
{
    char *line = format_text("%s: MPI did not start under %s. Each rank must run this program, and only once, within "
                             "%g s (--cap-timeout); for a run of its own, pass --cap-launcher none\n",
                             program_invocation_short_name, launcher.name, options.timeout);
    pid_t parent = getpid();
    guard.child = fork_standby(&guard.pipe);
    if (guard.child == 0)
        stand_by(guard.pipe, parent, line);
    free(line);
}

void start_guard_end(void)
{
    if (write(guard.pipe, "", 1) == 1)
        waitpid(guard.child, NULL, 0);
    close(guard.pipe);
}
