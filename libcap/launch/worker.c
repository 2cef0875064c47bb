#include "launch/worker.h"

#include "launch/control.h"
#include "launch/crash.h"
#include "launch/exit_gate.h"
#include "launch/origin.h"
#include "map/layout.h"
#include "map/options.h"
#include "record/observe.h"
#include "transport/hosts.h"
#include "transport/tcp/mesh.h"
#include "transport/traffic.h"

#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

enum { OBSERVATION_CHUNK = 1 << 20 };

static struct {
    const struct tether *tether;
    int self;
    bool linked, dismissed;
    sem_t may_exit;
} worker;

static THREAD_LOCAL bool is_first_thread;

static void tell(enum frame_type type, const void *payload, size_t size)
{
    worker.tether->tell(&(struct frame){type, worker.self, payload, size});
}

static void post_broken_link(int process, const char *cause)
{
    control_post_broken_link(worker.tether->tell, worker.self, process, cause);
}

static void on_linked(char *failure)
{
    worker.linked = !failure;
    if (failure)
        frame_hand_text(worker.tether->tell, FRAME_FAILED, worker.self, failure);
    else
        tell(FRAME_READY, NULL, 0);
}

static void name_place_in_messages(void)
{
    char *name = describe_process(worker.self);
    die_place = format_text("%s: ", name);
    free(name);
}

static void set_up(const struct frame *frame)
{
    if (!frame_read(frame, run_secret, sizeof run_secret) ||
        !layout_decode((const char *)frame->payload + sizeof run_secret, frame->size - sizeof run_secret,
                       worker.self)) {
        frame_hand_text(worker.tether->tell, FRAME_FAILED, worker.self,
                        format_text("is a different build: it cannot read the layout"));
        return;
    }
    name_place_in_messages();
    layout_pin();
    traffic_start(layout.process_count, post_broken_link);
    if (!worker.tether->add_links() && run_uses_tcp()) {
        mesh_start(on_linked);
        struct endpoint endpoint = mesh_listen();
        tell(FRAME_LISTENING, &endpoint, sizeof endpoint);
    } else {
        on_linked(NULL);
    }
}

static void call_others(const struct frame *frame)
{
    struct endpoint *directory = allocate_zeroed((size_t)layout.process_count, sizeof *directory);
    if (!worker.linked && frame_read(frame, directory, (size_t)layout.process_count * sizeof *directory))
        mesh_dial(directory);
    free(directory);
}

static void answer_ping(const struct frame *frame)
{
    struct pong pong = {.answered = clock_ns()};
    frame_read(frame, &pong.asked, sizeof pong.asked);
    tell(FRAME_PONG, &pong, sizeof pong);
    if (frame->type == FRAME_HEARTBEAT && worker.linked)
        traffic_tick(tick_limit(options.timeout));
}

static void export_observations(void)
{
    char *chunk = reallocate(NULL, OBSERVATION_CHUNK, 1);
    size_t size = observe_export(chunk, OBSERVATION_CHUNK);
    tell(FRAME_OBSERVATIONS, chunk, size);
    free(chunk);
}

static void hear(const struct frame *frame)
{
    if (frame->type == FRAME_SETUP)
        set_up(frame);
    else if (frame->type == FRAME_DIRECTORY)
        call_others(frame);
    else if (frame->type == FRAME_HEARTBEAT || frame->type == FRAME_PING)
        answer_ping(frame);
    else if (frame->type == FRAME_EXPORT)
        export_observations();
    else if (frame->type == FRAME_DISMISS)
        worker.dismissed = true;
}

// A thread that calls exit() has the user process end the run, and waits here for this worker's turn.
static bool pass_exit(int status)
{
    if (is_first_thread)
        return true;
    if (!exit_gate_claim())
        return false;
    fflush(stdout);
    control_post(worker.tether->tell, &(struct frame){FRAME_EXIT, worker.self, &(int32_t){status}, sizeof(int32_t)});
    await_semaphore(&worker.may_exit);
    return true;
}

static _Noreturn void leave(void)
{
    if (worker.tether->close)
        worker.tether->close();
    if (exit_gate_claim())
        exit(0);
    sem_post(&worker.may_exit);
    wait_for_ever();
}

void worker_prepare(const struct tether *tether)
{
    worker.tether = tether;
    is_first_thread = true;
    sem_init(&worker.may_exit, 0, 0);
    // A line is then shown when it is printed, and survives a crash.
    static char line[BUFSIZ];
    fflush(stdout);
    setvbuf(stdout, line, _IOLBF, sizeof line);
    control_open();
    control_take_thread();
    worker.self = tether->open(hear);
    crash_watch(tether->report_crash);
    exit_gate_install(pass_exit);
}

static bool is_dismissed(void)
{
    return worker.dismissed;
}

static bool is_linked_or_dismissed(void)
{
    return worker.linked || worker.dismissed;
}

void worker_join(void)
{
    struct hello hello = {PROTOCOL_VERSION, program.fingerprint, origin_build(), this_machine()};
    tell(FRAME_HELLO, &hello, sizeof hello);
    control_run(is_linked_or_dismissed);
    if (!worker.linked)
        leave();
}

void worker_serve(void)
{
    control_run(is_dismissed);
    traffic_follow_senders();
    leave();
}
