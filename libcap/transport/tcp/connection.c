#include "transport/tcp/connection.h"

#include "map/layout.h"
#include "map/options.h"
#include "transport/hosts.h"
#include "transport/tcp/tcp.h"

#include <errno.h>
#include <fcntl.h>

_Static_assert((int)TLS_KEY_SIZE == (int)PROOF_SIZE, "a key is one of the handshake's HMACs");

bool link_is_encrypted(int process)
{
    return !options.plain && !share_a_host(process, layout.self);
}

struct connection *connection_create(struct connection **list)
{
    struct connection *connection = allocate_zeroed(1, sizeof *connection);
    uv_tcp_init(&control_loop, &connection->socket);
    connection->socket.data = connection->request.data = connection;
    connection->list = list;
    while (*list)
        list = &(*list)->next;
    return *list = connection;
}

static void on_closed(uv_handle_t *socket)
{
    free(socket->data);
}

void connection_close(struct connection *connection)
{
    struct connection **place = connection->list;
    while (*place != connection)
        place = &(*place)->next;
    *place = connection->next;
    uv_close((uv_handle_t *)&connection->socket, on_closed);
}

void connection_fail(struct connection *connection, const char *failure)
{
    connection_close(connection);
    connection->on_over(connection, failure);
}

// The socket moves from the control loop to the carriers.
static void become_link(struct connection *connection)
{
    struct link *link = connection->link;
    int socket = -1;
    uv_tcp_nodelay(&connection->socket, true);
    uv_fileno((uv_handle_t *)&connection->socket, &socket);
    socket = fcntl(socket, F_DUPFD_CLOEXEC, 3);
    if (socket < 0) {
        link_break(link, describe_error(errno));
        connection_close(connection);
        return;
    }
    unsigned char key[TLS_KEY_SIZE];
    handshake_derive_key(&connection->handshake, key);
    connection_close(connection);
    tcp_attach(link, socket,
               link_is_encrypted(link->process) ? tls_open(socket, calls(layout.self, link->process), key) : NULL);
    connection->on_over(connection, NULL);
    if (link->process == USER_PROCESS && host_of(layout.self) != USER_PROCESS)
        links_setup.on_linked();
}

// The few bytes always fit into a new socket's buffer.
static bool speak(struct connection *connection)
{
    uv_buf_t words = uv_buf_init((char *)connection->handshake.out, (unsigned)connection->handshake.out_size);
    int written = words.len ? uv_try_write((uv_stream_t *)&connection->socket, &words, 1) : 0;
    if (written != (int)words.len)
        connection_fail(connection, uv_strerror(written < 0 ? written : UV_ENOBUFS));
    return written == (int)words.len;
}

static void lend_room(uv_handle_t *socket, size_t suggested, uv_buf_t *room)
{
    struct handshake *handshake = &((struct connection *)socket->data)->handshake;
    (void)suggested;
    *room = uv_buf_init((char *)handshake->in + handshake->in_size, (unsigned)handshake_room(handshake));
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *room)
{
    struct connection *connection = socket->data;
    (void)room;
    if (size < 0)
        connection_fail(connection, size == UV_EOF ? "connection closed" : uv_strerror((int)size));
    if (size <= 0)
        return;
    handshake_advance(&connection->handshake, (size_t)size);
    if (connection->handshake.stage == HANDSHAKE_REFUSED || !connection->approve(connection))
        connection_fail(connection, "something else answers there");
    else if (speak(connection) && connection->handshake.stage == HANDSHAKE_DONE)
        become_link(connection);
}

void connection_shake_hands(struct connection *connection)
{
    connection->established = true;
    if (speak(connection))
        uv_read_start((uv_stream_t *)&connection->socket, lend_room, on_read);
}
