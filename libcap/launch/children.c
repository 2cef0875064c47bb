#include "launch/children.h"

#include "launch/control.h"
#include "launch/origin.h"
#include "launch/spawn.h"
#include "map/layout.h"
#include "transport/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { DESCRIPTORS_PER_CHILD = 4 };

struct child {
    int process;
    pid_t pid; // 0 unless it runs
    struct stream control, output, errors;
    struct buffer pending;
    int64_t unwritten; // bytes of output
};

static struct {
    struct child *children;
    int count, running;
    frame_handler *hear;
} family;

static void add_unwritten(struct child *child, int64_t size)
{
    child->unwritten += size;
    stream_hold(&child->output, child->unwritten >= OUTPUT_WINDOW);
    stream_hold(&child->errors, child->unwritten >= OUTPUT_WINDOW);
}

static void on_output(struct stream *stream, const char *bytes, size_t size)
{
    struct child *child = stream->owner;
    add_unwritten(child, (int64_t)size);
    family.hear(&(struct frame){stream == &child->output ? FRAME_STDOUT : FRAME_STDERR, child->process, bytes, size});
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
    child->pid = 0;
    family.running--;
    stream_drain(&child->output);
    stream_drain(&child->errors);
    stream_close(&child->output);
    stream_close(&child->errors);
    family.hear(&(struct frame){FRAME_ENDED, child->process, &status, sizeof status});
}

static pid_t spawn_worker(struct recruit recruit, const struct segment *segment, int control, int output, int errors)
{
    int count = segment ? 2 + segment->count : 1, *inherited = allocate_zeroed((size_t)count, sizeof(int));
    inherited[0] = control;
    if (segment) {
        inherited[1] = segment->memory;
        memcpy(inherited + 2, segment->doorbells, (size_t)segment->count * sizeof(int));
    }
    char *variable = format_text(WORKER_VARIABLE "=%d %d %d", recruit.process, control, segment ? segment->memory : -1);
    char *arguments[] = {recruit.executable ? (char *)recruit.executable : origin.executable, NULL};
    pid_t pid = spawn_child(&(struct spawn){.file = recruit.executable ? recruit.executable : origin_own_image(),
                                            .arguments = arguments,
                                            .variable = variable,
                                            .standard = {-1, output, errors},
                                            .inherited = inherited,
                                            .inherited_count = count,
                                            .is_worker = true});
    int error = errno;
    free(variable);
    free(inherited);
    errno = error;
    return pid;
}

// A failure ends the run, so the descriptors are not worth closing then.
static bool start_child(struct child *child, struct recruit recruit, const struct segment *segment)
{
    int control[2], output[2], errors[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0 || pipe2(output, O_CLOEXEC) != 0 ||
        pipe2(errors, O_CLOEXEC) != 0)
        return false;
    pid_t pid = spawn_worker(recruit, segment, control[1], output[1], errors[1]);
    if (pid < 0)
        return false;
    close(control[1]);
    close(output[1]);
    close(errors[1]);
    *child = (struct child){.process = recruit.process,
                            .pid = pid,
                            .control = {.owner = child, .on_bytes = on_control, .on_end = on_end},
                            .output = {.owner = child, .on_bytes = on_output},
                            .errors = {.owner = child, .on_bytes = on_output}};
    stream_open(&child->control, control[0]);
    stream_open(&child->output, output[0]);
    stream_open(&child->errors, errors[0]);
    family.running++;
    return true;
}

static struct segment *share_memory(const struct recruit *recruits, int count, bool with_user_process)
{
    int *processes = allocate_zeroed((size_t)count + 1, sizeof *processes);
    for (int i = 0; i < count; i++)
        processes[i] = recruits[i].process;
    processes[count] = USER_PROCESS;
    struct segment *segment = segment_create(processes, count + with_user_process);
    if (!segment)
        frame_hand_text(family.hear, FRAME_FAILED, recruits[0].process,
                        format_text("cannot be started: no shared memory: %s", strerror(errno)));
    free(processes);
    return segment;
}

int children_start(const struct recruit *recruits, int count, enum sharing sharing, frame_handler *hear)
{
    family.children = allocate_zeroed((size_t)count, sizeof *family.children);
    family.count = count;
    family.hear = hear;
    control_allow_descriptors(DESCRIPTORS_PER_CHILD * count);
    bool with_user_process = sharing == SHARE_WITH_USER_PROCESS;
    struct segment *segment = NULL;
    if (sharing != SHARE_NOTHING && count + with_user_process > 1 &&
        !(segment = share_memory(recruits, count, with_user_process)))
        return -1;
    for (int i = 0; i < count; i++) {
        if (!start_child(&family.children[i], recruits[i], segment)) {
            const char *file = recruits[i].executable ? recruits[i].executable : origin.executable;
            frame_hand_text(hear, FRAME_FAILED, recruits[i].process,
                            format_text("cannot be started: %s: %s", file, strerror(errno)));
            return -1;
        }
        hear(&(struct frame){.type = FRAME_STARTED, .process = recruits[i].process});
    }
    return segment ? segment->memory : -1;
}

void children_tell(const struct frame *frame)
{
    for (struct child *child = family.children; child < family.children + family.count; child++) {
        int32_t written;
        if (child->process != frame->process || !child->pid)
            continue;
        if (frame->type == FRAME_KILL)
            kill_child(child->pid);
        else if (frame->type == FRAME_CREDIT && frame_read(frame, &written, sizeof written))
            add_unwritten(child, -written);
        else
            stream_send(&child->control, frame);
    }
}

bool children_are_gone(void)
{
    return family.running == 0;
}

void children_end(void)
{
    for (int i = 0; i < family.count; i++)
        if (family.children[i].pid)
            kill_child(family.children[i].pid);
    for (int i = 0; i < family.count; i++) {
        if (family.children[i].pid) {
            stream_close(&family.children[i].control);
            on_end(&family.children[i].control);
        }
    }
}
