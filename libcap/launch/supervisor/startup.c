// Takes workers into the run, at its launch or in place of lost ones: checks each one's build, hands it the layout, and
// lets it work once all the others know of it.
#include "base/os_thread.h"
#include "launch/supervisor/workers.h"
#include "map/layout.h"
#include "map/machine.h"
#include "process/interrupt.h"
#include "process/origin.h"
#include "program/program.h"
#include "transport/hosts.h"
#include "transport/links.h"

static struct {
    struct buffer setup; // a struct setup, then the layout
    uint64_t machine;
    bool has_absent;
} startup;

// Before the launch

static void set_cpus(int host, int cpus)
{
    for (int process = MAX(host, USER_PROCESS + 1); process < layout.process_count; process++)
        if (host_of(process) == host && !layout.processes[process].cpu_count)
            layout.processes[process].cpu_count = cpus;
}

static void check_answers(void)
{
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (!layout.processes[process].cpu_count)
            return;
    if (run.phase == ASKING_HOSTS)
        run_enter(IDLE);
}

void startup_ask_hosts(void)
{
    run.phase = ASKING_HOSTS;
    set_cpus(USER_PROCESS, usable_cpus());
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (!layout.processes[process].cpu_count && run.phase == ASKING_HOSTS)
            keepers_ask_host(process);
    check_answers();
}

static void on_cpus(const struct frame *frame)
{
    int32_t cpus = 1;
    frame_read(frame, &cpus, sizeof cpus);
    run.workers[frame->process].state = QUEUED;
    set_cpus(host_of(frame->process), MAX(cpus, 1));
    check_answers();
}

// Who may send to whom

static void tell_news(int to, int process)
{
    struct news news = {run.news, process, run.workers[process].life, run.workers[process].is_back};
    worker_tell(&(struct frame){FRAME_NEWS, to, &news, sizeof news});
}

static bool has_layout(int process)
{
    return run.workers[process].state >= GREETED && is_alive(process);
}

void startup_announce(int process, bool is_back)
{
    run.workers[process].is_back = is_back;
    run.workers[process].news_of_it = ++run.news;
    for (int other = USER_PROCESS + 1; other < layout.process_count; other++)
        if (other != process && has_layout(other))
            tell_news(other, process);
}

static bool all_have_heard_of(int process)
{
    for (int other = USER_PROCESS + 1; other < layout.process_count; other++)
        if (other != process && has_layout(other) && run.workers[other].news_heard < run.workers[process].news_of_it)
            return false;
    return true;
}

// One worker's way in

static char *find_difference(int process, const struct hello *hello)
{
    if (hello->protocol == PROTOCOL_VERSION && hello->fingerprint == program.fingerprint)
        return NULL;
    return format_text("is a different build: %s has other tokens, threads or schedules, or another runtime",
                       run.over_mpi ? "its executable" : executable_of(process));
}

static void let_work(int process)
{
    size_t size = 0;
    void *routes = startup.has_absent ? layout_encode_routes(&size) : NULL;
    worker_tell(&(struct frame){FRAME_GO, process, routes, size});
    free(routes);
}

static void on_hello(const struct frame *frame)
{
    int process = frame->process;
    struct worker *worker = &run.workers[process];
    struct hello hello = {0};
    frame_read(frame, &hello, sizeof hello);
    char *difference = find_difference(process, &hello);
    if (difference) {
        worker_lose(process, difference);
        return;
    }
    worker->state = GREETED;
    worker->shares_clock = hello.machine == startup.machine;
    worker->news_heard = run.news;
    ((struct setup *)startup.setup.bytes)->life = worker->life;
    worker_tell(&(struct frame){FRAME_SETUP, process, startup.setup.bytes, startup.setup.size});
    for (int other = USER_PROCESS + 1; run.news && other < layout.process_count; other++)
        if (other != process && run.workers[other].news_of_it)
            tell_news(process, other);
    if (worker->life)
        links_admit(process, worker->life);
}

static void check_launch(void)
{
    for (int process = layout.process_count - 1; process > USER_PROCESS; process--)
        if (run.workers[process].state < LINKED)
            return;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        startup.has_absent |= layout.processes[process].absent;
    if (startup.has_absent)
        layout_avoid_absent();
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++) {
        if (!is_alive(process))
            continue;
        run.workers[process].state = WORKING;
        let_work(process);
    }
    run_enter(RUNNING);
}

void startup_check(void)
{
    if (run.phase == LAUNCHING)
        check_launch();
    for (int process = USER_PROCESS + 1; run.phase == RUNNING && process < layout.process_count; process++) {
        if (run.workers[process].state == LINKED && all_have_heard_of(process)) {
            run.workers[process].state = WORKING;
            let_work(process);
            restart_conclude(process, true);
        }
    }
}

void startup_hear(const struct frame *frame)
{
    struct worker *worker = &run.workers[frame->process];
    if (frame->type == FRAME_STARTED && worker->state == QUEUED) {
        worker->state = STARTED;
    } else if (frame->type == FRAME_CPUS && run.phase == ASKING_HOSTS) {
        on_cpus(frame);
    } else if (run.phase != LAUNCHING && run.phase != RUNNING) {
        return;
    } else if (frame->type == FRAME_HELLO && worker->state < GREETED) {
        on_hello(frame);
    } else if (frame->type == FRAME_LINKED && worker->state == GREETED) {
        worker->state = LINKED;
        if (worker->life)
            startup_announce(frame->process, true);
        startup_check();
    } else if (frame->type == FRAME_NEWS_HEARD && frame_read(frame, &worker->news_heard, sizeof worker->news_heard)) {
        startup_check();
    }
}

// The launch

static void relay(int process, const void *note, size_t size)
{
    worker_tell(&(struct frame){FRAME_NOTE, process, note, size});
}

static void start_workers_of(const struct site *site)
{
    for (int process = USER_PROCESS + 1; process < layout.process_count && run.phase == LAUNCHING; process++)
        if (run.workers[process].site == site && is_alive(process))
            site->start(process);
}

void startup_begin(void)
{
    if (run.phase != IDLE)
        return;
    run.phase = LAUNCHING;
    startup.machine = this_machine();
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        run.workers[process].state = QUEUED;
    run_secret_create();
    struct setup setup = {.has_last_words = run_has_last_words(), .stack_size = os_thread_stack_size()};
    memcpy(setup.secret, run_secret, sizeof setup.secret);
    size_t size;
    void *encoded = layout_encode(&size);
    buffer_append(&startup.setup, &setup, sizeof setup);
    buffer_append(&startup.setup, encoded, size);
    free(encoded);
    int memory = run.over_mpi ? -1 : local_memory();
    links_start(&(struct links_setup){memory, run.over_mpi, 0, relay, losses_on_break, NULL});
    for (const struct site **site = run.sites; *site; site++)
        start_workers_of(*site);
}
