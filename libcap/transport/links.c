// The table of links: makes each when it is first needed, and closes it when its process is lost.
// A link's record is never freed, because senders use it without a lock.
#include "transport/links.h"

#include "map/layout.h"
#include "map/options.h"
#include "transport/control_loop.h"
#include "transport/hosts.h"
#include "transport/link.h"
#include "transport/mpi/links.h"
#include "transport/shared/segment.h"
#include "transport/tcp/mesh.h"
#include "transport/tcp/tcp.h"

struct breakage {
    const struct link *link;
    char *cause;
};

struct links_setup links_setup;
struct peer *peers;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct transport *transport_to(int process)
{
    if (links_setup.over_mpi)
        return &mpi_transport;
    return links_setup.memory >= 0 && share_a_host(process, layout.self) ? &ring_transport : &tcp_transport;
}

struct link *link_create(int process)
{
    pthread_mutex_lock(&table_lock);
    struct link *link = atomic_load(&peers[process].link);
    if (!link) {
        const struct transport *transport = transport_to(process);
        link = memset(allocate_aligned(CACHE_LINE, transport->link_size), 0, transport->link_size);
        link->transport = transport;
        link->process = process;
        link->life = atomic_load(&peers[process].life);
        transport->open(link);
        atomic_store(&peers[process].link, link);
    }
    pthread_mutex_unlock(&table_lock);
    return link;
}

struct link *link_from(int process, uint32_t life, uint32_t own_life)
{
    if (process < 0 || process >= layout.process_count || process == layout.self || own_life != links_setup.life)
        return NULL;
    struct link *link = link_to(process);
    return link->life == life && !atomic_load(&link->dropped) ? link : NULL;
}

void links_start(const struct links_setup *setup)
{
    links_setup = *setup;
    peers = allocate_zeroed((size_t)layout.process_count, sizeof *peers);
    bool has_sockets = false;
    for (int process = 0; process < layout.process_count; process++)
        has_sockets |= process != layout.self && transport_to(process) == &tcp_transport;
    if (setup->over_mpi)
        traffic_add(&mpi_transport);
    if (setup->memory >= 0) {
        segment_attach(setup->memory);
        traffic_add(&ring_transport);
    }
    if (has_sockets) {
        tcp_start();
        mesh_start();
        traffic_add(&tcp_transport);
    }
    if (layout.self == USER_PROCESS)
        return;
    if (setup->over_mpi || host_of(layout.self) == USER_PROCESS)
        setup->on_linked();
    else
        mesh_connect(link_to(USER_PROCESS));
}

// Losing links

static void close_link(void *argument)
{
    struct link *link = argument;
    link_await_writer(link);
    link->transport->close(link);
    link_abandon_inbox(link);
    link_resume(link);
    link_free_outbox(link);
}

static bool drop(struct link *link)
{
    if (atomic_exchange(&link->dropped, true))
        return false;
    links_defer(close_link, link);
    return true;
}

void transport_drop(int process)
{
    drop(link_to(process));
}

static void report_breakage(void *argument)
{
    struct breakage *breakage = argument;
    links_setup.on_break(breakage->link->process, breakage->link->life, breakage->cause);
    free(breakage->cause);
    free(breakage);
}

void link_break(struct link *link, const char *cause)
{
    if (!drop(link))
        return;
    struct breakage *breakage = allocate_zeroed(1, sizeof *breakage);
    *breakage = (struct breakage){link, format_text("%s", cause)};
    control_call(report_breakage, breakage);
}

static void release_link(void *argument)
{
    struct link *link = argument;
    if (link->transport->release)
        link->transport->release(link);
}

void links_admit(int process, uint32_t life)
{
    pthread_mutex_lock(&table_lock);
    atomic_store(&peers[process].life, life);
    struct link *earlier = atomic_exchange(&peers[process].link, NULL);
    pthread_mutex_unlock(&table_lock);
    if (!earlier)
        return;
    drop(earlier);
    earlier->earlier = peers[process].earlier;
    peers[process].earlier = earlier;
    links_defer(release_link, earlier);
}

// Watching links

static void check_silence(struct link *link, int limit)
{
    if (atomic_exchange(&link->heard, false) || !link->transport->is_silent(link)) {
        link->silent_ticks = 0;
    } else if (++link->silent_ticks > limit) {
        char *cause = format_text("it was silent for %g s (--cap-timeout)", options.timeout);
        link_break(link, cause);
        free(cause);
    }
}

void links_tick(int limit)
{
    for (int process = 0; process < layout.process_count; process++) {
        struct link *link = atomic_load(&peers[process].link);
        if (link && link->transport->is_silent && !atomic_load(&link->dropped)) {
            check_silence(link, limit);
            link_send(link, NULL, 0, NULL);
        }
    }
    // The carriers flush, because that may finish somebody's bulk and so run the runtime's code.
    if (links_have_unsent())
        doorbell_ring(own_doorbell);
}

void links_follow_senders(void)
{
    for (int process = 0; process < layout.process_count; process++) {
        struct link *link = atomic_load(&peers[process].link);
        if (link) {
            spin_lock(&link->outbox.lock);
            spin_unlock(&link->outbox.lock);
        }
    }
}
