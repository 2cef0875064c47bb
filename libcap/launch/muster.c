// The launch: checks each worker's build, hands it the layout, and has all of them connect.
#include "launch/origin.h"
#include "launch/staff.h"
#include "map/layout.h"
#include "program.h"
#include "transport/hosts.h"
#include "transport/tcp/mesh.h"

static struct {
    struct buffer setup;
    struct endpoint *directory;
    int listening, ready;
    uint64_t machine;
} muster;

// A map that names an executable may mean one that was compiled for that host. One that does not means this one.
static char *find_difference(int process, const struct hello *hello)
{
    const char *file = staff.site_makes_links ? "its executable" : executable_of(process);
    if (hello->protocol != PROTOCOL_VERSION || hello->fingerprint != program.fingerprint)
        return format_text("is a different build: %s has other tokens, threads or schedules, or another runtime", file);
    if (!staff.site_makes_links && !layout.processes[process].executable && hello->build != origin_build())
        return format_text("is a different build: %s there is not a copy of this one; copy it, or name it in the map "
                           "to use it as it is",
                           file);
    return NULL;
}

static void on_hello(const struct frame *frame)
{
    struct worker *worker = &staff.workers[frame->process];
    struct hello hello = {0};
    frame_read(frame, &hello, sizeof hello);
    char *difference = find_difference(frame->process, &hello);
    if (difference) {
        staff_lose(frame->process, difference);
        return;
    }
    worker->state = GREETED;
    worker->shares_clock = hello.machine == muster.machine;
    staff_tell(&(struct frame){FRAME_SETUP, frame->process, muster.setup.bytes, muster.setup.size});
}

static void on_listening(const struct frame *frame)
{
    frame_read(frame, &muster.directory[frame->process], sizeof *muster.directory);
    if (++muster.listening < layout.process_count - 1)
        return;
    size_t size = (size_t)layout.process_count * sizeof *muster.directory;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        staff_tell(&(struct frame){FRAME_DIRECTORY, process, muster.directory, size});
    mesh_dial(muster.directory);
}

static void on_ready(const struct frame *frame)
{
    staff.workers[frame->process].state = READY;
    if (++muster.ready < layout.process_count)
        return;
    buffer_free(&muster.setup);
    staff_enter(RUNNING);
}

void muster_hear(const struct frame *frame)
{
    if (staff.phase != LAUNCHING)
        return;
    if (frame->type == FRAME_HELLO)
        on_hello(frame);
    else if (frame->type == FRAME_LISTENING)
        on_listening(frame);
    else if (frame->type == FRAME_READY)
        on_ready(frame);
    else if (frame->type == FRAME_FAILED)
        staff_lose(frame->process, frame_text(frame, 0));
}

static void on_linked(char *failure)
{
    if (failure)
        frame_hand_text(muster_hear, FRAME_FAILED, USER_PROCESS, failure);
    else
        muster_hear(&(struct frame){.type = FRAME_READY, .process = USER_PROCESS});
}

void muster_start(void)
{
    muster.machine = this_machine();
    muster.directory = allocate_zeroed((size_t)layout.process_count, sizeof *muster.directory);
    if (!staff.site_makes_links && run_uses_tcp())
        run_secret_create();
    size_t size;
    void *encoded = layout_encode(&size);
    buffer_append(&muster.setup, run_secret, sizeof run_secret);
    buffer_append(&muster.setup, encoded, size);
    free(encoded);
    if (staff.site_makes_links)
        on_ready(&(struct frame){.process = USER_PROCESS});
    else
        mesh_start(on_linked);
}
