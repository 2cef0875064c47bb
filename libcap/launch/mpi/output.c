// A rank's standard output and error. Launchers pass output on in blocks that cut lines, so the rank catches its own
// and sends it to rank 0. A rank that ends abruptly would take its last lines with it, and those say why. So they stay
// in shared memory until rank 0 has written them, and a process that outlives the rank shows what is left there.
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "map/layout.h"
#include "process/control.h"
#include "process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAMS = 2,
    READ_SIZE = 64 << 10,
    LONGEST_QUOTE = 16 << 10, // holds a sanitizer's report; every rank of a killed job may print this much
    RING_SIZE = OUTPUT_WINDOW + READ_SIZE + LONGEST_QUOTE,
};

// Bytes are read straight into the ring, which is zero elsewhere, so there is no moment at which they can be lost.
static struct unshown {
    uint64_t start;
    bool is_delivered;
    char place[512];
    char ring[RING_SIZE];
} * unshown;

static struct capture {
    uv_poll_t poll;
    int descriptor, pipe[2];
    int original; // 0 until the stream is captured
} captures[STREAMS] = {{.descriptor = STDOUT_FILENO}, {.descriptor = STDERR_FILENO}};

static uint64_t taken, written;
static int lifeline; // the watcher waits for it to close

static size_t waiting_in(const struct capture *capture)
{
    int size = 0;
    ioctl(capture->pipe[0], FIONREAD, &size);
    return (size_t)size;
}

// The watcher

static void append_without_zeros(struct buffer *text, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i])
            buffer_append(text, &bytes[i], 1);
}

static void quote_unshown(void)
{
    struct buffer text = {0};
    size_t start = unshown->start % RING_SIZE;
    append_without_zeros(&text, unshown->ring + start, RING_SIZE - start);
    append_without_zeros(&text, unshown->ring, start);
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        ssize_t got = read(capture->pipe[0], unshown->ring, RING_SIZE);
        if (got > 0)
            append_without_zeros(&text, unshown->ring, (size_t)got);
    }
    if (text.size == 0)
        return;
    size_t size = MIN(text.size, LONGEST_QUOTE);
    const char *tail = (const char *)text.bytes + text.size - size;
    dprintf(STDERR_FILENO, "%s: %sits last output, which may not have been shown:\n%.*s%s",
            program_invocation_short_name, unshown->place, (int)size, tail, tail[size - 1] == '\n' ? "" : "\n");
}

// It is no child of the rank, whose code may wait for all of its own.
static _Noreturn void start_watcher(void)
{
    pid_t watcher = fork();
    if (watcher == 0 && read(lifeline, &(char){0}, 1) == 0 && !unshown->is_delivered)
        quote_unshown();
    _exit(0);
}

void rank_output_prepare(void)
{
    unshown = mmap(NULL, sizeof *unshown, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (unshown == MAP_FAILED)
        die_out_of_memory(sizeof *unshown);
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        if (pipe2(capture->pipe, O_CLOEXEC) != 0 || fcntl(capture->pipe[0], F_SETFL, O_NONBLOCK) != 0)
            die(STATUS_FAILED, "cannot redirect the output: %s", strerror(errno));
    }
    pid_t child = fork_standby(&lifeline);
    if (child == 0)
        start_watcher();
    waitpid(child, NULL, 0);
}

void rank_output_forgo(void)
{
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        close(capture->pipe[0]);
        close(capture->pipe[1]);
    }
    rank_output_delivered();
    munmap(unshown, sizeof *unshown);
}

// The rank

static ssize_t take(struct capture *capture)
{
    char *bytes = unshown->ring + taken % RING_SIZE;
    ssize_t got = read(capture->pipe[0], bytes, MIN(READ_SIZE, RING_SIZE - taken % RING_SIZE));
    if (got > 0) {
        taken += (size_t)got;
        enum frame_type type = capture->descriptor == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR;
        rank_frames_send(USER_PROCESS, &(struct frame){type, job.rank, bytes, (size_t)got});
    }
    return got;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    if (taken - written >= OUTPUT_WINDOW || take(poll->data) == 0)
        uv_poll_stop(poll);
}

void rank_output_capture(void)
{
    snprintf(unshown->place, sizeof unshown->place, "%s", die_place);
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        int original = fcntl(capture->descriptor, F_DUPFD_CLOEXEC, 3);
        if (original < 0 || dup2(capture->pipe[1], capture->descriptor) < 0)
            die(STATUS_FAILED, "cannot redirect the output: %s", strerror(errno));
        close(capture->pipe[1]);
        capture->original = original;
        uv_poll_init(&control_loop, &capture->poll, capture->pipe[0]);
        capture->poll.data = capture;
        uv_poll_start(&capture->poll, UV_READABLE, on_readable);
    }
}

// Rank 0 credits a line's beginning, but holds it back until its end comes.
static uint64_t start_of_unfinished_line(void)
{
    uint64_t start = written;
    while (start > unshown->start && written - start < LONGEST_QUOTE && unshown->ring[(start - 1) % RING_SIZE] != '\n')
        start--;
    return start;
}

void rank_output_credit(size_t size)
{
    written += size;
    uint64_t start = start_of_unfinished_line();
    for (uint64_t at = unshown->start; at < start; at++)
        unshown->ring[at % RING_SIZE] = 0;
    unshown->start = start;
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        uv_poll_start(&capture->poll, UV_READABLE, on_readable);
    }
}

static bool restore(const struct capture *capture)
{
    return capture->original && dup2(capture->original, capture->descriptor) >= 0;
}

void rank_output_to_launcher(void)
{
    char bytes[4096];
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        if (restore(capture))
            for (ssize_t got; (got = read(capture->pipe[0], bytes, sizeof bytes)) > 0;)
                if (write(capture->descriptor, bytes, (size_t)got) < 0)
                    break;
    }
}

void rank_output_send_rest(void)
{
    for (struct capture *capture = captures; capture < captures + STREAMS; capture++) {
        if (restore(capture))
            for (uint64_t end = taken + waiting_in(capture); taken < end && take(capture) > 0;)
                continue;
    }
}

void rank_output_delivered(void)
{
    unshown->is_delivered = true;
    close(lifeline);
}
