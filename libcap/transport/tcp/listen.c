// Takes the calls of the other processes. A stranger costs a small record until it is pushed out or the port closes.
#include "map/layout.h"
#include "transport/hosts.h"
#include "transport/tcp/mesh.h"

enum { MAX_STRANGERS = 128 };

static struct {
    uv_tcp_t socket;
    struct connection *unproven; // the oldest first
    int expected;
} listener;

static bool approve(struct connection *connection)
{
    int caller = connection->handshake.caller;
    return connection->handshake.stage != HANDSHAKE_DONE ||
           (caller >= 0 && caller < layout.process_count && calls(caller, layout.self) && !mesh_is_linked(caller));
}

static void on_over(struct connection *connection, const char *failure)
{
    (void)connection;
    if (failure || --listener.expected > 0)
        return;
    uv_close((uv_handle_t *)&listener.socket, NULL);
    while (listener.unproven)
        connection_close(listener.unproven);
}

// A true caller that is pushed out calls again.
static void make_room(void)
{
    int count = 0;
    for (const struct connection *connection = listener.unproven; connection; connection = connection->next)
        count++;
    if (count >= listener.expected + MAX_STRANGERS)
        connection_close(listener.unproven);
}

static void on_call(uv_stream_t *socket, int status)
{
    if (status < 0)
        return;
    make_room();
    struct connection *connection = connection_create(&listener.unproven);
    connection->approve = approve;
    connection->on_over = on_over;
    handshake_listen(&connection->handshake, layout.self);
    if (uv_accept(socket, (uv_stream_t *)&connection->socket) == 0)
        connection_shake_hands(connection);
    else
        connection_close(connection);
}

static int bind_to(struct in6_addr address)
{
    struct sockaddr_storage place = socket_address(address, 0);
    return uv_tcp_bind(&listener.socket, (const struct sockaddr *)&place, 0);
}

static int open_port(bool to_other_hosts, uint16_t *port)
{
    static const struct in6_addr any_four = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    uv_tcp_init(&control_loop, &listener.socket);
    // An IPv6 socket takes IPv4 calls too.
    int status = bind_to(to_other_hosts ? in6addr_any : loopback_address());
    if (status < 0 && to_other_hosts)
        status = bind_to(any_four);
    if (status == 0)
        status = uv_listen((uv_stream_t *)&listener.socket, SOMAXCONN, on_call);

    struct sockaddr_in6 bound = {0}; // the port lies at the same place in both families
    int size = sizeof bound;
    if (status == 0)
        status = uv_tcp_getsockname(&listener.socket, (struct sockaddr *)&bound, &size);
    *port = ntohs(bound.sin6_port);
    return status;
}

struct endpoint mesh_listen(void)
{
    bool to_other_hosts = host_of(layout.self) != USER_PROCESS;
    uint16_t port = 0;
    for (int process = 0; process < layout.process_count; process++)
        listener.expected += calls(process, layout.self);
    int status = listener.expected ? open_port(to_other_hosts, &port) : 0;
    if (status < 0)
        mesh_fail(format_text("cannot open a TCP port: %s", uv_strerror(status)));
    return to_other_hosts ? endpoint_here(port) : (struct endpoint){.port = port};
}
