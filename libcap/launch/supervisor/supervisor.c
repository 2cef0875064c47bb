#include "launch/supervisor/supervisor.h"

#include "base/os_thread.h"
#include "launch/launch.h"
#include "launch/supervisor/workers.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/exit_gate.h"
#include "process/output.h"
#include "transport/links.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

_Static_assert(MAX_PROCESSES <= UINT16_MAX, "a frame has 16 bits for its process");

struct run run;

static sem_t launch_over, finish_over;
static atomic_bool is_open, launch_failed;
static THREAD_LOCAL bool is_control_thread;

void run_enter(enum phase phase)
{
    run.phase = phase;
    if (phase == FAILED_TO_LAUNCH)
        atomic_store(&launch_failed, true);
    sem_post(phase == FINISHED ? &finish_over : &launch_over);
}

void worker_tell(const struct frame *frame)
{
    if (frame->process != USER_PROCESS && run.phase != FINISHED)
        run.workers[frame->process].site->tell(frame);
}

void worker_tell_simply(int process, enum frame_type type)
{
    worker_tell(&(struct frame){.type = type, .process = process});
}

void worker_ping(int process, enum frame_type type)
{
    worker_tell(&(struct frame){type, process, &(uint64_t){clock_ns()}, sizeof(uint64_t)});
}

// Frames from the workers

static void *call_exit(void *status)
{
    exit(*(const int32_t *)status);
}

static void on_exit_called(const struct frame *frame)
{
    static int32_t status = STATUS_FAILED;
    run.workers[frame->process].called_exit = true;
    if (run.workers[frame->process].state < WORKING && (run.phase != RUNNING || run.workers[frame->process].life)) {
        worker_lose(frame->process, format_text("exited before it joined the run"));
    } else if (run.phase == RUNNING) {
        run.phase = EXITING;
        supervisor_ignore_losses();
        frame_read(frame, &status, sizeof status);
        // The exit handlers wait for this thread.
        if (!control_start_thread("cap exit", call_exit, &status))
            exit(status);
    }
}

static void pass_note_on(const struct frame *frame)
{
    int32_t to;
    if (!frame_read(frame, &to, sizeof to) || to < 0 || to >= layout.process_count)
        return;
    struct frame note = {FRAME_NOTE, to, (const char *)frame->payload + sizeof to, frame->size - sizeof to};
    if (to == USER_PROCESS)
        links_hear(note.payload, note.size);
    else if (run.workers[to].state >= GREETED && is_alive(to))
        worker_tell(&note);
}

static void hear(const struct frame *frame)
{
    if (frame->process <= USER_PROCESS || frame->process >= layout.process_count)
        return;
    run.workers[frame->process].silent_ticks = 0;
    if (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR)
        output_add(frame);
    else if (frame->type == FRAME_WIND_DOWN)
        shutdown_check();
    else if (losses_hear(frame) || !is_alive(frame->process))
        return;
    else if (frame->type == FRAME_NOTE && run.workers[frame->process].state >= GREETED)
        pass_note_on(frame);
    else if (frame->type == FRAME_EXIT)
        on_exit_called(frame);
    else if (run.phase == FINISHING)
        shutdown_hear(frame);
    else
        startup_hear(frame);
}

// The control thread

// Children are killed when the thread that started them ends, so this one never does.
static void *supervise(void *unused)
{
    is_control_thread = true;
    control_take_thread();
    for (const struct site **site = run.sites; *site; site++)
        (*site)->open(hear);
    control_start_ticks(options.timeout, losses_on_tick);
    control_run(NULL);
    return unused;
}

static void open_once(void)
{
    run.workers = allocate_zeroed((size_t)layout.process_count, sizeof *run.workers);
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        run.workers[process].site = run.sites[!run.over_mpi && !needs_keeper(process)];
    sem_init(&launch_over, 0, 0);
    sem_init(&finish_over, 0, 0);
    control_open();
    output_start(layout.process_count, worker_tell, run.over_mpi);
    if (!start_runtime_thread("cap control", supervise, NULL))
        die(STATUS_FAILED, "cannot start a thread");
    atomic_store(&is_open, true);
}

static void call_step(void *step)
{
    (*(void (**)(void))step)();
}

static void take_step(void (*step)(void), sem_t *over)
{
    control_call(call_step, &step);
    await_semaphore(over);
}

static void take_launch_step(void (*step)(void))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    take_step(step, &launch_over);
    if (atomic_load(&launch_failed))
        die(STATUS_FAILED, "%s", run.failure);
}

// The program's threads

void supervisor_prepare(const struct site *ranks)
{
    run.over_mpi = ranks != NULL;
    run.sites[0] = ranks ? ranks : &keepers_site;
    run.sites[1] = ranks ? NULL : &children_site;
}

void supervisor_ask_hosts(void)
{
    take_launch_step(startup_ask_hosts);
}

void launch_workers(void)
{
    take_launch_step(startup_begin);
}

void supervisor_ignore_losses(void)
{
    atomic_store(&run.ignores_losses, true);
}

static void hold_workers(void *unused)
{
    (void)unused;
    run.is_interrupted = true;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (run.workers[process].state >= GREETED && is_alive(process))
            worker_tell_simply(process, FRAME_HOLD);
}

void supervisor_hold_workers(void)
{
    if (atomic_load(&is_open))
        control_call(hold_workers, NULL);
}

bool supervisor_is_this_thread(void)
{
    return is_control_thread;
}

void supervisor_finish(void)
{
    if (!atomic_load(&is_open) || is_control_thread)
        return;
    supervisor_ignore_losses();
    take_step(shutdown_begin, &finish_over);
    output_finish();
}

bool supervisor_pass_exit(int status)
{
    if (!atomic_load(&is_open) || is_control_thread)
        return true;
    if (!exit_gate_is_mine())
        return false;
    // A worker that failed in its last moments may have taken output with it, so the run has not succeeded.
    if (status == 0 && run.failure) {
        fflush(NULL);
        dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, run.failure);
        _exit(STATUS_FAILED);
    }
    return true;
}
