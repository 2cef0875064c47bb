// A rank's tether to rank 0.
#include "launch/crash.h"
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/control.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { TICK_MS = 125 };

static frame_handler *worker;
static uint64_t silent_ms;

static struct {
    uv_async_t arrival;
    const char *_Atomic text;
    size_t size;
} crash;

static void tell(const struct frame *frame)
{
    rank_frames_send(USER_PROCESS, frame);
}

static void hear(const struct frame *frame)
{
    int32_t written;
    silent_ms = 0;
    if (frame->type == FRAME_CREDIT && frame_read(frame, &written, sizeof written))
        rank_output_credit((size_t)written);
    else if (!crash.text) // to take leave now would have the others wait for this rank in MPI_Finalize
        worker(frame);
}

static void prepare_links(struct links_setup *links)
{
    rank_output_capture();
    links->over_mpi = true;
}

// MPI cannot be called here, so the launcher gets the last words. If it will not end the job, rank 0 is told too.
static void report_crash(const char *text, size_t size)
{
    rank_output_to_launcher();
    crash_print(text, size);
    if (job.outlives_ranks) {
        crash.size = size;
        crash.text = text;
        uv_async_send(&crash.arrival);
        job_let_last_words_out(); // the control loop's too
    }
}

static void tell_of_crash(uv_async_t *arrival)
{
    (void)arrival;
    const char *text = crash.text;
    tell(&(struct frame){FRAME_CRASHED, job.rank, text, crash.size});
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    if ((double)(silent_ms += TICK_MS) < 1000 * options.timeout)
        return;
    rank_output_to_launcher();
    dprintf(STDERR_FILENO, "%s: %sthe user process has been silent for %g s (--cap-timeout)\n",
            program_invocation_short_name, die_place, options.timeout);
    job_let_last_words_out();
    _exit(STATUS_FAILED);
}

static int open_frames(frame_handler *handler)
{
    static uv_timer_t ticks;
    worker = handler;
    uv_async_init(&control_loop, &crash.arrival, tell_of_crash);
    uv_timer_init(&control_loop, &ticks);
    uv_timer_start(&ticks, on_tick, TICK_MS, TICK_MS);
    rank_frames_start(hear);
    return job.rank;
}

static void ignore(const struct frame *frame)
{
    (void)frame;
}

static void leave_job(void)
{
    rank_output_send_rest();
    tell(&(struct frame){FRAME_ENDED, job.rank, &(int32_t){0}, sizeof(int32_t)});
    while (rank_frames_pump(ignore))
        usleep(200);
    rank_output_delivered();
    job_stop();
}

const struct tether *tether_to_rank_0(void)
{
    static const struct tether tether = {open_frames, tell, prepare_links, report_crash, leave_job};
    return &tether;
}
