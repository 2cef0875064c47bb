// The workers on other hosts: one remote shell for each host, which runs a keeper there.
#include "launch/children.h"
#include "launch/control.h"
#include "launch/keeper.h"
#include "launch/origin.h"
#include "launch/output.h"
#include "launch/site.h"
#include "launch/spawn.h"
#include "map/layout.h"
#include "map/options.h"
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
};

enum host_state { UNUSED, QUEUED, LOGGING_IN, CONNECTED, OVER };

struct host {
    enum host_state state;
    pid_t shell;
    struct stream frames, errors;
    struct buffer pending, complaint;
    uv_timer_t exit_timer;
    int waited_ms;
};

static struct host *hosts; // indexed by each host's first process
static frame_handler *hear;

static int first_process(const struct host *host)
{
    return (int)(host - hosts);
}

static int count_hosts(enum host_state state)
{
    int count = 0;
    for (int i = 0; i < layout.process_count; i++)
        count += hosts[i].state == state;
    return count;
}

static const char *remote_shell(void)
{
    const char *command = getenv("CAP_REMOTE_SHELL");
    return command && *command ? command : "ssh";
}

// Ending

static int close_host(struct host *host)
{
    int status = UNKNOWN_STATUS;
    if (host->shell > 0) {
        terminate_child(host->shell);
        status = collect_child(host->shell);
        stream_drain(&host->errors);
    }
    host->shell = 0;
    host->state = OVER;
    stream_close(&host->frames);
    stream_close(&host->errors);
    return status;
}

// Takes over `text`.
static void give_up(struct host *host, char *text)
{
    close_host(host);
    for (int process = first_process(host); process < layout.process_count; process++) {
        if (host_of(process) == first_process(host)) {
            hear(&(struct frame){FRAME_FAILED, process, text, strlen(text)});
            hear(&(struct frame){FRAME_ENDED, process, &(int32_t){UNKNOWN_STATUS}, sizeof(int32_t)});
        }
    }
    free(text);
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
    struct host *host = timer->data;
    if (host->state == OVER)
        return;
    if (child_is_running(host->shell) && ++host->waited_ms < EXIT_PATIENCE_MS) {
        control_after(timer, 1, await_exit);
        return;
    }
    bool connected = host->state == CONNECTED;
    char *end = describe_end(close_host(host)), *complaint = quote_complaint(&host->complaint);
    give_up(host, connected ? format_text("was cut off: %s %s", remote_shell(), end)
                            : format_text("cannot be started from %s: %s %s%s", executable_of(first_process(host)),
                                          remote_shell(), end, complaint));
    free(end);
    free(complaint);
}

static void on_end(struct stream *frames)
{
    struct host *host = frames->owner;
    host->exit_timer.data = host;
    control_after(&host->exit_timer, 0, await_exit);
}

// Listening

static void log_in_to_queued_hosts(void);

static void pass_on_errors(const char *bytes, size_t size)
{
    if (size)
        output_add(&(struct frame){FRAME_STDERR, USER_PROCESS, bytes, size});
}

static void on_errors(struct stream *errors, const char *bytes, size_t size)
{
    struct host *host = errors->owner;
    if (host->state == CONNECTED) {
        pass_on_errors(bytes, size);
        return;
    }
    buffer_append(&host->complaint, bytes, size);
    buffer_remove_front(&host->complaint, host->complaint.size - MIN(host->complaint.size, MAX_NOISE));
}

static void look_for_greeting(struct host *host)
{
    struct buffer *pending = &host->pending;
    const char *greeting = memmem(pending->bytes, pending->size, KEEPER_GREETING, strlen(KEEPER_GREETING));
    size_t version = greeting ? (size_t)(greeting - pending->bytes) + strlen(KEEPER_GREETING) : pending->size;
    if (version == pending->size) {
        buffer_remove_front(pending, pending->size - MIN(pending->size, MAX_NOISE));
    } else if (pending->bytes[version] != PROTOCOL_VERSION) {
        give_up(host, format_text("is a different build: %s has another version of the CAP runtime",
                                  executable_of(first_process(host))));
    } else {
        buffer_remove_front(pending, version + 1);
        host->state = CONNECTED;
        pass_on_errors(host->complaint.bytes, host->complaint.size);
        buffer_free(&host->complaint);
        log_in_to_queued_hosts();
    }
}

static void on_frames(struct stream *frames, const char *bytes, size_t size)
{
    struct host *host = frames->owner;
    buffer_append(&host->pending, bytes, size);
    if (host->state == LOGGING_IN)
        look_for_greeting(host);
    if (host->state == CONNECTED && !frames_decode(&host->pending, NULL, 0, hear))
        give_up(host, format_text("was cut off: something else wrote to the output of %s", remote_shell()));
}

// Starting

static void append_quoted(struct buffer *command, const char *word)
{
    buffer_append(command, " '", 2);
    for (; *word; word++) {
        // Outside the quotes, these three mean the same to sh, csh and fish.
        bool escaped = *word == '\'' || *word == '\\' || *word == '!';
        if (escaped)
            buffer_append(command, "'\\", 2);
        buffer_append(command, word, 1);
        if (escaped)
            buffer_append(command, "'", 1);
    }
    buffer_append(command, "'", 1);
}

// The login shell may be of any kind, so it only hands over to sh.
static char *keeper_command(const char *executable)
{
    struct buffer command = {0};
    buffer_append(&command, "exec sh -c", strlen("exec sh -c"));
    append_quoted(&command, "cd \"$1\" 2>/dev/null; export " KEEPER_VARIABLE "=1; exec \"$2\"");
    append_quoted(&command, "sh");
    append_quoted(&command, origin.directory ? origin.directory : ".");
    append_quoted(&command, executable);
    buffer_append(&command, "", 1);
    return command.bytes;
}

static pid_t spawn_shell(int process, int frames, int errors)
{
    // CAP_REMOTE_SHELL is the user's own command line, with options and quotes. The map's words stay arguments.
    char *script = format_text("exec %s \"$@\"", remote_shell());
    char *destination = host_destination(process), *command = keeper_command(executable_of(process));
    char *arguments[] = {"sh", "-c", script, "sh", destination, command, NULL};
    pid_t shell = -1;
    int error = EINVAL; // a name that ssh would take for an option
    if (destination[0] != '-') {
        shell = spawn_child(&(struct spawn){"/bin/sh", arguments, .standard = {frames, frames, errors}});
        error = errno;
    }
    free(script);
    free(destination);
    free(command);
    errno = error;
    return shell;
}

static void send_order(struct host *host)
{
    struct order order = {options.timeout, options.tcp_only ? SHARE_NOTHING : SHARE_AMONG_CHILDREN, 0};
    struct buffer payload = {0};
    buffer_append(&payload, &order, sizeof order);
    for (int32_t process = first_process(host); process < layout.process_count; process++) {
        if (host_of(process) != first_process(host))
            continue;
        order.count++;
        buffer_append(&payload, &process, sizeof process);
        buffer_append(&payload, executable_of(process), strlen(executable_of(process)) + 1);
        hear(&(struct frame){.type = FRAME_STARTED, .process = process});
    }
    memcpy(payload.bytes, &order, sizeof order);
    stream_send(&host->frames, &(struct frame){FRAME_ORDER, first_process(host), payload.bytes, payload.size});
    buffer_free(&payload);
}

static void log_in(struct host *host)
{
    int frames[2], errors[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, frames) != 0 || pipe2(errors, O_CLOEXEC) != 0 ||
        (host->shell = spawn_shell(first_process(host), frames[1], errors[1])) < 0) {
        give_up(host, format_text("cannot be started: %s: %s", remote_shell(), strerror(errno)));
        return;
    }
    close(frames[1]);
    close(errors[1]);
    host->state = LOGGING_IN;
    host->frames = (struct stream){.owner = host, .on_bytes = on_frames, .on_end = on_end};
    host->errors = (struct stream){.owner = host, .on_bytes = on_errors};
    stream_open(&host->frames, frames[0]);
    stream_open(&host->errors, errors[0]);
    send_order(host);
}

static void log_in_to_queued_hosts(void)
{
    for (int i = 0; i < layout.process_count; i++)
        if (hosts[i].state == QUEUED && count_hosts(LOGGING_IN) < MAX_LOGINS)
            log_in(&hosts[i]);
}

static void start_hosts(frame_handler *handler)
{
    hear = handler;
    hosts = allocate_zeroed((size_t)layout.process_count, sizeof *hosts);
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (host_of(process) == process)
            hosts[process].state = QUEUED;
    control_allow_descriptors(2 * count_hosts(QUEUED));
    log_in_to_queued_hosts();
}

static void tell_host(const struct frame *frame)
{
    struct host *host = &hosts[host_of(frame->process)];
    if (frame->type == FRAME_KILL && host->state != CONNECTED)
        close_host(host);
    else
        stream_send(&host->frames, frame);
}

static bool hosts_are_gone(void)
{
    return count_hosts(LOGGING_IN) + count_hosts(CONNECTED) == 0;
}

static void end_hosts(void)
{
    for (int i = 0; i < layout.process_count; i++)
        close_host(&hosts[i]);
}

const struct site remote_site = {start_hosts, tell_host, hosts_are_gone, end_hosts};
