// A rank's tether to rank 0. Launchers pass output on in blocks that cut lines, so the rank catches its own and sends
// it as frames.
#include "launch/crash.h"
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { TICK_MS = 125 };

struct capture {
    struct stream *stream;
    int pipe, original; // the original is 0 until the stream is captured
};

static struct capture captures[STDERR_FILENO + 1];
static frame_handler *worker;
static int64_t unwritten;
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

static void add_unwritten(int64_t size)
{
    unwritten += size;
    stream_hold(captures[STDOUT_FILENO].stream, unwritten >= OUTPUT_WINDOW);
    stream_hold(captures[STDERR_FILENO].stream, unwritten >= OUTPUT_WINDOW);
}

static void on_output(struct stream *stream, const char *bytes, size_t size)
{
    add_unwritten((int64_t)size);
    tell(
        &(struct frame){stream == captures[STDOUT_FILENO].stream ? FRAME_STDOUT : FRAME_STDERR, job.rank, bytes, size});
}

static void capture(int descriptor)
{
    int ends[2], original = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
    if (original < 0 || pipe2(ends, O_CLOEXEC) != 0 || dup2(ends[1], descriptor) < 0)
        die(STATUS_FAILED, "cannot redirect the output: %s", strerror(errno));
    close(ends[1]);
    captures[descriptor] = (struct capture){stream_create(ends[0], NULL, on_output, NULL), ends[0], original};
}

static void hear(const struct frame *frame)
{
    int32_t written;
    silent_ms = 0;
    if (frame->type == FRAME_CREDIT && frame_read(frame, &written, sizeof written))
        add_unwritten(-written);
    else if (!crash.text) // to take leave now would have the others wait for this rank in MPI_Finalize
        worker(frame);
}

static void prepare_links(struct links_setup *links)
{
    capture(STDOUT_FILENO);
    capture(STDERR_FILENO);
    links->over_mpi = true;
}

static bool restore(int descriptor)
{
    return captures[descriptor].original && dup2(captures[descriptor].original, descriptor) >= 0;
}

// MPI cannot be called here, so the launcher gets the last words. If it will not end the job, rank 0 is told too.
static void report_crash(const char *text, size_t size)
{
    char bytes[4096];
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (restore(descriptor))
            for (ssize_t got; (got = read(captures[descriptor].pipe, bytes, sizeof bytes)) > 0;)
                if (write(descriptor, bytes, (size_t)got) < 0)
                    break;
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
    restore(STDERR_FILENO);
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
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (restore(descriptor))
            stream_drain(captures[descriptor].stream);
    tell(&(struct frame){FRAME_ENDED, job.rank, &(int32_t){0}, sizeof(int32_t)});
    while (rank_frames_pump(ignore))
        usleep(200);
    job_stop();
}

const struct tether *tether_to_rank_0(void)
{
    static const struct tether tether = {open_frames, tell, prepare_links, report_crash, leave_job};
    return &tether;
}
