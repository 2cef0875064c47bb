// Sending, polling and waiting, over all the transports of this process.
#include "transport/link.h"

enum { MAX_TRANSPORTS = 2 }; // shared memory with TCP, or MPI alone

struct deferred {
    void (*function)(void *);
    void *argument;
};

static struct {
    const struct transport *transports[MAX_TRANSPORTS];
    int transport_count;
    atomic_bool has_deferred;
    pthread_mutex_t lock;
    struct buffer deferred;
    _Alignas(CACHE_LINE) atomic_bool polling;
    _Alignas(CACHE_LINE) atomic_bool interrupted;
} traffic = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct transport_handlers transport_handlers;

void traffic_add(const struct transport *transport)
{
    traffic.transports[traffic.transport_count++] = transport;
}

void links_defer(void (*function)(void *), void *argument)
{
    pthread_mutex_lock(&traffic.lock);
    buffer_append(&traffic.deferred, &(struct deferred){function, argument}, sizeof(struct deferred));
    atomic_store(&traffic.has_deferred, true);
    pthread_mutex_unlock(&traffic.lock);
    doorbell_ring(own_doorbell);
}

static void run_deferred(void)
{
    pthread_mutex_lock(&traffic.lock);
    struct buffer list = traffic.deferred;
    traffic.deferred = (struct buffer){0};
    atomic_store(&traffic.has_deferred, false);
    pthread_mutex_unlock(&traffic.lock);
    const struct deferred *deferred = (const struct deferred *)list.bytes;
    for (size_t i = 0; i < list.size / sizeof *deferred; i++)
        deferred[i].function(deferred[i].argument);
    buffer_free(&list);
}

void transport_send(int process, const void *head, size_t head_size, struct bulk *bulk)
{
    link_send(link_to(process), head, head_size, bulk);
}

void transport_flush(void)
{
    links_flush();
}

bool transport_poll(void)
{
    bool moved = links_flush();
    if (PEEK(traffic.polling) || atomic_exchange_explicit(&traffic.polling, true, memory_order_acquire))
        return moved;
    for (int i = 0; i < traffic.transport_count; i++)
        moved |= traffic.transports[i]->poll();
    if (UNLIKELY(atomic_load(&traffic.has_deferred))) {
        run_deferred();
        moved = true;
    }
    atomic_store_explicit(&traffic.polling, false, memory_order_release);
    return links_flush() || moved;
}

static bool has_work(void)
{
    if (atomic_load(&traffic.interrupted) || atomic_load(&traffic.has_deferred) || links_have_unsent())
        return true;
    for (int i = 0; i < traffic.transport_count; i++)
        if (traffic.transports[i]->has_work && traffic.transports[i]->has_work())
            return true;
    return false;
}

void transport_wait(void)
{
    uint64_t (*nap)(void) = traffic.transports[0]->nap;
    uint32_t rings = doorbell_arm();
    while (!has_work() && !doorbell_sleep(rings, nap ? nap() : 0))
        continue;
    doorbell_disarm();
    atomic_exchange(&traffic.interrupted, false);
}

void transport_interrupt(void)
{
    atomic_store(&traffic.interrupted, true);
    doorbell_ring(own_doorbell);
}
