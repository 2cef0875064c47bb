// The user process's end of the keepers (keeper.h): one for each other host, and one for every so many local workers
// past those that are its own children.
#include "launch/hosts/debugger.h"
#include "launch/hosts/keeper.h"
#include "launch/hosts/login.h"
#include "launch/site.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/control.h"
#include "process/interrupt.h"
#include "process/origin.h"
#include "process/output.h"
#include "transport/hosts.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_LOGINS = 8, // sshd drops connections past 10 that have not logged in, and many hosts may share a gateway
    MAX_NOISE = 64 << 10,
    QUOTED_COMPLAINT = 1000,
    EXIT_PATIENCE_MS = 1000,
    SENT_AT_ONCE = 128 << 10,
};

enum keeper_state { ABSENT, QUEUED, STARTING, CONNECTED, KEEPER_STATES };

// What a worker awaits of its keeper.
enum need { NOTHING, CPUS, TO_START, TO_END };

struct keeper {
    enum keeper_state state;
    int first; // of its processes
    pid_t child;
    struct stream *frames, *errors;
    struct buffer pending, complaint;
    uv_timer_t exit_timer;
    int waited_ms;
    size_t sent; // of the executable
    int32_t cpus;
};

static struct {
    struct keeper *all; // by the first process of each
    struct keeper **of; // by process
    enum need *needs;   // by process
    int counts[KEEPER_STATES];
    uv_timer_t next_turn;
    frame_handler *hear;
} keepers;

// A keeper is known by its first process. For a child of the user process this gives USER_PROCESS.
static int find_keeper(int process)
{
    if (host_of(process) != USER_PROCESS)
        return host_of(process);
    int first = USER_PROCESS;
    for (int other = USER_PROCESS, count = 0; other <= process; other++)
        if (host_of(other) == USER_PROCESS && count++ % MAX_CHILDREN == 0)
            first = other;
    return first;
}

bool needs_keeper(int process)
{
    return find_keeper(process) != USER_PROCESS;
}

static bool is_local(const struct keeper *keeper)
{
    return host_of(keeper->first) == USER_PROCESS;
}

static const char *program_of(const struct keeper *keeper)
{
    return is_local(keeper) ? "its parent" : login_program();
}

static void start_queued(uv_timer_t *timer);

static void set_state(struct keeper *keeper, enum keeper_state state)
{
    keepers.counts[keeper->state]--;
    keepers.counts[keeper->state = state]++;
    if (keepers.counts[QUEUED] && state != STARTING)
        control_after(&keepers.next_turn, 0, start_queued);
}

// The processes that need something of the keeper: the next one after `process`, or 0.
static int next_client(const struct keeper *keeper, int process)
{
    for (process = MAX(process + 1, keeper->first); process < layout.process_count; process++)
        if (keepers.of[process] == keeper && keepers.needs[process] != NOTHING)
            return process;
    return 0;
}

// Ending

static int close_keeper(struct keeper *keeper)
{
    int status = UNKNOWN_STATUS;
    if (keeper->child > 0) {
        terminate_child(keeper->child);
        status = collect_child(keeper->child);
        stream_drain(keeper->errors);
        stream_discard(keeper->frames);
        stream_discard(keeper->errors);
        uv_timer_stop(&keeper->exit_timer);
    }
    keeper->child = 0;
    set_state(keeper, ABSENT);
    return status;
}

static void report_end(int process)
{
    keepers.needs[process] = NOTHING;
    keepers.hear(&(struct frame){FRAME_ENDED, process, &(int32_t){UNKNOWN_STATUS}, sizeof(int32_t)});
}

// Takes over `text`.
static void give_up(struct keeper *keeper, char *text)
{
    close_keeper(keeper);
    for (int process = 0; (process = next_client(keeper, process));) {
        keepers.needs[process] = NOTHING;
        keepers.hear(&(struct frame){FRAME_FAILED, process, text, strlen(text)});
        report_end(process);
    }
    free(text);
    keepers.hear(&(struct frame){FRAME_WIND_DOWN, keeper->first, NULL, 0});
}

// The end of what the remote shell printed, on one line.
static char *quote_complaint(const struct buffer *complaint)
{
    size_t end = complaint->size;
    while (end && isspace((unsigned char)complaint->bytes[end - 1]))
        end--;
    size_t size = MIN(end, QUOTED_COMPLAINT);
    char *text = size ? format_text(": %.*s", (int)size, complaint->bytes + end - size) : format_text("%s", "");
    for (char *letter = text; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = ' ';
    return text;
}

// ssh closes its output a moment before it exits.
static void await_exit(uv_timer_t *timer)
{
    struct keeper *keeper = timer->data;
    if (child_is_running(keeper->child) && ++keeper->waited_ms < EXIT_PATIENCE_MS) {
        control_after(timer, 1, await_exit);
        return;
    }
    bool connected = keeper->state == CONNECTED;
    char *end = describe_end(close_keeper(keeper)), *complaint = quote_complaint(&keeper->complaint);
    give_up(keeper, connected ? format_text("was cut off: %s %s", program_of(keeper), end)
                              : format_text("cannot be started from %s: %s %s%s", executable_of(keeper->first),
                                            program_of(keeper), end, complaint));
    free(end);
    free(complaint);
}

static void on_end(struct stream *frames)
{
    control_after(&((struct keeper *)frames->owner)->exit_timer, 0, await_exit);
}

// Serving its processes

static void send_order(struct keeper *keeper, int process)
{
    struct keeper_order order = {.has_last_words = run_has_last_words(), .is_debugged = is_debugged(process)};
    if (!is_local(keeper)) {
        order.timeout = options.timeout;
        order.neighbours = options.tcp_only ? 0 : processes_on(keeper->first);
    }
    struct buffer payload = {0};
    buffer_append(&payload, &order, sizeof order);
    if (layout.processes[process].executable)
        buffer_append(&payload, executable_of(process), strlen(executable_of(process)));
    stream_send(keeper->frames, &(struct frame){FRAME_ORDER, process, payload.bytes, payload.size});
    buffer_free(&payload);
}

static void serve(struct keeper *keeper, int process)
{
    if (keeper->state != STARTING && keeper->state != CONNECTED)
        return;
    keepers.hear(&(struct frame){.type = FRAME_STARTED, .process = process});
    if (keeper->state == CONNECTED && keepers.needs[process] == TO_START) {
        keepers.needs[process] = TO_END;
        send_order(keeper, process);
    } else if (keeper->state == CONNECTED && keepers.needs[process] == CPUS) {
        keepers.needs[process] = NOTHING;
        keepers.hear(&(struct frame){FRAME_CPUS, process, &keeper->cpus, sizeof keeper->cpus});
    }
}

static void serve_all(struct keeper *keeper)
{
    for (int process = 0; (process = next_client(keeper, process));)
        serve(keeper, process);
}

// Listening

static void pass_on_errors(const char *bytes, size_t size)
{
    if (size)
        output_add(&(struct frame){FRAME_STDERR, USER_PROCESS, bytes, size});
}

static void on_errors(struct stream *errors, const char *bytes, size_t size)
{
    struct keeper *keeper = errors->owner;
    if (keeper->state == CONNECTED) {
        pass_on_errors(bytes, size);
        return;
    }
    buffer_append(&keeper->complaint, bytes, size);
    buffer_remove_front(&keeper->complaint, keeper->complaint.size - MIN(keeper->complaint.size, MAX_NOISE));
}

// A host that takes the next piece is not silent.
static void send_executable(struct stream *frames)
{
    struct keeper *keeper = frames->owner;
    size_t whole = 0;
    const char *bytes = own_image(&whole);
    size_t size = MIN(whole - keeper->sent, SENT_AT_ONCE);
    frames->on_written = keeper->sent + size < whole ? send_executable : NULL;
    stream_write(frames, bytes + keeper->sent, size);
    keeper->sent += size;
    serve_all(keeper);
}

// Returns the position after the words, or 0.
static size_t find_words(const struct buffer *pending, const char *words)
{
    const char *found = memmem(pending->bytes, pending->size, words, strlen(words));
    return found ? (size_t)(found - pending->bytes) + strlen(words) : 0;
}

static void look_for_greeting(struct keeper *keeper)
{
    struct buffer *pending = &keeper->pending;
    if (!keeper->sent && find_words(pending, EXECUTABLE_WANTED))
        send_executable(keeper->frames);
    size_t version = find_words(pending, KEEPER_GREETING);
    if (!version || version == pending->size) {
        buffer_remove_front(pending, pending->size - MIN(pending->size, MAX_NOISE));
    } else if (pending->bytes[version] != PROTOCOL_VERSION) {
        give_up(keeper, format_text("is a different build: %s has another version of the CAP runtime",
                                    executable_of(keeper->first)));
    } else if (pending->size > version + sizeof keeper->cpus) {
        memcpy(&keeper->cpus, pending->bytes + version + 1, sizeof keeper->cpus);
        buffer_remove_front(pending, version + 1 + sizeof keeper->cpus);
        set_state(keeper, CONNECTED);
        pass_on_errors(keeper->complaint.bytes, keeper->complaint.size);
        buffer_free(&keeper->complaint);
        serve_all(keeper);
    }
}

static void on_frame(const struct frame *frame)
{
    if (frame->process >= layout.process_count || keepers.needs[frame->process] != TO_END)
        return;
    if (frame->type == FRAME_ENDED)
        keepers.needs[frame->process] = NOTHING;
    keepers.hear(frame);
}

static void on_frames(struct stream *frames, const char *bytes, size_t size)
{
    struct keeper *keeper = frames->owner;
    buffer_append(&keeper->pending, bytes, size);
    if (keeper->state == STARTING)
        look_for_greeting(keeper);
    if (keeper->state == CONNECTED && !frames_decode(&keeper->pending, NULL, 0, on_frame))
        give_up(keeper, format_text("was cut off: something else wrote to the output of %s", program_of(keeper)));
}

// Starting

static pid_t spawn_local(int frames, int errors)
{
    int memory = local_memory();
    char *variable = format_text(KEEPER_VARIABLE "=%d", memory);
    pid_t child = spawn_child(&(struct spawn){.file = origin_own_image(),
                                              .arguments = (char *[]){origin.executable, NULL},
                                              .variable = variable,
                                              .standard = {frames, frames, errors},
                                              .inherited = &memory,
                                              .inherited_count = memory >= 0});
    int error = errno;
    free(variable);
    errno = error;
    return child;
}

static void start_keeper(struct keeper *keeper)
{
    int frames[2] = {-1, -1}, errors[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, frames) == 0 && pipe2(errors, O_CLOEXEC) == 0)
        keeper->child =
            is_local(keeper) ? spawn_local(frames[1], errors[1]) : login_spawn(keeper->first, frames[1], errors[1]);
    int error = errno;
    close(frames[1]);
    close(errors[1]);
    if (keeper->child <= 0) {
        close(frames[0]);
        close(errors[0]);
        give_up(keeper, format_text("cannot be started: %s: %s", program_of(keeper), describe_error(error)));
        return;
    }
    set_state(keeper, STARTING);
    keeper->pending.size = keeper->complaint.size = keeper->sent = 0;
    keeper->waited_ms = 0;
    keeper->frames = stream_create(frames[0], keeper, on_frames, on_end);
    keeper->errors = stream_create(errors[0], keeper, on_errors, NULL);
    serve_all(keeper);
}

static void start_queued(uv_timer_t *timer)
{
    (void)timer;
    for (int i = 0; i < layout.process_count && keepers.counts[STARTING] < MAX_LOGINS; i++)
        if (keepers.all[i].state == QUEUED)
            start_keeper(&keepers.all[i]);
}

static void ask(int process, enum need need)
{
    struct keeper *keeper = keepers.of[process];
    keepers.needs[process] = need;
    if (keeper->state == ABSENT)
        set_state(keeper, QUEUED);
    serve(keeper, process);
}

void keepers_ask_host(int process)
{
    ask(process, CPUS);
}

// The site

static void open_keepers(frame_handler *hear)
{
    keepers.hear = hear;
    keepers.all = allocate_zeroed((size_t)layout.process_count, sizeof *keepers.all);
    keepers.of = allocate_zeroed((size_t)layout.process_count, sizeof(struct keeper *));
    keepers.needs = allocate_zeroed((size_t)layout.process_count, sizeof *keepers.needs);
    int count = 0;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++) {
        struct keeper *keeper = keepers.of[process] = &keepers.all[find_keeper(process)];
        if (keeper == &keepers.all[process]) {
            keeper->first = process;
            uv_timer_init(&control_loop, &keeper->exit_timer);
            keeper->exit_timer.data = keeper;
            count++;
        }
    }
    control_allow_descriptors(2 * count);
}

static void start_worker(int process)
{
    ask(process, TO_START);
}

static void tell_worker(const struct frame *frame)
{
    struct keeper *keeper = keepers.of[frame->process];
    enum need need = keepers.needs[frame->process];
    if (need == TO_END && keeper->state == CONNECTED) {
        stream_send(keeper->frames, frame);
    } else if (frame->type == FRAME_KILL && need != NOTHING) {
        report_end(frame->process);
        if (keeper->state != CONNECTED && !next_client(keeper, 0))
            close_keeper(keeper);
    }
}

static void wind_down(void)
{
    for (struct keeper *keeper = keepers.all; keeper < keepers.all + layout.process_count; keeper++)
        if (keeper->state == CONNECTED)
            stream_send(keeper->frames, &(struct frame){.type = FRAME_WIND_DOWN});
}

static bool keepers_are_gone(void)
{
    return keepers.counts[STARTING] + keepers.counts[CONNECTED] == 0;
}

static void end_keepers(void)
{
    for (int i = 0; i < layout.process_count; i++)
        if (keepers.all[i].state != ABSENT)
            close_keeper(&keepers.all[i]);
}

const struct site keepers_site = {open_keepers, start_worker, tell_worker, wind_down, keepers_are_gone, end_keepers};
