// Finds out which kind of process this is, and hands over to that kind's code.
//
// User process:  supervisor/ starts workers at sites (hosts/, mpi/) and exchanges frames with them.
// Worker:        worker.c obeys those frames. On another host, hosts/keeper.c stands between the two.
#include "launch/launch.h"

#include "launch/crash.h"
#include "launch/hosts/children.h"
#include "launch/hosts/debugger.h"
#include "launch/hosts/keeper.h"
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "launch/supervisor/supervisor.h"
#include "launch/worker.h"
#include "map/layout.h"
#include "map/machine.h"
#include "map/options.h"
#include "process/exit_gate.h"
#include "process/interrupt.h"
#include "process/origin.h"
#include "record/observe.h"

#include <signal.h>

struct launch_handlers launch_handlers;

static void finish(void)
{
    uint64_t since = clock_ns();
    supervisor_finish();
    observe_launching(since);
    if (launch_handlers.finished)
        launch_handlers.finished();
}

static void on_interrupt(int number)
{
    observe_incident(INCIDENT_SIGNAL, number == SIGINT ? "SIGINT" : "SIGTERM");
    supervisor_hold_workers();
    if (launch_handlers.interrupted)
        launch_handlers.interrupted(number);
    finish();
}

struct launch_role launch_prepare(int *argc, char **argv)
{
    // Commands that the program runs must not inherit these.
    char *worker = take_variable(WORKER_VARIABLE), *keeper = take_variable(KEEPER_VARIABLE);
    debugger_note_start(*argc, argv);
    origin_note();
    machine_undo_openmp_binding();
    if (keeper)
        keeper_run(keeper);
    if (worker) {
        worker_prepare(tether_to_parent(worker));
        free(worker);
        return (struct launch_role){.is_worker = true};
    }
    options_read(argc, argv);
    job_start(*argc, argv);
    if (job.rank != USER_PROCESS) {
        worker_prepare(tether_to_rank_0());
        return (struct launch_role){.is_worker = true};
    }
    if (run_has_last_words())
        interrupt_catch(on_interrupt);
    supervisor_prepare(job.size > 1 ? ranks_as_site() : NULL);
    layout_handlers.ask_hosts = supervisor_ask_hosts;
    layout_handlers.debug_user_process = debugger_take_over;
    crash_watch(crash_print_if_at_work);
    exit_gate_install(supervisor_pass_exit);
    return (struct launch_role){false, job.size, job.cpus};
}

void launch_finish(void)
{
    static bool finished;
    if (!exit_gate_claim() && !supervisor_is_this_thread())
        wait_for_ever();
    if (finished)
        return;
    finished = true;
    supervisor_ignore_losses();
    if (launch_handlers.stop && !supervisor_is_this_thread())
        launch_handlers.stop();
    finish();
}
