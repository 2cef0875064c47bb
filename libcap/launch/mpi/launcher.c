#include "launch/mpi/launcher.h"

#include "support.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

// A batch script and an interactive shell have Slurm's variables too, but are one process.
static int slurm_tasks(void)
{
    int task = number_in("SLURM_PROCID");
    if (task <= 0 && (getenv("SLURM_PTY_PORT") || MAX(number_in("SLURM_STEP_ID"), number_in("SLURM_STEPID")) < 0))
        return 1;
    int tasks = number_in("SLURM_STEP_NUM_TASKS");
    return MAX(tasks > 0 ? tasks : number_in("SLURM_NTASKS"), task + 1);
}

static struct launcher read_environment(void)
{
    if (number_in("OMPI_COMM_WORLD_SIZE") > 0)
        return (struct launcher){"mpirun", number_in("OMPI_COMM_WORLD_SIZE")};
    if (slurm_tasks() > 1 && number_in("PMI_SIZE") < 0)
        return (struct launcher){"srun", slurm_tasks()};
    // srun with one task is how any program gets onto a node, where it may well want local processes.
    bool is_lone_task = getenv("SLURM_PROCID") && slurm_tasks() == 1;
    if (number_in("PMI_SIZE") > (is_lone_task ? 1 : 0))
        return (struct launcher){"an MPI launcher", number_in("PMI_SIZE")};
    if (number_in("PMIX_RANK") >= 0 && !is_lone_task)
        return (struct launcher){"an MPI launcher", 0};
    return (struct launcher){NULL, 0};
}

struct launcher launcher_find(void)
{
    struct launcher launcher = read_environment();
    if (!launcher.name)
        return launcher;
    // A CAP program that a rank runs inherits the launcher's variables, but the rank is taken.
    char *identity = format_text("%s/%s/%s/%s", text_of("PMIX_NAMESPACE"), text_of("PMI_FD"), text_of("SLURM_JOB_ID"),
                                 text_of("SLURM_STEP_ID"));
    if (strcmp(text_of(taken_variable), identity) == 0)
        launcher = (struct launcher){NULL, 0};
    setenv(taken_variable, identity, 1);
    free(identity);
    return launcher;
}
