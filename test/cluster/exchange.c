// The links alone, with this file in place of the runtime: several threads of every process send seeded messages of
// all shapes to every other process, which checks each byte and their order. It takes the usual --cap-* options.
#include "base/os_thread.h"
#include "base/support.h"
#include "check.h"
#include "launch/launch.h"
#include "map/layout.h"
#include "transport/transport.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_THREAD__
enum { MESSAGES = 100 };
#else
enum { MESSAGES = 400 };
#endif

enum { SENDERS = 2, MOST_PROCESSES = 8, MAX_PIECES = 300, VERDICT = -1 };

struct label {
    int32_t sender, number;
};

struct cargo {
    struct bulk bulk;
    uint64_t seed;
    struct piece pieces[MAX_PIECES];
};

static int next_number[MOST_PROCESSES][SENDERS];
static atomic_int received, verdicts;

static void require(bool holds, const char *what)
{
    if (!holds)
        die(STATUS_FAILED, "%s", what);
}

static uint64_t seed_of(int from, int to, struct label label)
{
    return (uint64_t)((from * MOST_PROCESSES + to) * SENDERS + label.sender) << 32 | (uint32_t)label.number;
}

// Mostly small, but reaching past every buffer and ring.
static size_t draw_size(uint64_t *seed)
{
    static const size_t limits[] = {8, 64, 64, 300, 300, 300, 5000, 70000};
    size_t limit = next_random(seed) % 128 == 0 ? 3 << 20 : limits[next_random(seed) % 8];
    return 1 + next_random(seed) % limit;
}

// Any stretch of this is a pattern that is quick to copy and to compare.
static unsigned char noise[4 << 20];

static const unsigned char *pattern(uint64_t seed)
{
    return noise + next_random(&seed) % (1 << 20);
}

// The two ends cut the same bytes into different pieces.
static struct cargo *make_cargo(uint64_t seed, size_t size, uint64_t cut, void (*done)(struct bulk *, bool))
{
    struct cargo *cargo = allocate_zeroed(1, sizeof *cargo);
    cargo->bulk = (struct bulk){cargo->pieces, 0, done};
    cargo->seed = seed;
    size_t most = next_random(&cut) % 2 ? size : size / 100 + 1;
    for (size_t run; size; size -= run) {
        run = cargo->bulk.count == MAX_PIECES - 1 ? size : 1 + next_random(&cut) % MIN(most, size);
        cargo->pieces[cargo->bulk.count++] = (struct piece){reallocate(NULL, run, 1), run};
    }
    return cargo;
}

static void free_cargo(struct bulk *bulk, bool whole)
{
    require(whole, "bulk was given up");
    for (size_t i = 0; i < bulk->count; i++)
        free(bulk->pieces[i].data);
    free(bulk);
}

static void count_message(void)
{
    if (++received != (layout.process_count - 1) * SENDERS * MESSAGES)
        return;
    if (layout.self == USER_PROCESS)
        verdicts++;
    else
        transport_send(USER_PROCESS, &(struct label){VERDICT, 0}, sizeof(struct label), NULL);
}

static void check_cargo(struct bulk *bulk, bool whole)
{
    const unsigned char *expected = pattern(((struct cargo *)bulk)->seed);
    for (size_t i = 0; whole && i < bulk->count; expected += bulk->pieces[i++].size)
        require(memcmp(bulk->pieces[i].data, expected, bulk->pieces[i].size) == 0, "bulk was changed");
    free_cargo(bulk, whole);
    count_message();
}

static void send_message(int to, struct label label)
{
    uint64_t seed = seed_of(layout.self, to, label);
    size_t size = draw_size(&seed);
    char *head = reallocate(NULL, sizeof label + size, 1);
    memcpy(head, &label, sizeof label);
    memcpy(head + sizeof label, pattern(seed), size);
    struct cargo *cargo = next_random(&seed) % 3 ? NULL : make_cargo(0, draw_size(&seed), 1 + size, free_cargo);
    const unsigned char *bytes = pattern(seed);
    for (size_t i = 0; cargo && i < cargo->bulk.count; bytes += cargo->pieces[i++].size)
        memcpy(cargo->pieces[i].data, bytes, cargo->pieces[i].size);
    transport_send(to, head, sizeof label + size, cargo ? &cargo->bulk : NULL);
    free(head);
    if (next_random(&seed) % 4 == 0)
        transport_flush();
}

static bool receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk)
{
    struct label label;
    memcpy(&label, head, sizeof label);
    if (label.sender == VERDICT) {
        verdicts++;
        return true;
    }
    require(label.number == next_number[from][label.sender]++, "a message is out of order");
    uint64_t seed = seed_of(from, layout.self, label);
    size_t size = draw_size(&seed);
    require(head_size == sizeof label + size, "a head has another size");
    require(memcmp((const char *)head + sizeof label, pattern(seed), size) == 0, "a head was changed");
    require(bulk_size == (next_random(&seed) % 3 ? 0 : draw_size(&seed)), "bulk has another size");
    if (bulk_size)
        *bulk = &make_cargo(seed, bulk_size, size, check_cargo)->bulk;
    else
        count_message();
    return true;
}

static void on_loss(int process, const char *text)
{
    (void)process;
    die(STATUS_FAILED, "%s", text);
}

static void *send_messages(void *unused)
{
    static atomic_int senders;
    int sender = senders++;
    for (int number = 0; number < MESSAGES; number++)
        for (int to = 0; to < layout.process_count; to++)
            if (to != layout.self)
                send_message(to, (struct label){sender, number});
    transport_flush();
    return unused;
}

// It never spins, so a lost wake-up hangs the test.
static void *receive_messages(void *unused)
{
    for (int i = 0; i < SENDERS; i++)
        require(start_runtime_thread("sender", send_messages, NULL), "no thread");
    while (verdicts < layout.process_count) {
        transport_wait();
        transport_poll();
    }
    return unused;
}

int main(int argc, char **argv)
{
    for (uint64_t seed = 0, i = 0; i < sizeof noise; i += sizeof seed)
        memcpy(noise + i, &(uint64_t){next_random(&seed)}, sizeof seed);
    transport_handlers = (struct transport_handlers){receive, on_loss};
    struct launch_role role = launch_prepare(&argc, argv);
    if (role.is_worker) {
        launch_join();
        require(start_runtime_thread("receiver", receive_messages, NULL), "no thread");
        launch_serve();
    }
    layout_prepare(role.ranks, role.cpus);
    layout_freeze();
    require(layout.process_count > 1 && layout.process_count <= MOST_PROCESSES, "this needs 2 to 8 processes");
    atexit(launch_finish);
    launch_workers();
    receive_messages(NULL);
    printf("%d processes agree\n", layout.process_count);
}
