#include "launch/keeper.h"

#include "launch/children.h"
#include "launch/control.h"

#include <fcntl.h>
#include <unistd.h>

static struct {
    struct stream from_user, to_user;
    struct buffer pending;
    int silent_ticks, tick_limit;
    bool ordered, leaving;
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
    if (!children_are_gone() || keeper.leaving)
        return;
    keeper.leaving = true;
    if (uv_shutdown(&request, (uv_stream_t *)&keeper.to_user.pipe, on_flushed) != 0)
        leave(0);
}

static void hear_worker(const struct frame *frame)
{
    stream_send(&keeper.to_user, frame);
    if (frame->type == FRAME_ENDED)
        leave_if_done();
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    if (++keeper.silent_ticks > keeper.tick_limit)
        leave(STATUS_FAILED);
}

static bool read_recruits(const char *bytes, size_t size, struct recruit *recruits, int count)
{
    for (int i = 0; i < count; i++) {
        int32_t process;
        const char *end = size > sizeof process ? memchr(bytes + sizeof process, '\0', size - sizeof process) : NULL;
        if (!end)
            return false;
        memcpy(&process, bytes, sizeof process);
        recruits[i] = (struct recruit){process, bytes + sizeof process};
        size -= (size_t)(end + 1 - bytes);
        bytes = end + 1;
    }
    return true;
}

static void obey(const struct frame *frame)
{
    struct order order;
    if (!frame_read(frame, &order, sizeof order) || order.count < 1 || order.count > UINT16_MAX)
        leave(STATUS_FAILED);
    struct recruit *recruits = allocate_zeroed((size_t)order.count, sizeof *recruits);
    if (!read_recruits((const char *)frame->payload + sizeof order, frame->size - sizeof order, recruits, order.count))
        leave(STATUS_FAILED);
    keeper.ordered = true;
    keeper.tick_limit = tick_limit(order.timeout);
    children_start(recruits, order.count, (enum sharing)order.sharing, hear_worker);
    control_start_ticks(order.timeout, on_tick);
    free(recruits);
    leave_if_done();
}

static void hear_user(const struct frame *frame)
{
    if (frame->type == FRAME_ORDER && !keeper.ordered)
        obey(frame);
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

void keeper_run(void)
{
    control_open();
    control_take_thread();
    keeper.from_user = (struct stream){.on_bytes = on_bytes, .on_end = on_end};
    stream_open(&keeper.from_user, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
    stream_open(&keeper.to_user, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
    stream_write(&keeper.to_user, KEEPER_GREETING, strlen(KEEPER_GREETING));
    stream_write(&keeper.to_user, &(char){PROTOCOL_VERSION}, 1);
    control_run(NULL);
    leave(0);
}
