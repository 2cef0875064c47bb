#include "transport/traffic.h"

#include "map/options.h"
#include "transport/doorbell.h"

#include <errno.h>
#include <poll.h>

enum { MAX_TRANSPORTS = 2 }; // shared memory with TCP, or MPI alone

struct peer {
    struct link *link;
    char *_Atomic loss;
};

static struct {
    struct peer *peers;
    int peer_count;
    const struct transport *transports[MAX_TRANSPORTS];
    int descriptors[MAX_TRANSPORTS];
    int transport_count;
    void (*on_break)(int process, const char *cause);
    atomic_bool has_drops, ignoring_losses;
    _Alignas(CACHE_LINE) atomic_bool polling;
    _Alignas(CACHE_LINE) atomic_bool interrupted;
    atomic_bool asleep;
} traffic;

struct transport_handlers transport_handlers;
struct doorbell own_doorbell = {&traffic.asleep, -1};

void traffic_start(int process_count, void (*on_break)(int process, const char *cause))
{
    traffic.peers = allocate_zeroed((size_t)process_count, sizeof *traffic.peers);
    traffic.peer_count = process_count;
    traffic.on_break = on_break;
    own_doorbell.event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (own_doorbell.event < 0)
        die(STATUS_FAILED, "cannot create an eventfd: %s", strerror(errno));
}

void traffic_add_transport(const struct transport *transport, int descriptor)
{
    traffic.descriptors[traffic.transport_count] = descriptor;
    traffic.transports[traffic.transport_count++] = transport;
}

void traffic_add_link(struct link *link)
{
    traffic.peers[link->process].link = link;
}

// Losing links

static void have_drops_served(void)
{
    atomic_store(&traffic.has_drops, true);
    doorbell_ring(&own_doorbell);
}

void transport_drop(int process)
{
    atomic_store(&traffic.peers[process].link->dropped, true);
    have_drops_served();
}

void link_break(struct link *link, const char *cause)
{
    if (atomic_exchange(&link->dropped, true))
        return;
    have_drops_served();
    traffic.on_break(link->process, cause);
}

// NOLINTNEXTLINE(readability-non-const-parameter): `text` is kept, and freed later
void traffic_report_loss(int process, char *text)
{
    atomic_store(&traffic.peers[process].link->dropped, true);
    atomic_store(&traffic.peers[process].loss, text);
    have_drops_served();
}

void traffic_follow_senders(void)
{
    for (int process = 0; process < traffic.peer_count; process++) {
        struct link *link = traffic.peers[process].link;
        if (link) {
            spin_lock(&link->outbox.lock);
            spin_unlock(&link->outbox.lock);
        }
    }
}

void traffic_ignore_losses(void)
{
    atomic_store(&traffic.ignoring_losses, true);
}

static void close_if_dropped(struct link *link)
{
    if (link->closed || !atomic_load(&link->dropped))
        return;
    link->closed = true;
    if (link->transport->close)
        link->transport->close(link);
    link_abandon_inbox(link);
    link_resume(link);
}

static void serve_drops(void)
{
    atomic_store(&traffic.has_drops, false);
    for (int process = 0; process < traffic.peer_count; process++) {
        struct peer *peer = &traffic.peers[process];
        if (!peer->link)
            continue;
        char *loss = atomic_exchange(&peer->loss, NULL);
        close_if_dropped(peer->link);
        if (loss && !atomic_load(&traffic.ignoring_losses))
            transport_handlers.process_lost(process, loss);
        free(loss);
    }
}

static void check_silence(struct link *link, int limit)
{
    if (atomic_exchange(&link->heard, false) || link->transport->has_unread(link)) {
        link->silent_ticks = 0;
    } else if (++link->silent_ticks > limit) {
        char *cause = format_text("it was silent for %g s (--cap-timeout)", options.timeout);
        link_break(link, cause);
        free(cause);
    }
}

void traffic_tick(int limit)
{
    for (int process = 0; process < traffic.peer_count; process++) {
        struct link *link = traffic.peers[process].link;
        if (link && link->transport->has_unread && !atomic_load(&link->dropped)) {
            check_silence(link, limit);
            link_send(link, NULL, 0, NULL);
        }
    }
    // The carriers flush, because that may finish somebody's bulk and so run the runtime's code.
    if (links_have_unsent())
        doorbell_ring(&own_doorbell);
}

// Moving messages

void transport_send(int process, const void *head, size_t head_size, struct bulk *bulk)
{
    link_send(traffic.peers[process].link, head, head_size, bulk);
}

void transport_flush(void)
{
    links_flush();
}

bool transport_poll(void)
{
    bool moved = links_flush();
    if (atomic_load_explicit(&traffic.polling, memory_order_relaxed) ||
        atomic_exchange_explicit(&traffic.polling, true, memory_order_acquire))
        return moved;
    for (int i = 0; i < traffic.transport_count; i++)
        moved |= traffic.transports[i]->poll();
    if (UNLIKELY(atomic_load(&traffic.has_drops))) {
        serve_drops();
        moved = true;
    }
    atomic_store_explicit(&traffic.polling, false, memory_order_release);
    return links_flush() || moved;
}

static bool has_work(void)
{
    if (atomic_load(&traffic.interrupted) || atomic_load(&traffic.has_drops) || links_have_unsent())
        return true;
    for (int i = 0; i < traffic.transport_count; i++)
        if (traffic.transports[i]->has_work())
            return true;
    return false;
}

// Returns false if only a nap has run out.
static bool sleep_until_woken(void)
{
    struct pollfd watched[1 + MAX_TRANSPORTS] = {{.fd = own_doorbell.event, .events = POLLIN}};
    uint64_t nap = 0;
    for (int i = 0; i < traffic.transport_count; i++) {
        watched[1 + i] = (struct pollfd){.fd = traffic.descriptors[i], .events = POLLIN};
        if (traffic.transports[i]->nap)
            nap = traffic.transports[i]->nap();
    }
    int ready = ppoll(watched, 1 + traffic.transport_count, nap ? &(struct timespec){0, (long)nap} : NULL, NULL);
    if (watched[0].revents)
        eventfd_read(own_doorbell.event, &(eventfd_t){0});
    return ready != 0;
}

void transport_wait(void)
{
    atomic_store(own_doorbell.asleep, true);
    while (!has_work() && !sleep_until_woken())
        continue;
    atomic_store(own_doorbell.asleep, false);
    atomic_exchange(&traffic.interrupted, false);
}

void transport_interrupt(void)
{
    atomic_store(&traffic.interrupted, true);
    doorbell_ring(&own_doorbell);
}
