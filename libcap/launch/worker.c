#include "launch/worker.h"

#include "base/os_thread.h"
#include "launch/crash.h"
#include "launch/launch.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/control.h"
#include "process/exit_gate.h"
#include "process/interrupt.h"
#include "record/observe.h"
#include "transport/hosts.h"
#include "transport/links.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { OBSERVATION_CHUNK = 1 << 20 };

static struct {
    const struct tether *tether;
    int self;
    uint32_t life;
    bool has_layout, linked, may_work, must_stop, dismissed;
    atomic_bool is_stopping;
    sem_t may_exit;
} worker;

static THREAD_LOCAL bool is_first_thread;

static void tell(enum frame_type type, const void *payload, size_t size)
{
    worker.tether->tell(&(struct frame){type, worker.self, payload, size});
}

static void tell_in_two(enum frame_type type, const void *first, size_t first_size, const void *rest, size_t rest_size)
{
    struct buffer payload = {0};
    buffer_append(&payload, first, first_size);
    buffer_append(&payload, rest, rest_size);
    tell(type, payload.bytes, payload.size);
    buffer_free(&payload);
}

static void relay(int process, const void *note, size_t size)
{
    tell_in_two(FRAME_NOTE, &(int32_t){process}, sizeof(int32_t), note, size);
}

static void on_break(int process, uint32_t life, const char *cause)
{
    tell_in_two(FRAME_LINK_BROKEN, &(struct broken_link){process, life}, sizeof(struct broken_link), cause,
                strlen(cause));
}

static void on_linked(void)
{
    worker.linked = true;
    tell(FRAME_LINKED, NULL, 0);
}

static void name_place_in_messages(void)
{
    char *name = describe_process(worker.self);
    die_place = format_text("%s: ", name);
    free(name);
}

static void refuse_layout(void)
{
    frame_hand_text(worker.tether->tell, FRAME_FAILED, worker.self,
                    format_text("is a different build: it cannot read the layout"));
}

static void set_up(const struct frame *frame)
{
    struct setup setup;
    if (!frame_read(frame, &setup, sizeof setup) ||
        !layout_decode((const char *)frame->payload + sizeof setup, frame->size - sizeof setup, worker.self)) {
        refuse_layout();
        return;
    }
    memcpy(run_secret, setup.secret, sizeof run_secret);
    worker.has_layout = true;
    worker.life = setup.life;
    name_place_in_messages();
    os_thread_set_stack_size((size_t)setup.stack_size);
    layout_pin();
    if (setup.has_last_words)
        interrupt_delay();
    struct links_setup links = {.memory = -1, .life = setup.life, relay, on_break, on_linked};
    worker.tether->prepare_links(&links);
    links_start(&links);
}

static void take_news(const struct frame *frame)
{
    struct news news;
    if (!frame_read(frame, &news, sizeof news) || news.process < 0 || news.process >= layout.process_count)
        return;
    if (news.is_back)
        links_admit(news.process, news.life);
    else
        transport_drop(news.process);
    tell(FRAME_NEWS_HEARD, &news.number, sizeof news.number);
}

static void go(const struct frame *frame)
{
    worker.may_work = frame->size == 0 || layout_decode_routes(frame->payload, frame->size);
    if (!worker.may_work)
        refuse_layout();
}

static bool is_at_work(void)
{
    return worker.linked && worker.may_work;
}

static void report_stopped(void)
{
    control_post(worker.tether->tell, &(struct frame){.type = FRAME_STOPPED, .process = worker.self});
}

static void *stop(void *unused)
{
    if (launch_handlers.stop)
        launch_handlers.stop();
    report_stopped();
    return unused;
}

// On another thread, because heartbeats go on.
static void begin_to_stop(void)
{
    worker.is_stopping = true;
    if (!control_start_thread("cap stop", stop, NULL))
        stop(NULL);
}

static void answer_ping(const struct frame *frame)
{
    struct pong pong = {.answered = clock_ns()};
    frame_read(frame, &pong.asked, sizeof pong.asked);
    tell(FRAME_PONG, &pong, sizeof pong);
    if (frame->type == FRAME_HEARTBEAT && is_at_work() && !worker.is_stopping)
        links_tick(tick_limit(options.timeout));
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
    if (frame->type == FRAME_DISMISS)
        worker.dismissed = true;
    else if (frame->type == FRAME_SETUP)
        set_up(frame);
    else if (!worker.has_layout)
        return;
    else if (frame->type == FRAME_NOTE)
        links_hear(frame->payload, frame->size);
    else if (frame->type == FRAME_NEWS)
        take_news(frame);
    else if (frame->type == FRAME_GO)
        go(frame);
    else if (frame->type == FRAME_HEARTBEAT || frame->type == FRAME_PING)
        answer_ping(frame);
    else if (frame->type == FRAME_HOLD)
        interrupt_hold();
    else if (frame->type == FRAME_STOP)
        worker.must_stop = true;
    else if (frame->type == FRAME_EXPORT)
        export_observations();
}

// A thread that calls exit() has the user process end the run, and waits here for this worker's turn.
static bool pass_exit(int status)
{
    if (is_first_thread)
        return true;
    bool is_first = exit_gate_claim();
    if (is_first) {
        fflush(stdout);
        control_post(worker.tether->tell, &(struct frame){FRAME_EXIT, worker.self, &status, sizeof status});
    }
    if (worker.is_stopping) // and `stop` may be waiting for this very thread
        report_stopped();
    if (!is_first)
        return false;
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

static bool has_joined_or_is_dismissed(void)
{
    return is_at_work() || worker.dismissed;
}

static bool is_run_over(void)
{
    return worker.must_stop || worker.dismissed;
}

void launch_join(void)
{
    struct hello hello = {PROTOCOL_VERSION, program.fingerprint, this_machine()};
    tell(FRAME_HELLO, &hello, sizeof hello);
    control_run(has_joined_or_is_dismissed);
    if (!is_at_work())
        leave();
}

bool launch_is_replacement(void)
{
    return worker.life > 0;
}

void launch_serve(void)
{
    control_run(is_run_over);
    if (!worker.dismissed)
        begin_to_stop();
    control_run(is_dismissed);
    links_follow_senders();
    leave();
}
