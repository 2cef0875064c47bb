#include "launch/hosts/keeper.h"

#include "launch/hosts/children.h"
#include "map/layout.h"
#include "map/machine.h"
#include "process/control.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static struct {
    struct stream *to_user;
    struct buffer pending;
    int memory, silent_ticks;
    double timeout;
    bool has_begun, winds_down, leaving;
} keeper;

// The program's exit handlers have no business here.
static _Noreturn void leave(int status)
{
    children_end();
    _exit(status);
}

static void on_flushed(uv_shutdown_t *request, int status)
{
    (void)request, (void)status;
    leave(0);
}

static void leave_if_done(void)
{
    static uv_shutdown_t request;
    if (!keeper.winds_down || !children_are_gone() || keeper.leaving)
        return;
    keeper.leaving = true;
    if (uv_shutdown(&request, (uv_stream_t *)&keeper.to_user->pipe, on_flushed) != 0)
        leave(0);
}

static void hear_worker(const struct frame *frame)
{
    stream_send(keeper.to_user, frame);
    if (frame->type == FRAME_ENDED)
        leave_if_done();
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    if (++keeper.silent_ticks <= tick_limit(keeper.timeout))
        return;
    // The user process may still hear this: it was suspended, or the network has failed in one direction.
    char *cause =
        format_text("was ended by its host: the user process was silent for %g s (--cap-timeout)", keeper.timeout);
    children_fail(cause);
    free(cause);
    leave(STATUS_FAILED);
}

// The user process ends the workers, and this process with them.
static void on_termination(int number)
{
    (void)number;
}

static void begin(const struct keeper_order *order)
{
    keeper.has_begun = true;
    control_allow_descriptors(DESCRIPTORS_PER_CHILD * order->neighbours);
    if (keeper.memory < 0)
        keeper.memory = segment_create(order->neighbours);
    signal(SIGTERM, order->has_last_words ? on_termination : SIG_DFL);
    keeper.timeout = order->timeout;
    if (order->timeout > 0)
        control_start_ticks(order->timeout, on_tick);
}

static void obey(const struct frame *frame)
{
    struct keeper_order order;
    if (!frame_read(frame, &order, sizeof order) || frame->process >= MAX_PROCESSES)
        leave(STATUS_FAILED);
    if (!keeper.has_begun)
        begin(&order);
    char *executable = frame_text(frame, sizeof order);
    children_start((struct order){frame->process, *executable ? executable : NULL, keeper.memory,
                                  order.is_debugged ? DEBUGGER_REPORTS : NO_DEBUGGER});
    free(executable);
}

static void hear_user(const struct frame *frame)
{
    keeper.winds_down |= frame->type == FRAME_WIND_DOWN;
    if (frame->type == FRAME_ORDER)
        obey(frame);
    else if (frame->type == FRAME_WIND_DOWN)
        leave_if_done();
    else
        children_tell(frame);
}

static void on_bytes(struct stream *stream, const char *bytes, size_t size)
{
    (void)stream;
    keeper.silent_ticks = 0;
    if (!frames_decode(&keeper.pending, bytes, size, hear_user))
        leave(STATUS_FAILED);
}

static void on_end(struct stream *stream)
{
    (void)stream;
    leave(0);
}

void keeper_run(const char *variable)
{
    keeper.memory = (int)strtol(variable, NULL, 10);
    control_open();
    control_take_thread();
    children_open(hear_worker);
    stream_create(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), NULL, on_bytes, on_end);
    keeper.to_user = stream_create(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), NULL, NULL, NULL);
    stream_write(keeper.to_user, KEEPER_GREETING, strlen(KEEPER_GREETING));
    stream_write(keeper.to_user, &(char){PROTOCOL_VERSION}, 1);
    stream_write(keeper.to_user, &(int32_t){usable_cpus()}, sizeof(int32_t));
    control_run(NULL);
    leave(0);
}
