#include "start.h"

#include "calls/recovery.h"
#include "executor/batch.h"
#include "executor/executor.h"
#include "launch/launch.h"
#include "record/observe.h"
#include "report/report.h"
#include "schedule/function.h"
#include "schedule/window.h"
#include "transport/transport.h"
#include "wire/messages.h"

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

static void run(void)
{
    observe_start();
    windows_set_budget();
    recovery_prepare();
    executor_start();
    atomic_store(&is_running, true);
}

void cap_start(int *argc, char ***argv)
{
    if (atomic_exchange(&is_started, true))
        return;
    program_link();
    batches_prepare();
    transport_handlers = (struct transport_handlers){.receive = runtime_receive, .process_lost = runtime_process_lost};
    launch_handlers.current_work = runtime_current_work;
    launch_handlers.finished = observe_finish;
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
}

static void start_processes_and_threads(void)
{
    layout_freeze();
    if (layout.process_count > 1)
        launch_workers();
    layout_pin();
    run();
}

const char *start_for_call(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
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

bool runtime_is_running(void)
{
    return atomic_load(&is_running);
}
