#include "launch/supervisor.h"

#include "base/os_thread.h"
#include "launch/blame.h"
#include "launch/exit_gate.h"
#include "launch/output.h"
#include "launch/spawn.h"
#include "launch/staff.h"
#include "map/layout.h"
#include "map/options.h"
#include "transport/hosts.h"
#include "transport/traffic.h"

#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

enum { CRASH_PATIENCE_MS = 1000 }; // for a crashed worker to write its last words, or a small core dump

_Static_assert(MAX_PROCESSES <= UINT16_MAX, "a frame has 16 bits for its process");

struct staff staff;

static sem_t launch_over, finish_over;
static atomic_bool launched, launch_failed;
static THREAD_LOCAL bool is_control_thread;

void staff_enter(enum phase phase)
{
    staff.phase = phase;
    if (phase == FAILED_TO_LAUNCH)
        atomic_store(&launch_failed, true);
    sem_post(phase == FINISHED ? &finish_over : &launch_over);
}

void staff_tell(const struct frame *frame)
{
    if (frame->process != USER_PROCESS && staff.phase != FINISHED)
        staff.workers[frame->process].site->tell(frame);
}

void staff_tell_simply(int process, enum frame_type type)
{
    staff_tell(&(struct frame){.type = type, .process = process});
}

void staff_ping(int process, enum frame_type type)
{
    staff_tell(&(struct frame){type, process, &(uint64_t){clock_ns()}, sizeof(uint64_t)});
}

// Losses

static bool is_alive(int process)
{
    return staff.workers[process].state < LOST;
}

// Takes over `text`.
static void report(int process, char *text)
{
    if (staff.phase == RUNNING) {
        traffic_report_loss(process, text);
    } else if (staff.failure || staff.phase == FINISHED) {
        free(text);
    } else {
        staff.failure = text;
        if (staff.phase == LAUNCHING)
            staff_enter(FAILED_TO_LAUNCH);
    }
}

void staff_lose(int process, char *cause)
{
    struct worker *worker = &staff.workers[process];
    if (is_alive(process)) {
        char *name = describe_process(process);
        worker->state = LOST;
        report(process, format_text("%s %s", name, worker->crash ? worker->crash : cause));
        free(name);
        staff_tell_simply(process, FRAME_KILL);
        farewell_check();
    }
    free(cause);
}

static void on_crash_lingering(uv_timer_t *timer)
{
    staff_lose((int)((struct worker *)timer->data - staff.workers), NULL);
}

static void on_crashed(const struct frame *frame)
{
    struct worker *worker = &staff.workers[frame->process];
    if (worker->crash)
        return;
    worker->crash = frame_text(frame, 0);
    worker->crash_timer.data = worker;
    control_after(&worker->crash_timer, CRASH_PATIENCE_MS, on_crash_lingering);
}

static void on_ended(const struct frame *frame)
{
    struct worker *worker = &staff.workers[frame->process];
    int32_t status = UNKNOWN_STATUS;
    frame_read(frame, &status, sizeof status);
    output_add(frame);
    if (worker->state != DISMISSED || (status != 0 && status != UNKNOWN_STATUS && !worker->called_exit)) {
        char *end = describe_end(status);
        staff_lose(frame->process,
                   format_text("%s%s", end, worker->state < GREETED ? " before it joined the run" : ""));
        free(end);
    }
    worker->state = ENDED;
    farewell_check();
}

static void on_broken_link(const struct frame *frame)
{
    static const struct jury jury = {is_alive, staff_lose};
    int32_t other;
    if (staff.phase <= RUNNING && frame_read(frame, &other, sizeof other) && other >= 0 && other < layout.process_count)
        blame_broken_link(&jury, frame->process, other, frame_text(frame, sizeof other));
}

static void post_broken_link(int process, const char *cause)
{
    control_post_broken_link(on_broken_link, USER_PROCESS, process, cause);
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    if (staff.phase == RUNNING)
        traffic_tick(tick_limit(options.timeout));
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++) {
        struct worker *worker = &staff.workers[process];
        if (worker->state == QUEUED || !is_alive(process))
            continue;
        if (worker->state >= GREETED)
            staff_ping(process, FRAME_HEARTBEAT);
        if (!output_holds_up(process) && ++worker->silent_ticks > tick_limit(options.timeout))
            staff_lose(process, format_text("%s %g s (--cap-timeout)",
                                            worker->state < GREETED ? "did not answer within" : "has been silent for",
                                            options.timeout));
    }
}

// exit() in a worker

static void *call_exit(void *status)
{
    exit(*(const int32_t *)status);
}

static void on_exit_called(const struct frame *frame)
{
    static int32_t status = STATUS_FAILED;
    staff.workers[frame->process].called_exit = true;
    if (staff.phase == LAUNCHING)
        staff_lose(frame->process, format_text("exited before it joined the run"));
    if (staff.phase != RUNNING)
        return;
    staff.phase = EXITING;
    traffic_ignore_losses();
    frame_read(frame, &status, sizeof status);
    // The exit handlers wait for this thread.
    if (!control_start_thread("cap exit", call_exit, &status))
        exit(status);
}

static void hear(const struct frame *frame)
{
    if (frame->process <= USER_PROCESS || frame->process >= layout.process_count)
        return;
    struct worker *worker = &staff.workers[frame->process];
    worker->silent_ticks = 0;
    if (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR)
        output_add(frame);
    else if (frame->type == FRAME_ENDED)
        on_ended(frame);
    else if (!is_alive(frame->process))
        return;
    else if (frame->type == FRAME_STARTED && worker->state == QUEUED)
        worker->state = STARTED;
    else if (frame->type == FRAME_FAILED)
        staff_lose(frame->process, frame_text(frame, 0));
    else if (frame->type == FRAME_CRASHED)
        on_crashed(frame);
    else if (frame->type == FRAME_LINK_BROKEN)
        on_broken_link(frame);
    else if (frame->type == FRAME_EXIT)
        on_exit_called(frame);
    else if (staff.phase == FINISHING)
        farewell_hear(frame);
    else
        muster_hear(frame);
}

// The two threads

// Children are killed when the thread that started them ends, so this one never does.
static void *supervise(void *unused)
{
    is_control_thread = true;
    control_take_thread();
    muster_start();
    for (const struct site **site = staff.sites; *site; site++)
        (*site)->start(hear);
    control_start_ticks(options.timeout, on_tick);
    control_run(NULL);
    return unused;
}

static void assign_sites(const struct site *only_site)
{
    staff.workers = allocate_zeroed((size_t)layout.process_count, sizeof *staff.workers);
    staff.site_makes_links = only_site != NULL;
    staff.sites[0] = only_site ? only_site : &remote_site; // logins take longest, so they start first
    staff.sites[1] = only_site ? NULL : &local_site;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        staff.workers[process].site = staff.sites[!only_site && host_of(process) == USER_PROCESS];
}

void supervisor_launch(const struct site *only_site)
{
    assign_sites(only_site);
    sem_init(&launch_over, 0, 0);
    sem_init(&finish_over, 0, 0);
    control_open();
    traffic_start(layout.process_count, post_broken_link);
    output_start(layout.process_count, staff_tell);
    if (!start_runtime_thread("cap control", supervise, NULL))
        die(STATUS_FAILED, "cannot start a thread");
    atomic_store(&launched, true);
    await_semaphore(&launch_over);
    if (atomic_load(&launch_failed))
        die(STATUS_FAILED, "%s", staff.failure);
}

static void on_finish_asked(const struct frame *frame)
{
    (void)frame;
    farewell_start();
}

void supervisor_finish(void)
{
    static bool finished;
    if (!atomic_load(&launched) || is_control_thread)
        return;
    if (!exit_gate_claim())
        wait_for_ever();
    if (finished)
        return;
    finished = true;
    traffic_ignore_losses();
    control_post(on_finish_asked, &(struct frame){0});
    await_semaphore(&finish_over);
    output_finish();
}

bool supervisor_pass_exit(int status)
{
    if (!atomic_load(&launched) || is_control_thread)
        return true;
    if (!exit_gate_is_mine())
        return false;
    // A worker that failed in its last moments may have taken output with it, so the run has not succeeded.
    if (status == 0 && staff.failure) {
        fflush(NULL);
        dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, staff.failure);
        _exit(STATUS_FAILED);
    }
    return true;
}
