#include "launch/hosts/children.h"

#include "launch/hosts/debugger.h"
#include "map/layout.h"
#include "process/control.h"
#include "process/origin.h"
#include "process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct child {
    int process;
    pid_t pid;
    struct stream *control, *output, *errors;
    struct buffer pending;
    int64_t unwritten; // bytes of output
};

static struct {
    struct child *children[MAX_PROCESSES]; // by process, while it runs
    int running;
    frame_handler *hear;
} family;

static void add_unwritten(struct child *child, int64_t size)
{
    child->unwritten += size;
    stream_hold(child->output, child->unwritten >= OUTPUT_WINDOW);
    stream_hold(child->errors, child->unwritten >= OUTPUT_WINDOW);
}

static void on_output(struct stream *stream, const char *bytes, size_t size)
{
    struct child *child = stream->owner;
    add_unwritten(child, (int64_t)size);
    family.hear(&(struct frame){stream == child->output ? FRAME_STDOUT : FRAME_STDERR, child->process, bytes, size});
}

static void on_control(struct stream *stream, const char *bytes, size_t size)
{
    struct child *child = stream->owner;
    if (!frames_decode(&child->pending, bytes, size, family.hear))
        frame_hand_text(family.hear, FRAME_FAILED, child->process, format_text("sent malformed control data"));
}

// A worker holds its control socket until it ends. If the program has closed it instead, the worker is of no use.
static void on_end(struct stream *control)
{
    struct child *child = control->owner;
    kill_child(child->pid);
    int32_t status = collect_child(child->pid);
    stream_drain(child->output);
    stream_drain(child->errors);
    stream_discard(child->control);
    stream_discard(child->output);
    stream_discard(child->errors);
    family.children[child->process] = NULL;
    family.running--;
    family.hear(&(struct frame){FRAME_ENDED, child->process, &status, sizeof status});
    buffer_free(&child->pending);
    free(child);
}

static pid_t spawn_worker(struct order order, int control, int output, int errors)
{
    char *variable = format_text(WORKER_VARIABLE "=%d %d %d", order.process, control, order.memory);
    char *arguments[] = {order.executable ? (char *)order.executable : origin.executable, NULL};
    int inherited[3] = {control, order.memory};
    struct spawn spawn = {.file = order.executable ? order.executable : origin_own_image(),
                          .arguments = arguments,
                          .variable = variable,
                          .standard = {-1, output, errors},
                          .inherited = inherited,
                          .inherited_count = 1 + (order.memory >= 0),
                          .is_worker = true};
    char **debugger = NULL;
    if (order.debugging == DEBUGGER_ON_TERMINAL) {
        debugger = debugger_command(arguments, STDOUT_FILENO);
        for (int i = 0; i < 3; i++)
            spawn.standard[i] = i;
    } else if (order.debugging) {
        debugger = debugger_command(arguments, output);
        spawn.standard[STDOUT_FILENO] = errors;
        inherited[spawn.inherited_count++] = output;
    }
    if (debugger) {
        spawn.file = debugger[0];
        spawn.arguments = debugger;
    }
    pid_t pid = spawn_child(&spawn);
    int error = errno;
    free(variable);
    free(debugger);
    errno = error;
    return pid;
}

static void refuse(struct order order, int error)
{
    const char *file = order.debugging ? "gdb" : order.executable ? order.executable : origin.executable;
    frame_hand_text(family.hear, FRAME_FAILED, order.process,
                    format_text("cannot be started: %s: %s", file, describe_error(error)));
    family.hear(&(struct frame){FRAME_ENDED, order.process, &(int32_t){UNKNOWN_STATUS}, sizeof(int32_t)});
}

void children_open(frame_handler *hear)
{
    family.hear = hear;
}

void children_start(struct order order)
{
    int control[2] = {-1, -1}, output[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0 && pipe2(output, O_CLOEXEC) == 0 &&
        pipe2(errors, O_CLOEXEC) == 0)
        pid = spawn_worker(order, control[1], output[1], errors[1]);
    int error = errno;
    for (int end = pid < 0 ? 0 : 1; end < 2; end++) {
        close(control[end]);
        close(output[end]);
        close(errors[end]);
    }
    if (pid < 0) {
        refuse(order, error);
        return;
    }
    struct child *child = family.children[order.process] = allocate_zeroed(1, sizeof *child);
    *child = (struct child){.process = order.process,
                            .pid = pid,
                            .control = stream_create(control[0], child, on_control, on_end),
                            .output = stream_create(output[0], child, on_output, NULL),
                            .errors = stream_create(errors[0], child, on_output, NULL)};
    family.running++;
    family.hear(&(struct frame){.type = FRAME_STARTED, .process = order.process});
}

void children_tell(const struct frame *frame)
{
    struct child *child = frame->process < MAX_PROCESSES ? family.children[frame->process] : NULL;
    int32_t written;
    if (!child)
        return;
    if (frame->type == FRAME_KILL)
        kill_child(child->pid);
    else if (frame->type == FRAME_CREDIT && frame_read(frame, &written, sizeof written))
        add_unwritten(child, -written);
    else
        stream_send(child->control, frame);
}

bool children_are_gone(void)
{
    return family.running == 0;
}

void children_fail(const char *cause)
{
    for (int process = 0; process < MAX_PROCESSES; process++)
        if (family.children[process])
            frame_hand_text(family.hear, FRAME_FAILED, process, format_text("%s", cause));
}

void children_end(void)
{
    for (int process = 0; family.running && process < MAX_PROCESSES; process++)
        if (family.children[process])
            kill_child(family.children[process]->pid);
    for (int process = 0; family.running && process < MAX_PROCESSES; process++)
        if (family.children[process])
            on_end(family.children[process]->control);
}
