// Takes the calls of the other processes. A stranger costs a small record until it is pushed out or the port closes.
#include "map/layout.h"
#include "transport/hosts.h"
#include "transport/tcp/connection.h"

enum { MAX_STRANGERS = 128 };

static struct {
    uv_tcp_t *socket;
    struct endpoint endpoint;
    struct connection *unproven; // the oldest first
    struct link **awaited;       // by process
    int awaited_count;
} listener;

static bool approve(struct connection *connection)
{
    struct identity caller = connection->handshake.caller;
    if (connection->handshake.stage != HANDSHAKE_DONE)
        return true;
    connection->link = link_from(caller.process, caller.life, links_setup.life);
    return connection->link && listener.awaited[caller.process] == connection->link;
}

static void free_socket(uv_handle_t *socket)
{
    free(socket);
}

static void close_port(void)
{
    uv_close((uv_handle_t *)listener.socket, free_socket);
    while (listener.unproven)
        connection_close(listener.unproven);
}

void listen_no_more_for(const struct link *link)
{
    if (!listener.awaited || listener.awaited[link->process] != link)
        return;
    listener.awaited[link->process] = NULL;
    if (--listener.awaited_count == 0)
        close_port();
}

static void on_over(struct connection *connection, const char *failure)
{
    if (!failure)
        listen_no_more_for(connection->link);
}

// A true caller that is pushed out calls again.
static void make_room(void)
{
    int count = 0;
    for (const struct connection *connection = listener.unproven; connection; connection = connection->next)
        count++;
    if (count >= listener.awaited_count + MAX_STRANGERS)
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
    handshake_listen(&connection->handshake, (struct identity){layout.self, links_setup.life});
    if (uv_accept(socket, (uv_stream_t *)&connection->socket) == 0)
        connection_shake_hands(connection);
    else
        connection_close(connection);
}

static int bind_to(struct in6_addr address)
{
    struct sockaddr_storage place = socket_address(address, 0);
    return uv_tcp_bind(listener.socket, (const struct sockaddr *)&place, 0);
}

static int open_port(void)
{
    bool to_other_hosts = host_of(layout.self) != USER_PROCESS;
    static const struct in6_addr any_four = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    listener.socket = allocate_zeroed(1, sizeof *listener.socket);
    uv_tcp_init(&control_loop, listener.socket);
    // An IPv6 socket takes IPv4 calls too.
    int status = bind_to(to_other_hosts ? in6addr_any : loopback_address());
    if (status < 0 && to_other_hosts)
        status = bind_to(any_four);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listener.socket, SOMAXCONN, on_call);

    struct sockaddr_in6 bound = {0}; // the port lies at the same place in both families
    int size = sizeof bound;
    if (status == 0)
        status = uv_tcp_getsockname(listener.socket, (struct sockaddr *)&bound, &size);
    if (to_other_hosts && !listener.endpoint.machine)
        listener.endpoint = endpoint_here();
    listener.endpoint.port = ntohs(bound.sin6_port);
    return status;
}

const struct endpoint *listen_for(struct link *link)
{
    if (!listener.awaited)
        listener.awaited = allocate_zeroed((size_t)layout.process_count, sizeof(struct link *));
    struct link **awaited = &listener.awaited[link->process];
    if (*awaited == link)
        return NULL;
    int status = listener.awaited_count ? 0 : open_port();
    if (status < 0) {
        char *cause = format_text("cannot open a TCP port: %s", describe_error(-status));
        close_port();
        link_break(link, cause);
        free(cause);
        return NULL;
    }
    listener.awaited_count += !*awaited;
    *awaited = link;
    return &listener.endpoint;
}
