// Decides when a worker is lost, and says why.
#include "launch/supervisor/workers.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/output.h"
#include "process/spawn.h"
#include "record/observe.h"
#include "transport/hosts.h"
#include "transport/links.h"

#include <errno.h>

enum { CRASH_PATIENCE_MS = 1000 }; // for a crashed worker to write its last words, or a small core dump

struct loss {
    int process;
    char *text;
};

// The line follows what the worker itself has printed.
static void say(const char *text, const char *consequence)
{
    char *line = format_text("%s: %s%s\n", program_invocation_short_name, text, consequence);
    frame_hand_text(output_add, FRAME_STDERR, USER_PROCESS, line);
}

static void tell_runtime(void *argument)
{
    struct loss *loss = argument;
    if (!atomic_load(&run.ignores_losses)) {
        observe_incident(INCIDENT_LOSS, loss->text);
        transport_handlers.process_lost(loss->process, loss->text);
    }
    free(loss->text);
    free(loss);
}

static void cut_off(int process)
{
    transport_drop(process);
    startup_announce(process, false);
}

static void report(int process, const char *text)
{
    struct worker *worker = &run.workers[process];
    if (worker->on_restarted) {
        say(text, "; it stays lost");
        cut_off(process);
        restart_conclude(process, false);
    } else if (run.phase == RUNNING && !atomic_load(&run.ignores_losses)) {
        if (!(run.over_mpi && worker->crash)) // a rank has said so itself
            say(text, "");
        cut_off(process);
        struct loss *loss = allocate_zeroed(1, sizeof *loss);
        *loss = (struct loss){process, format_text("%s", text)};
        links_defer(tell_runtime, loss);
    } else if (run.phase == LAUNCHING && layout.processes[process].optional && !run.over_mpi) {
        say(text, "; it is optional, so its threads go to the other processes");
        layout.processes[process].absent = true;
        cut_off(process);
    } else if (!run.failure && run.phase != FINISHED) {
        run.failure = format_text("%s", text);
        if (run.phase == ASKING_HOSTS || run.phase == LAUNCHING)
            run_enter(FAILED_TO_LAUNCH);
    }
}

// Takes over `text`.
static void lose_saying(int process, char *text)
{
    if (is_alive(process)) {
        run.workers[process].state = LOST;
        report(process, text);
        worker_tell_simply(process, FRAME_KILL);
        startup_check();
        shutdown_check();
    }
    free(text);
}

void worker_lose(int process, char *cause)
{
    const char *crash = run.workers[process].crash;
    char *name = describe_process(process);
    lose_saying(process, format_text("%s %s", name, crash ? crash : cause));
    free(name);
    free(cause);
}

static void on_crash_lingering(uv_timer_t *timer)
{
    worker_lose((int)((struct worker *)timer->data - run.workers), NULL);
}

static void on_crashed(const struct frame *frame)
{
    struct worker *worker = &run.workers[frame->process];
    if (worker->crash || !is_alive(frame->process))
        return;
    worker->crash = frame_text(frame, 0);
    worker->patience.data = worker;
    control_after(&worker->patience, run.over_mpi ? 0 : CRASH_PATIENCE_MS, on_crash_lingering);
}

static void on_ended(const struct frame *frame)
{
    struct worker *worker = &run.workers[frame->process];
    int32_t status = UNKNOWN_STATUS;
    frame_read(frame, &status, sizeof status);
    output_add(frame);
    if (worker->state != DISMISSED || (status != 0 && status != UNKNOWN_STATUS && !worker->called_exit)) {
        char *end = describe_end(status);
        worker_lose(frame->process,
                    format_text("%s%s", end, worker->state < GREETED ? " before it joined the run" : ""));
        free(end);
    }
    worker->state = ENDED;
    restart_on_ended(frame->process);
    shutdown_check();
}

// Takes over `cause`.
static void on_break(int reporter, int other, uint32_t life, char *cause)
{
    int worker = reporter == USER_PROCESS ? other : reporter;
    if (run.phase > RUNNING || other < 0 || other >= layout.process_count || run.workers[other].life != life) {
        free(cause);
    } else if (run.workers[worker].state == GREETED && (reporter == USER_PROCESS || other == USER_PROCESS)) {
        char *caller = describe_process(reporter), *called = describe_process(other);
        lose_saying(worker, format_text("%s cannot connect to %s: %s", caller, called, cause));
        free(caller);
        free(called);
        free(cause);
    } else {
        blame_broken_link(reporter, other, cause);
    }
}

void losses_on_break(int process, uint32_t life, const char *cause)
{
    on_break(USER_PROCESS, process, life, format_text("%s", cause));
}

bool losses_hear(const struct frame *frame)
{
    struct broken_link broken;
    if (frame->type == FRAME_ENDED)
        on_ended(frame);
    else if (frame->type == FRAME_FAILED)
        worker_lose(frame->process, frame_text(frame, 0));
    else if (frame->type == FRAME_CRASHED)
        on_crashed(frame);
    else if (frame->type == FRAME_LINK_BROKEN && frame_read(frame, &broken, sizeof broken))
        on_break(frame->process, broken.process, broken.life, frame_text(frame, sizeof broken));
    else
        return false;
    return true;
}

void losses_on_tick(uv_timer_t *timer)
{
    (void)timer;
    if (run.phase == RUNNING || run.phase == EXITING)
        links_tick(tick_limit(options.timeout));
    for (int process = USER_PROCESS + 1; run.phase != IDLE && process < layout.process_count; process++) {
        struct worker *worker = &run.workers[process];
        if (worker->state == QUEUED || !is_alive(process))
            continue;
        if (worker->state >= GREETED)
            worker_ping(process, FRAME_HEARTBEAT);
        if (output_holds_up(process) || ++worker->silent_ticks <= tick_limit(options.timeout))
            continue;
        worker_lose(process, format_text("%s %g s (--cap-timeout)",
                                         worker->state < GREETED ? "did not answer within" : "has been silent for",
                                         options.timeout));
    }
}
