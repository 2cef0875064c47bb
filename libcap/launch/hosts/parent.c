// The tether of a worker that children.c has started: a socket to its parent.
#include "launch/hosts/children.h"
#include "launch/worker.h"
#include "process/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct {
    int self, control, memory;
    struct stream *stream;
    struct buffer pending;
    frame_handler *hear;
} parent;

static void on_end(struct stream *stream)
{
    (void)stream;
    _exit(STATUS_FAILED);
}

static void on_bytes(struct stream *stream, const char *bytes, size_t size)
{
    if (!frames_decode(&parent.pending, bytes, size, parent.hear))
        on_end(stream);
}

static int open_socket(frame_handler *hear)
{
    parent.hear = hear;
    parent.stream = stream_create(parent.control, NULL, on_bytes, on_end);
    return parent.self;
}

static void tell(const struct frame *frame)
{
    stream_send(parent.stream, frame);
}

static void prepare_links(struct links_setup *links)
{
    links->memory = parent.memory;
}

static void report_crash(const char *text, size_t size)
{
    struct frame_header header = {(uint32_t)size, FRAME_CRASHED, (uint16_t)parent.self};
    struct iovec parts[] = {{&header, sizeof header}, {(char *)text, size}};
    sendmsg(parent.control, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
}

// The parent learns of this process's end by the socket's, so a forked child must not hold it open.
static void forget_parent(void)
{
    if (parent.control >= 0)
        close(parent.control);
    parent.control = -1;
}

// Ctrl-C reaches every process of the job, and is the user process's to act on. SIG_IGN would be inherited by commands
// that leaves run.
static void on_interrupt(int number)
{
    (void)number;
}

static void leave_interrupts_to_user(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaddset(&action.sa_mask, SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

const struct tether *tether_to_parent(const char *variable)
{
    static const struct tether tether = {open_socket, tell, prepare_links, report_crash, NULL};
    char *rest;
    parent.self = (int)strtol(variable, &rest, 10);
    parent.control = (int)strtol(rest, &rest, 10);
    parent.memory = (int)strtol(rest, &rest, 10);
    if (parent.self <= 0 || parent.control <= STDERR_FILENO || fcntl(parent.control, F_SETFD, FD_CLOEXEC) != 0)
        die(STATUS_BAD_USAGE, WORKER_VARIABLE " is set, but this process has no connection to a user process");
    fcntl(parent.memory, F_SETFD, FD_CLOEXEC);
    // If the map names a script that runs this program, the signal that children.c asked for goes to that script.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, program_invocation_short_name);
    pthread_atfork(NULL, NULL, forget_parent);
    leave_interrupts_to_user();
    return &tether;
}
