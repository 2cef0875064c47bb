#include "start.h"

#include "calls/call_table.h"
#include "constructs/kinds.h"
#include "constructs/window.h"
#include "executor/batch.h"
#include "launch/launch.h"
#include "loop/loop.h"
#include "map/options.h"
#include "messages/request.h"
#include "report/report.h"
#include "shared/hints.h"
#include "shared/values.h"
#include "shipping/shipping.h"
#include "survival/checkpoint_file.h"
#include "survival/checkpoints.h"
#include "survival/recovery.h"
#include "survival/simulation.h"
#include "team/team.h"

#include <stdlib.h>

static struct {
    int count;
    char **words;
} first_arguments;

static atomic_bool is_started, is_running;
static bool is_worker, is_forked;

// The C library passes main's arguments to constructors too, which serves a `main(void)`.
__attribute__((constructor)) static void note_arguments(int argc, char **argv)
{
    first_arguments.count = argc;
    first_arguments.words = argv;
}

static void note_fork(void)
{
    is_forked = true;
}

static void finish(void)
{
    if (is_forked)
        return;
    launch_finish();
}

static void stop_threads(void)
{
    if (atomic_load(&is_running))
        executor_stop_threads(!is_worker && !calls_are_in_progress());
}

static void save_before_signal(int signal)
{
    (void)signal;
    checkpoints_save_now();
}

// How the lower floors reach the higher ones.
static void connect_floors(void)
{
    transport_handlers = (struct transport_handlers){.receive = message_receive, .process_lost = recovery_note_loss};
    launch_handlers = (struct launch_handlers){.current_work = describe_current_work,
                                               .stop = stop_threads,
                                               .interrupted = save_before_signal,
                                               .finished = observe_finish};
    layout_handlers.fail_call = fail_current_work;
    construct_kinds[FORM_FARM] = &farm_kind;
    construct_kinds[FORM_APART] = &apart_kind;
    construct_kinds[FORM_REDUCE] = &reduce_kind;
    construct_kinds[FORM_LOOP] = &loop_kind;
    construct_kinds[FORM_TEAM] = &team_kind;
    construct_kinds[FORM_EVERY_THREAD] = &every_thread_kind;
    construct_kinds[FORM_DEEP_CALL] = &deep_call_kind;
}

// Nothing is received before the executor runs.
static void run(void)
{
    observe_start();
    windows_set_budget();
    messages_start();
    requests_start();
    shipping_start();
    calls_start();
    values_start();
    hints_start();
    checkpoints_start();
    recovery_start();
    executor_start();
    simulation_start();
    atomic_store(&is_running, true);
}

void cap_start(int *argc, char ***argv)
{
    if (atomic_exchange(&is_started, true))
        return;
    program_link();
    batches_prepare();
    hints_prepare();
    connect_floors();
    struct launch_role role =
        argc && argv ? launch_prepare(argc, *argv) : launch_prepare(&first_arguments.count, first_arguments.words);
    is_worker = role.is_worker;
    if (is_worker) {
        launch_join();
        run();
        launch_serve();
    }
    pthread_atfork(NULL, NULL, note_fork);
    atexit(finish);
    layout_prepare(role.ranks, role.cpus);
    observe_prepare();
    values_prepare();
    if (options.checkpoint)
        checkpoint_folder_prepare();
}

static void start_processes_and_threads(void)
{
    layout_freeze();
    uint64_t since = clock_ns();
    if (layout.process_count > 1)
        launch_workers();
    observe_launching(since);
    layout_pin();
    run();
}

const char *start_for_call(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (LIKELY(atomic_load(&is_running) && !is_forked && !is_worker))
        return NULL;
    if (!atomic_load(&is_started))
        return "the runtime has not been started: when main is in a plain C file, begin it with "
               "cap_start(&argc, &argv)";
    if (is_forked)
        return "a forked child cannot `call`: the threads stay with its parent";
    if (is_worker)
        return "only the process that runs main can `call`";
    pthread_once(&once, start_processes_and_threads);
    return NULL;
}
