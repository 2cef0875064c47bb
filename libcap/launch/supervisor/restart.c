// Starts a process in place of a lost one, once that has ended: it may share memory and files with its successor.
#include "launch/launch.h"
#include "launch/supervisor/workers.h"
#include "transport/links.h"

enum { END_PATIENCE_MS = 2000 }; // a host that takes longer to kill a process is taken to be down

struct restart {
    int process;
    void (*done)(int process, bool ok);
    bool ok;
};

static struct restart *copy_of(struct restart restart)
{
    return memcpy(allocate_zeroed(1, sizeof restart), &restart, sizeof restart);
}

static void answer(void *argument)
{
    struct restart *restart = argument;
    if (!atomic_load(&run.ignores_losses))
        restart->done(restart->process, restart->ok);
    free(restart);
}

void restart_conclude(int process, bool ok)
{
    struct worker *worker = &run.workers[process];
    links_defer(answer, copy_of((struct restart){process, worker->on_restarted, ok}));
    worker->on_restarted = NULL;
}

static void on_not_ended(uv_timer_t *timer)
{
    restart_conclude((int)((struct worker *)timer->data - run.workers), false);
}

static void start_again(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    if (run.phase != RUNNING) {
        on_not_ended(timer);
        return;
    }
    free(worker->crash);
    worker->crash = NULL;
    worker->called_exit = false;
    worker->silent_ticks = 0;
    worker->life++;
    worker->state = QUEUED;
    worker->site->start((int)(worker - run.workers));
}

// By way of the loop, because the site is still busy with the end.
void restart_on_ended(int process)
{
    struct worker *worker = &run.workers[process];
    worker->patience.data = worker;
    if (worker->on_restarted)
        control_after(&worker->patience, 0, start_again);
    else if (worker->patience.loop)
        uv_timer_stop(&worker->patience);
}

static void begin(void *argument)
{
    struct restart *restart = argument;
    int process = restart->process;
    struct worker *worker = &run.workers[process];
    if (run.over_mpi || is_alive(process) || worker->on_restarted) {
        links_defer(answer, restart);
        return;
    }
    worker->on_restarted = restart->done;
    worker->patience.data = worker;
    control_after(&worker->patience, END_PATIENCE_MS, on_not_ended);
    if (worker->state == ENDED)
        restart_on_ended(process);
    free(restart);
}

void launch_restart(int process, void (*done)(int process, bool ok))
{
    control_call(begin, copy_of((struct restart){process, done, false}));
}
