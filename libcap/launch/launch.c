// The life of a process: finds out which kind it is, and hands over to that kind's code.
//
// User process:  supervisor.c starts workers at sites (local.c, remote.c, mpi/) and exchanges frames with them.
// Worker:        worker.c obeys those frames. On another host, keeper.c stands between the two.
#include "launch/launch.h"

#include "launch/children.h"
#include "launch/crash.h"
#include "launch/exit_gate.h"
#include "launch/keeper.h"
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "launch/origin.h"
#include "launch/supervisor.h"
#include "launch/worker.h"
#include "map/layout.h"
#include "map/machine.h"

struct launch_handlers launch_handlers;

static const struct site *ranks;

struct launch_role launch_prepare(void)
{
    // Commands that the program runs must not inherit these.
    char *worker = take_variable(WORKER_VARIABLE), *keeper = take_variable(KEEPER_VARIABLE);
    origin_note();
    machine_undo_openmp_binding();
    if (keeper)
        keeper_run();
    if (worker) {
        worker_prepare(tether_to_parent(worker));
        free(worker);
        return (struct launch_role){.is_worker = true};
    }
    job_start();
    if (job.rank != USER_PROCESS) {
        worker_prepare(tether_to_rank_0());
    } else {
        ranks = job.size > 1 ? ranks_as_site() : NULL;
        crash_watch(crash_print_if_at_work);
        exit_gate_install(supervisor_pass_exit);
    }
    return (struct launch_role){job.rank != USER_PROCESS, job.size, job.cpus};
}

void launch_workers(void)
{
    supervisor_launch(ranks);
}

void launch_join(void)
{
    worker_join();
}

void launch_serve(void)
{
    worker_serve();
}

void launch_finish(void)
{
    supervisor_finish();
}
