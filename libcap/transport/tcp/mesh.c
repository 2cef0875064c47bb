#include "transport/tcp/mesh.h"

#include "map/layout.h"
#include "transport/hosts.h"
#include "transport/tcp/connection.h"
#include "transport/tcp/tcp.h"

// A request for an invitation ends before `endpoint`.
struct note {
    int32_t sender;
    uint32_t sender_life, receiver_life, unused;
    struct endpoint endpoint;
};

void mesh_start(void)
{
    bool encrypts = false;
    for (int process = 0; process < layout.process_count; process++)
        encrypts |= link_is_encrypted(process);
    if (encrypts)
        tls_load();
    control_allow_descriptors(2 * layout.process_count);
}

void mesh_connect(struct link *link)
{
    if (tcp_is_attached(link) || atomic_load(&link->dropped))
        return;
    struct note note = {.sender = layout.self, .sender_life = links_setup.life, .receiver_life = link->life};
    const struct endpoint *endpoint;
    if (calls(layout.self, link->process)) {
        links_setup.relay(link->process, &note, offsetof(struct note, endpoint));
    } else if ((endpoint = listen_for(link))) {
        note.endpoint = *endpoint;
        links_setup.relay(link->process, &note, sizeof note);
    }
}

void mesh_forget(struct link *link)
{
    listen_no_more_for(link);
    dial_no_more(link);
}

void links_hear(const void *bytes, size_t size)
{
    struct note note = {.sender = -1};
    memcpy(&note, bytes, MIN(size, sizeof note));
    struct link *link = link_from(note.sender, note.sender_life, note.receiver_life);
    if (!link || link->transport != &tcp_transport || tcp_is_attached(link))
        return;
    if (!calls(layout.self, link->process))
        mesh_connect(link);
    else if (size == sizeof note)
        dial(link, &note.endpoint);
}
