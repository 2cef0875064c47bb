// The end of a run: has each worker stop, compares its clock with ours, collects its observations, dismisses it, and
// sees it go.
#include "launch/launch.h"
#include "launch/supervisor/workers.h"
#include "map/layout.h"
#include "record/observe.h"

enum {
    PINGS = 8,
    LINGER_MS = 500, // for remote shells to close, and for killed workers to be seen dead
};

static bool lingered;

static void dismiss(int process)
{
    run.workers[process].state = DISMISSED;
    worker_tell_simply(process, FRAME_DISMISS);
}

static void ask_for_observations(int process)
{
    run.workers[process].state = EXPORTING;
    observe_align(process, run.workers[process].clock_offset);
    worker_tell_simply(process, FRAME_EXPORT);
}

// The worker read its clock about halfway through the quickest exchange.
static void on_pong(int process, struct pong pong)
{
    struct worker *worker = &run.workers[process];
    uint64_t round_trip = clock_ns() - pong.asked;
    if (worker->pongs++ == 0 || round_trip < worker->best_round_trip) {
        worker->best_round_trip = round_trip;
        worker->clock_offset = (int64_t)(pong.asked + round_trip / 2 - pong.answered);
    }
    if (worker->pongs < PINGS)
        worker_ping(process, FRAME_PING);
    else
        ask_for_observations(process);
}

static void import_chunk(const struct frame *frame)
{
    // A copy, because a payload is not aligned.
    void *chunk = memcpy(reallocate(NULL, frame->size, 1), frame->payload, frame->size);
    observe_import(frame->process, chunk, frame->size);
    free(chunk);
    worker_tell_simply(frame->process, FRAME_EXPORT);
}

static void take_leave_of(int process)
{
    struct worker *worker = &run.workers[process];
    if (!observing) {
        dismiss(process);
    } else if (worker->shares_clock) {
        ask_for_observations(process);
    } else {
        worker->state = MEASURING;
        worker_ping(process, FRAME_PING);
    }
}

void shutdown_hear(const struct frame *frame)
{
    enum worker_state state = run.workers[frame->process].state;
    struct pong pong;
    if (frame->type == FRAME_STOPPED && state == STOPPING)
        take_leave_of(frame->process);
    else if (frame->type == FRAME_PONG && state == MEASURING && frame_read(frame, &pong, sizeof pong))
        on_pong(frame->process, pong);
    else if (frame->type == FRAME_OBSERVATIONS && state == EXPORTING && frame->size)
        import_chunk(frame);
    else if (frame->type == FRAME_OBSERVATIONS && state == EXPORTING)
        dismiss(frame->process);
}

static void end_worker(int process)
{
    struct worker *worker = &run.workers[process];
    if (worker->state != WORKING) {
        worker->state = LOST;
        worker_tell_simply(process, FRAME_KILL);
    } else if (launch_handlers.stop && !run.is_interrupted) {
        worker->state = STOPPING;
        worker_tell_simply(process, FRAME_STOP);
    } else {
        take_leave_of(process);
    }
}

void shutdown_begin(void)
{
    run.phase = FINISHING;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (is_alive(process))
            end_worker(process);
    for (const struct site **site = run.sites; *site; site++)
        if ((*site)->wind_down)
            (*site)->wind_down();
    shutdown_check();
}

static void on_lingered(uv_timer_t *timer)
{
    (void)timer;
    lingered = true;
    shutdown_check();
}

void shutdown_check(void)
{
    static uv_timer_t linger;
    if (run.phase != FINISHING)
        return;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (is_alive(process))
            return;
    for (const struct site **site = run.sites; *site && !lingered; site++) {
        if (!(*site)->is_gone()) {
            if (!linger.loop)
                control_after(&linger, LINGER_MS, on_lingered);
            return;
        }
    }
    run.phase = FINISHED;
    for (const struct site **site = run.sites; *site; site++)
        if ((*site)->end)
            (*site)->end();
    run_enter(FINISHED);
}
