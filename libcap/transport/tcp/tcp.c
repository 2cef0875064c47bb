// Whichever carrier polls runs a libuv loop that watches the sockets. The bytes move by sendmsg and recvmsg rather
// than uv_write and uv_read_start, because any thread may send, and bulk is read into many pieces at once.
#include "transport/tcp/tcp.h"

#include "transport/doorbell.h"
#include "transport/traffic.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <uv.h>

struct tcp_link {
    struct link link;
    int socket;
    uv_poll_t watcher;
    atomic_bool wants_room;
    struct tcp_link *next;
};

static uv_loop_t loop;
static struct tcp_link *links;
static atomic_bool watchers_outdated;
static bool moved;

// Only the polling thread may touch the loop, and libuv tells the kernel of a change when the loop next runs.
static void have_watchers_updated(void)
{
    atomic_store(&watchers_outdated, true);
    doorbell_ring(&own_doorbell);
}

static size_t write_socket(struct link *link, const struct parts *parts)
{
    struct tcp_link *self = (struct tcp_link *)link;
    struct msghdr message = {.msg_iov = (struct iovec *)parts->part, .msg_iovlen = (size_t)parts->count};
    ssize_t size = sendmsg(self->socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (size < 0 && errno != EAGAIN && errno != EINTR) {
        link_break(link, strerror(errno));
    } else if (size != (ssize_t)parts->size) {
        atomic_store(&self->wants_room, true);
        have_watchers_updated();
    }
    return (size_t)MAX(size, 0);
}

static ssize_t read_socket(struct link *link, const struct parts *parts)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts->part, .msg_iovlen = (size_t)parts->count};
    ssize_t size = recvmsg(((struct tcp_link *)link)->socket, &message, MSG_DONTWAIT);
    if (size == 0) {
        errno = 0;
        return -1;
    }
    return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : size;
}

// The descriptor stays open, lest a thread that is about to write finds its number reused.
static void close_socket(struct link *link)
{
    struct tcp_link *self = (struct tcp_link *)link;
    uv_poll_stop(&self->watcher);
    shutdown(self->socket, SHUT_RDWR);
}

static void on_ready(uv_poll_t *watcher, int status, int events)
{
    struct tcp_link *self = watcher->data;
    if (events & UV_WRITABLE) {
        atomic_store(&self->wants_room, false);
        moved |= link_resume(&self->link);
        if (!atomic_load(&self->wants_room)) {
            uv_poll_start(watcher, UV_READABLE, on_ready);
            have_watchers_updated();
        }
    }
    if (status < 0 || (events & UV_READABLE))
        moved |= link_receive(&self->link);
    if (status < 0)
        link_break(&self->link, "the connection failed");
}

static bool poll_sockets(void)
{
    if (atomic_load(&watchers_outdated) && atomic_exchange(&watchers_outdated, false))
        for (struct tcp_link *self = links; self; self = self->next)
            if (atomic_load(&self->wants_room) && !self->link.closed)
                uv_poll_start(&self->watcher, UV_READABLE | UV_WRITABLE, on_ready);
    moved = false;
    uv_run(&loop, UV_RUN_NOWAIT);
    return moved;
}

static bool sockets_have_work(void)
{
    return atomic_load(&watchers_outdated);
}

static bool socket_has_unread(struct link *link)
{
    int size = 0;
    return ioctl(((struct tcp_link *)link)->socket, FIONREAD, &size) == 0 && size > 0;
}

static const struct transport sockets = {
    .write = write_socket,
    .read = read_socket,
    .close = close_socket,
    .poll = poll_sockets,
    .has_work = sockets_have_work,
    .has_unread = socket_has_unread,
};

static void require(int status)
{
    if (status < 0)
        die(STATUS_FAILED, "cannot watch a connection: %s", uv_strerror(status));
}

void tcp_add_link(int process, int socket)
{
    if (!links) {
        require(uv_loop_init(&loop));
        traffic_add_transport(&sockets, uv_backend_fd(&loop));
    }
    struct tcp_link *self = allocate_zeroed(1, sizeof *self);
    link_initialize(&self->link, &sockets, process);
    self->socket = socket;
    self->next = links;
    links = self;
    require(uv_poll_init_socket(&loop, &self->watcher, socket));
    self->watcher.data = self;
    require(uv_poll_start(&self->watcher, UV_READABLE, on_ready));
    atomic_store(&watchers_outdated, true);
    traffic_add_link(&self->link);
}
