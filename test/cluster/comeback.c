// Launching alone, with this file in place of the runtime. Each argument is a round: "9:1,2" has processes 1 and 2
// raise signal 9, "wait" waits for a loss from outside, and "pause" for a signal. Lost processes are started again, and
// after each round a message goes between every two that live.
#include "base/os_thread.h"
#include "base/support.h"
#include "launch/launch.h"
#include "map/layout.h"
#include "transport/transport.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PROCESSES = 80 };
enum kind { RAISE, DROP, DROPPED, FORWARD, FORWARDED, ARRIVED };

struct message {
    int kind, number;
};

static struct {
    bool is_lost[MOST_PROCESSES], must_restart[MOST_PROCESSES];
    int owed[MOST_PROCESSES]; // answers to DROP
    int losses, restarts_over, arrived, replacements;
} user;

static void post(int to, enum kind kind, int number)
{
    transport_send(to, &(struct message){kind, number}, sizeof(struct message), NULL);
}

static void on_restarted(int process, bool ok)
{
    printf("%s %s\n", layout.processes[process].name, ok ? "is back" : "stays lost");
    user.is_lost[process] = !ok;
    user.restarts_over++;
}

static void restart_if_all_know(void)
{
    for (int process = 1; process < layout.process_count; process++)
        if (user.owed[process])
            return;
    for (int process = 1; process < layout.process_count; process++)
        if (user.must_restart[process])
            user.must_restart[process] = false, launch_restart(process, on_restarted);
}

static void on_loss(int lost, const char *text)
{
    (void)text;
    user.is_lost[lost] = user.must_restart[lost] = true;
    user.owed[lost] = 0;
    user.losses++;
    for (int process = 1; process < layout.process_count; process++)
        if (!user.is_lost[process])
            user.owed[process]++, post(process, DROP, lost);
    restart_if_all_know();
}

static bool receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk)
{
    struct message message;
    (void)head_size, (void)bulk_size, (void)bulk;
    memcpy(&message, head, sizeof message);
    if (message.kind == RAISE) {
        if (message.number == SIGABRT)
            abort();
        kill(getpid(), message.number);
    } else if (message.kind == DROP) {
        transport_drop(message.number);
        post(from, DROPPED, 0);
    } else if (message.kind == DROPPED) {
        user.owed[from]--;
        restart_if_all_know();
    } else if (message.kind == FORWARD) {
        post(message.number, FORWARDED, launch_is_replacement());
    } else if (layout.self != USER_PROCESS) {
        post(USER_PROCESS, ARRIVED, message.number);
    } else {
        user.arrived++;
        user.replacements += message.kind == FORWARDED && message.number;
    }
    return true;
}

static void move_messages(void)
{
    transport_wait();
    transport_poll();
}

static void *serve(void *unused)
{
    for (;;)
        move_messages();
    return unused;
}

static void link_all(void)
{
    int sent = user.arrived = user.replacements = 0;
    for (int from = 1; from < layout.process_count; from++)
        for (int to = 0; to < layout.process_count; to++)
            if (from != to && !user.is_lost[from] && !user.is_lost[to])
                sent++, post(from, FORWARD, to);
    while (user.arrived < sent)
        move_messages();
    printf("%d messages, %d replacements\n", sent, user.replacements);
}

static void play(char *round)
{
    if (strcmp(round, "pause") == 0)
        serve(NULL);
    int number = (int)strtol(round, &round, 10), expected = user.losses + (number == 0);
    for (; number && *round; expected++)
        post((int)strtol(round + 1, &round, 10), RAISE, number);
    uint64_t start = clock_ns();
    while (user.restarts_over < MAX(expected, user.losses))
        move_messages();
    if (getenv("COMEBACK_TIMES"))
        fprintf(stderr, "%.1f ms\n", (double)(clock_ns() - start) / 1e6);
    link_all();
}

static void stop(void)
{
    printf("%s stops\n", layout.processes[layout.self].name);
}

// It takes longer than a worker would put up with the signal by itself.
static void save(int number)
{
    usleep(1500000);
    printf("saved after signal %d\n", number);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    transport_handlers = (struct transport_handlers){receive, on_loss};
    launch_handlers = (struct launch_handlers){.stop = stop, .interrupted = save};
    struct launch_role role = launch_prepare(&argc, argv);
    if (role.is_worker) {
        launch_join();
        start_runtime_thread("receiver", serve, NULL);
        launch_serve();
    }
    layout_prepare(role.ranks, role.cpus);
    layout_freeze();
    if (layout.process_count > MOST_PROCESSES)
        die(STATUS_BAD_USAGE, "too many processes");
    atexit(launch_finish);
    launch_workers();
    for (int process = 1; process < layout.process_count; process++)
        user.is_lost[process] = layout.processes[process].absent;
    link_all();
    for (int i = 1; i < argc; i++)
        play(argv[i]);
}
