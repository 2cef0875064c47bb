// The end of a run: compares each worker's clock with ours, collects its observations, dismisses it, and sees it go.
#include "launch/staff.h"
#include "map/layout.h"
#include "record/observe.h"

enum {
    PINGS = 8,
    LINGER_MS = 500, // for remote shells to close, and for killed workers to be seen dead
};

static bool lingered;

static void dismiss(int process)
{
    staff.workers[process].state = DISMISSED;
    staff_tell_simply(process, FRAME_DISMISS);
}

static void ask_for_observations(int process)
{
    staff.workers[process].state = EXPORTING;
    observe_align(process, staff.workers[process].clock_offset);
    staff_tell_simply(process, FRAME_EXPORT);
}

// The worker read its clock about halfway through the quickest exchange.
static void on_pong(int process, struct pong pong)
{
    struct worker *worker = &staff.workers[process];
    uint64_t round_trip = clock_ns() - pong.asked;
    if (worker->pongs++ == 0 || round_trip < worker->best_round_trip) {
        worker->best_round_trip = round_trip;
        worker->clock_offset = (int64_t)(pong.asked + round_trip / 2 - pong.answered);
    }
    if (worker->pongs < PINGS)
        staff_ping(process, FRAME_PING);
    else
        ask_for_observations(process);
}

static void import_chunk(const struct frame *frame)
{
    // A copy, because a payload is not aligned.
    void *chunk = memcpy(reallocate(NULL, frame->size, 1), frame->payload, frame->size);
    observe_import(frame->process, chunk, frame->size);
    free(chunk);
    staff_tell_simply(frame->process, FRAME_EXPORT);
}

void farewell_hear(const struct frame *frame)
{
    enum worker_state state = staff.workers[frame->process].state;
    struct pong pong;
    if (frame->type == FRAME_PONG && state == MEASURING && frame_read(frame, &pong, sizeof pong))
        on_pong(frame->process, pong);
    else if (frame->type == FRAME_OBSERVATIONS && state == EXPORTING && frame->size)
        import_chunk(frame);
    else if (frame->type == FRAME_OBSERVATIONS && state == EXPORTING)
        dismiss(frame->process);
}

static void take_leave_of(int process)
{
    struct worker *worker = &staff.workers[process];
    if (!observing) {
        dismiss(process);
    } else if (worker->shares_clock) {
        ask_for_observations(process);
    } else {
        worker->state = MEASURING;
        staff_ping(process, FRAME_PING);
    }
}

void farewell_start(void)
{
    bool launched = staff.phase == RUNNING || staff.phase == EXITING;
    staff.phase = FINISHING;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++) {
        if (staff.workers[process].state >= LOST)
            continue;
        if (launched) {
            take_leave_of(process);
        } else {
            staff.workers[process].state = LOST;
            staff_tell_simply(process, FRAME_KILL);
        }
    }
    farewell_check();
}

static void on_lingered(uv_timer_t *timer)
{
    (void)timer;
    lingered = true;
    farewell_check();
}

void farewell_check(void)
{
    static uv_timer_t linger;
    if (staff.phase != FINISHING)
        return;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (staff.workers[process].state < LOST)
            return;
    for (const struct site **site = staff.sites; *site && !lingered; site++) {
        if (!(*site)->is_gone()) {
            if (!linger.loop)
                control_after(&linger, LINGER_MS, on_lingered);
            return;
        }
    }
    staff.phase = FINISHED;
    for (const struct site **site = staff.sites; *site; site++)
        (*site)->end();
    staff_enter(FINISHED);
}
