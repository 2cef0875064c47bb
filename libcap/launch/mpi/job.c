#include "launch/mpi/job.h"

#include "base/os_thread.h"
#include "launch/mpi/plugin_loader.h"
#include "launch/mpi/ranks.h"
#include "map/machine.h"
#include "map/options.h"
#include "process/exit_gate.h"
#include "process/frame.h"
#include "transport/hosts.h"

#include <limits.h>
#include <sched.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { LAST_WORDS_NS = 200000000 }; // ten times what srun needed on a busy host

// What each rank tells all the others.
struct introduction {
    uint64_t machine;
    uint64_t arguments; // a digest, or 0 for none
    int usable;
    cpu_set_t mask;
    char host[HOST_NAME_MAX + 1];
};

struct job job;

static struct {
    const struct mpi_plugin *plugin;
    bool allows_threads;
    int abort_status;
    sem_t asked, done;
    atomic_bool sends_heartbeats;
    pid_t process;
} mpi;

// Not every launcher ends the other ranks when rank 0 dies, and main may take any time before its first call.
static void send_heartbeats(void)
{
    static const struct frame_header alive = {.type = FRAME_ALIVE};
    static struct transfer *transfers;
    if (!transfers)
        transfers = allocate_zeroed((size_t)job.size, sizeof *transfers);
    for (int rank = 1; rank < job.size; rank++)
        if (transfer_is_over(&transfers[rank]))
            transfer_send(&transfers[rank], rank, TAG_FRAME, &alive, sizeof alive);
}

static void await_end(void)
{
    for (;;) {
        uint64_t due = clock_ns() + (uint64_t)(1e9 * MIN(options.timeout / 8, 1));
        if (sem_clockwait(&mpi.asked, CLOCK_MONOTONIC, &(struct timespec){due / 1000000000, due % 1000000000}) == 0)
            return;
        if (mpi.sends_heartbeats)
            send_heartbeats();
    }
}

// MPI wants to be stopped by the thread that started it, while exit() may come from any.
static void *start_and_stop(void *unused)
{
    mpi.allows_threads = mpi.plugin->start(&job.rank, &job.size);
    sem_post(&mpi.done);
    await_end();
    if (mpi.abort_status)
        mpi.plugin->abort(mpi.abort_status);
    else
        mpi.plugin->stop();
    sem_post(&mpi.done);
    wait_for_ever();
    return unused;
}

static uint64_t digest_arguments(int argc, char **argv)
{
    crypto_generichash_state state;
    uint64_t digest[2];
    crypto_generichash_init(&state, NULL, 0, sizeof digest);
    for (int i = 1; i < argc; i++)
        crypto_generichash_update(&state, (const unsigned char *)argv[i], strlen(argv[i]) + 1);
    crypto_generichash_final(&state, (unsigned char *)digest, sizeof digest);
    return argc > 1 ? digest[0] | 1 : 0;
}

// The first rank of the run that this one belongs to.
static int run_of(const struct introduction *all, int rank)
{
    int first = 0;
    while (all[rank].arguments && all[first].arguments != all[rank].arguments)
        first++;
    return first;
}

// The ranks of one machine may be bound apart, or all free to use the same CPUs.
static int count_cpus_of_machine(struct introduction *ranks, int first)
{
    struct introduction sum = {.machine = ranks[first].machine};
    for (int rank = first; rank < job.size; rank++) {
        if (ranks[rank].machine == sum.machine) {
            CPU_OR(&sum.mask, &sum.mask, &ranks[rank].mask);
            sum.usable += ranks[rank].usable;
            ranks[rank].usable = 0;
        }
    }
    return CPU_COUNT(&sum.mask) ? MIN(CPU_COUNT(&sum.mask), sum.usable) : sum.usable;
}

// Narrows `job` from all ranks to those of this run.
static void find_run(int argc, char **argv)
{
    struct introduction own = {this_machine(), digest_arguments(argc, argv), .usable = usable_cpus()};
    struct introduction *all = allocate_zeroed((size_t)job.size, sizeof *all);
    struct introduction *ranks = allocate_zeroed((size_t)job.size, sizeof *all);
    sched_getaffinity(0, sizeof own.mask, &own.mask);
    gethostname(own.host, HOST_NAME_MAX);
    mpi.plugin->gather_to_all(&own, all, sizeof own);
    int run = run_of(all, job.rank), size = 0, own_rank = job.rank;
    mpi.plugin->join_group(run);
    for (int rank = 0; rank < job.size; rank++) {
        job.rank = rank == own_rank ? size : job.rank;
        if (run_of(all, rank) == run)
            ranks[size++] = all[rank];
    }
    job.size = size;
    job.cpus = 0;
    job.hosts = allocate_zeroed((size_t)size, sizeof *job.hosts);
    for (int rank = 0; rank < size; rank++) {
        job.cpus += ranks[rank].usable ? count_cpus_of_machine(ranks, rank) : 0;
        job.hosts[rank] = ranks[rank].machine == ranks[0].machine ? NULL : format_text("%s", ranks[rank].host);
    }
    free(all);
    free(ranks);
}

// MPI would abort, but to print the help needs none.
static void do_without_mpi(struct launcher launcher, int argc, char **argv)
{
    bool asks_for_help = argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "--version") == 0);
    if (!launcher.is_first_copy)
        exit(0);
    if (!asks_for_help)
        die(STATUS_FAILED,
            "srun started %d copies with no way to join them: pass srun --mpi=pmix or --mpi=pmi2 for one run, or pass "
            "the program --cap-launcher none for %d runs of their own",
            launcher.size, launcher.size);
    job.size = 0;
}

static void stop_at_exit(void)
{
    if (getpid() != mpi.process)
        return;
    fflush(stdout);
    job_stop();
}

void job_start(int argc, char **argv)
{
    struct launcher launcher = launcher_find();
    job = (struct job){.size = launcher.name != NULL, .cpus = usable_cpus()};
    if (!launcher.name || launcher.size == 1)
        return;
    if (!launcher.mpi && !plugin_is_chosen()) {
        do_without_mpi(launcher, argc, argv);
        return;
    }
    job.outlives_ranks = strcmp(launcher.name, "srun") == 0;
    mpi.plugin = plugin_load(launcher);
    mpi.process = getpid();
    sem_init(&mpi.asked, 0, 0);
    sem_init(&mpi.done, 0, 0);
    rank_output_prepare();
    start_guard_begin(launcher);
    if (!start_runtime_thread("cap mpi", start_and_stop, NULL))
        die(STATUS_FAILED, "cannot start a thread");
    await_semaphore(&mpi.done);
    start_guard_end();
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
    int all_ranks = job.size;
    find_run(argc, argv);
    if (job.rank == 0)
        rank_output_forgo();
    mpi.sends_heartbeats = job.rank == 0 && job.size > 1;
    // A rank that is a run by itself is as free as one with no launcher. To stop MPI waits for the other runs.
    if (job.size == 1) {
        job.size = all_ranks == 1;
        atexit(stop_at_exit);
    }
}

// Once a task has been killed, srun ends with the last of the others, and drops the output that is still on its way.
void job_let_last_words_out(void)
{
    if (job.outlives_ranks)
        nanosleep(&(struct timespec){.tv_nsec = LAST_WORDS_NS}, NULL);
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
