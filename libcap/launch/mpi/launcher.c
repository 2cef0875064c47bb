#include "launch/mpi/launcher.h"

#include "base/support.h"
#include "launch/mpi/own_mpi.h"
#include "map/options.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char taken_variable[] = "CAP_INTERNAL_RANK";

static const char *text_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? text : "";
}

// Returns -1 unless the variable holds a number that fits. Slurm's batch and interactive steps have larger ones.
static int number_in(const char *variable)
{
    const char *text = text_of(variable);
    char *end;
    long long number = strtoll(text, &end, 10);
    return end == text || *end || number < 0 || number > INT_MAX ? -1 : (int)number;
}

// The steps that such a shell starts inherit the variable, but not the terminal.
static bool is_in_interactive_shell(void)
{
    int terminal = getenv("SLURM_PTY_PORT") ? open("/dev/tty", O_RDONLY | O_CLOEXEC) : -1;
    return terminal >= 0 && close(terminal) == 0;
}

// A batch script and an interactive shell have Slurm's variables too, but are one process.
static int slurm_tasks(void)
{
    int task = number_in("SLURM_PROCID");
    if (task <= 0 && (is_in_interactive_shell() || MAX(number_in("SLURM_STEP_ID"), number_in("SLURM_STEPID")) < 0))
        return 1;
    int tasks = number_in("SLURM_STEP_NUM_TASKS");
    return MAX(tasks > 0 ? tasks : number_in("SLURM_NTASKS"), task + 1);
}

// The variable in which the launcher gives this process its rank for MPI, or NULL.
static const char *rank_variable(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i]))
            return names[i];
    return NULL;
}

static struct launcher read_environment(void)
{
    if (number_in("OMPI_COMM_WORLD_SIZE") > 0)
        return (struct launcher){.name = "mpirun", number_in("OMPI_COMM_WORLD_SIZE"), "openmpi"};
    bool has_pmix = number_in("PMIX_RANK") >= 0, has_port = getenv("PMI_PORT") && number_in("PMI_ID") >= 0;
    if (has_port)
        return (struct launcher){.name = "mpiexec", 0, "mpich"};
    // srun with one task is how any program gets onto a node, where it may well want local processes.
    bool is_lone_task = getenv("SLURM_PROCID") && slurm_tasks() == 1;
    if (number_in("PMI_SIZE") > (is_lone_task ? 1 : 0))
        return (struct launcher){.name = getenv("PMI_JOBID") ? "srun" : "mpiexec", number_in("PMI_SIZE"), "mpich"};
    if (slurm_tasks() > 1)
        return (struct launcher){"srun", slurm_tasks(), has_pmix ? "openmpi" : NULL, number_in("SLURM_PROCID") <= 0};
    if (has_pmix && !is_lone_task)
        return (struct launcher){.name = "an MPI launcher", 0, "openmpi"};
    return (struct launcher){0};
}

struct launcher launcher_find(void)
{
    struct launcher launcher = read_environment();
    if (!launcher.name)
        return launcher;
    // A CAP program that a rank runs inherits the launcher's variables, but the rank is taken.
    char *identity = format_text("%s/%s/%s/%s", text_of("PMIX_NAMESPACE"), text_of("PMI_FD"), text_of("SLURM_JOB_ID"),
                                 text_of("SLURM_STEP_ID"));
    if (options.no_launcher || strcmp(text_of(taken_variable), identity) == 0 || program_starts_mpi() ||
        (rank_variable() && ancestor_has_mpi(rank_variable())))
        launcher = (struct launcher){0};
    setenv(taken_variable, identity, 1);
    free(identity);
    return launcher;
}
