#include "launch/mpi/job.h"

#include "base/os_thread.h"
#include "launch/exit_gate.h"
#include "launch/mpi/launcher.h"
#include "map/machine.h"
#include "support.h"
#include "transport/hosts.h"
#include "transport/mpi_places.h"

#include <dlfcn.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

struct job job;

static struct {
    const struct mpi_plugin *plugin;
    bool allows_threads;
    int abort_status;
    sem_t asked, done;
} mpi;

// The folder that this library was built in may be anybody's by now.
static bool is_trusted(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

static const char *find_plugin(void)
{
    const char *chosen = getenv("CAP_MPI_PLUGIN");
    if (chosen && *chosen)
        return chosen;
    if (access(PLUGIN_INSTALL_FOLDER "/" PLUGIN_FILE, F_OK) == 0)
        return PLUGIN_INSTALL_FOLDER "/" PLUGIN_FILE;
    return is_trusted(PLUGIN_BUILD_FOLDER "/" PLUGIN_FILE) ? PLUGIN_BUILD_FOLDER "/" PLUGIN_FILE : PLUGIN_FILE;
}

static void load_plugin(const char *launcher)
{
    // MPI's own plug-ins look for its symbols in the global scope.
    void *library = dlopen(find_plugin(), RTLD_NOW | RTLD_GLOBAL);
    mpi.plugin = library ? dlsym(library, NAME_OF(PLUGIN_SYMBOL)) : NULL;
    if (!mpi.plugin)
        die(STATUS_FAILED,
            "started by %s, but cannot load the MPI plug-in: %s. Build CAP where MPI is installed, or set "
            "CAP_MPI_PLUGIN to the path of " PLUGIN_FILE,
            launcher, dlerror());
}

// MPI wants to be stopped by the thread that started it, while exit() may come from any.
static void *start_and_stop(void *unused)
{
    mpi.allows_threads = mpi.plugin->start(&job.rank, &job.size);
    sem_post(&mpi.done);
    await_semaphore(&mpi.asked);
    if (mpi.abort_status)
        mpi.plugin->abort(mpi.abort_status);
    else
        mpi.plugin->stop();
    sem_post(&mpi.done);
    wait_for_ever();
    return unused;
}

struct share {
    uint64_t machine;
    int usable;
    cpu_set_t mask;
};

// The ranks of one machine may be bound apart, or all free to use the same CPUs.
static int count_cpus_of_machine(struct share *shares, int first)
{
    struct share sum = {.machine = shares[first].machine};
    for (int rank = first; rank < job.size; rank++) {
        if (shares[rank].machine == sum.machine) {
            CPU_OR(&sum.mask, &sum.mask, &shares[rank].mask);
            sum.usable += shares[rank].usable;
            shares[rank].usable = 0;
        }
    }
    return CPU_COUNT(&sum.mask) ? MIN(CPU_COUNT(&sum.mask), sum.usable) : sum.usable;
}

static int count_cpus(void)
{
    struct share own = {.machine = this_machine(), .usable = usable_cpus()};
    struct share *shares = allocate_zeroed((size_t)job.size, sizeof *shares);
    sched_getaffinity(0, sizeof own.mask, &own.mask);
    mpi.plugin->gather_to_all(&own, shares, sizeof own);
    int cpus = 0;
    for (int rank = 0; rank < job.size; rank++)
        cpus += shares[rank].usable ? count_cpus_of_machine(shares, rank) : 0;
    free(shares);
    return cpus;
}

void job_start(void)
{
    struct launcher launcher = launcher_find();
    job = (struct job){.size = launcher.name != NULL, .cpus = usable_cpus()};
    if (!launcher.name || launcher.size == 1)
        return;
    load_plugin(launcher.name);
    sem_init(&mpi.asked, 0, 0);
    sem_init(&mpi.done, 0, 0);
    if (!start_runtime_thread("cap mpi", start_and_stop, NULL))
        die(STATUS_FAILED, "cannot start a thread");
    await_semaphore(&mpi.done);
    transfers_open(mpi.plugin);
    if (launcher.size && launcher.size != job.size) {
        job_stop();
        die(STATUS_FAILED,
            "%s started %d copies, but MPI joins only %d of them. Use the launcher of the MPI that the plug-in was "
            "built with, or tell srun its kind, as in --mpi=pmix",
            launcher.name, launcher.size, job.size);
    }
    if (!mpi.allows_threads)
        die(STATUS_FAILED, "this MPI does not offer MPI_THREAD_SERIALIZED");
    job.cpus = count_cpus();
    if (job.size == 1)
        job_stop();
}

void job_abort(int status)
{
    if (!transfers_close())
        return;
    mpi.abort_status = status;
    sem_post(&mpi.asked);
    await_semaphore(&mpi.done);
}

void job_stop(void)
{
    job_abort(0);
}
