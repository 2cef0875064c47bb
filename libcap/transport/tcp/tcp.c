// Whichever carrier polls asks epoll about the sockets. The bytes move by plain system calls rather than through libuv,
// because any thread may send, and bulk is read into many pieces at once.
#include "transport/tcp/tcp.h"

#include "transport/control_loop.h"
#include "transport/tcp/mesh.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    EVENTS_PER_POLL = 64,
    POLLS_PER_EPOLL = 16, // while there is only one socket
    READS_PER_TURN = 8,
};

struct tcp_link {
    struct link link;
    atomic_int socket; // -1 until it is connected
    struct tls *tls;
    atomic_bool is_asked_for;
};

static struct {
    int epoll;
    pthread_mutex_t lock; // between attaching and closing
    int count;
    struct tcp_link *_Atomic only;
    atomic_bool wants_room;
} sockets = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int watch(struct tcp_link *self, int operation, uint32_t events)
{
    return epoll_ctl(sockets.epoll, operation, self->socket, &(struct epoll_event){events, {.ptr = self}});
}

static void await_room(struct tcp_link *self)
{
    watch(self, EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
    POKE(sockets.wants_room, true);
}

static void follow(struct tcp_link *self, struct tls_outcome outcome)
{
    if (outcome.failure)
        link_break(&self->link, outcome.failure);
    else if (outcome.wants_room)
        await_room(self);
}

static ssize_t send_parts(int socket, const struct parts *parts)
{
    if (parts->count == 1)
        return send(socket, parts->part[0].iov_base, parts->size, MSG_NOSIGNAL | MSG_DONTWAIT);
    struct msghdr message = {.msg_iov = (struct iovec *)parts->part, .msg_iovlen = (size_t)parts->count};
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void ask_for_connection(void *link)
{
    mesh_connect(link);
}

static size_t write_socket(struct link *link, const struct parts *parts)
{
    struct tcp_link *self = (struct tcp_link *)link;
    int socket = atomic_load(&self->socket);
    if (UNLIKELY(socket < 0)) {
        if (!atomic_exchange(&self->is_asked_for, true))
            control_call(ask_for_connection, link);
        return 0;
    }
    if (self->tls) {
        struct tls_outcome outcome = tls_write(self->tls, parts);
        follow(self, outcome);
        return outcome.size;
    }
    ssize_t size = send_parts(socket, parts);
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        link_break(link, strerror(errno));
    else if (size != (ssize_t)parts->size)
        await_room(self);
    return (size_t)MAX(size, 0);
}

static ssize_t receive_parts(int socket, const struct parts *parts)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts->part, .msg_iovlen = (size_t)parts->count};
    ssize_t size = parts->count == 1 ? recv(socket, parts->part[0].iov_base, parts->size, MSG_DONTWAIT)
                                     : recvmsg(socket, &message, MSG_DONTWAIT);
    if (size == 0) {
        errno = 0;
        return -1;
    }
    return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : size;
}

static ssize_t read_socket(struct link *link, const struct parts *parts)
{
    struct tcp_link *self = (struct tcp_link *)link;
    if (!self->tls)
        return receive_parts(self->socket, parts);
    struct tls_outcome outcome = tls_read(self->tls, parts);
    follow(self, outcome);
    return (ssize_t)outcome.size;
}

// All that is taken from the socket is delivered at once, since epoll no longer knows of it.
static bool receive_encrypted(struct tcp_link *self)
{
    int reads = 0;
    for (bool may_be_more = true; may_be_more && reads < READS_PER_TURN && !PEEK(self->link.dropped); reads++) {
        struct tls_outcome outcome = tls_take_in(self->tls, &may_be_more);
        follow(self, outcome);
        if (outcome.size == 0)
            break;
        POKE(self->link.heard, true);
        while (link_receive(&self->link) && tls_has_input(self->tls))
            continue;
    }
    return reads > 0;
}

static bool receive(struct tcp_link *self)
{
    return self->tls ? receive_encrypted(self) : link_receive(&self->link);
}

static bool serve(struct tcp_link *self, uint32_t events)
{
    bool moved = false;
    if (atomic_load(&self->socket) < 0)
        return false;
    if (events & EPOLLOUT) {
        watch(self, EPOLL_CTL_MOD, EPOLLIN);
        if (self->tls)
            follow(self, tls_write(self->tls, &(struct parts){0}));
        moved = link_resume(&self->link);
    }
    return (events & ~(uint32_t)EPOLLOUT && receive(self)) || moved;
}

static bool poll_sockets(void)
{
    // To try the one socket takes as long as to ask about it, and saves the second call when there is something.
    static unsigned polls;
    struct tcp_link *only = atomic_load(&sockets.only);
    if (only && !PEEK(sockets.wants_room) && ++polls % POLLS_PER_EPOLL)
        return receive(only);
    struct epoll_event events[EVENTS_PER_POLL];
    bool moved = false;
    int count = epoll_wait(sockets.epoll, events, EVENTS_PER_POLL, 0);
    for (int i = 0; i < count; i++) {
        if (events[i].events & EPOLLOUT)
            POKE(sockets.wants_room, false);
        if (events[i].data.ptr)
            moved |= serve(events[i].data.ptr, events[i].events);
    }
    return moved;
}

static bool is_silent(struct link *link)
{
    int socket = atomic_load(&((struct tcp_link *)link)->socket), unread = 0;
    return socket >= 0 && (ioctl(socket, FIONREAD, &unread) != 0 || unread == 0);
}

static void open_link(struct link *link)
{
    ((struct tcp_link *)link)->socket = -1;
}

static void forget_connection(void *link)
{
    mesh_forget(link);
}

static void close_link(struct link *link)
{
    struct tcp_link *self = (struct tcp_link *)link;
    pthread_mutex_lock(&sockets.lock);
    if (self->socket >= 0) {
        watch(self, EPOLL_CTL_DEL, 0);
        shutdown(self->socket, SHUT_RDWR); // a forked child may hold it too
        close(atomic_exchange(&self->socket, -1));
        tls_close(self->tls);
        sockets.count--;
        atomic_store(&sockets.only, NULL);
    }
    pthread_mutex_unlock(&sockets.lock);
    control_call(forget_connection, link);
}

const struct transport tcp_transport = {
    .link_size = sizeof(struct tcp_link),
    .open = open_link,
    .close = close_link,
    .write = write_socket,
    .read = read_socket,
    .poll = poll_sockets,
    .is_silent = is_silent,
};

void tcp_start(void)
{
    sockets.epoll = epoll_create1(EPOLL_CLOEXEC);
    if (sockets.epoll < 0)
        die(STATUS_FAILED, "cannot watch connections: %s", describe_error(errno));
    doorbell_join(sockets.epoll);
}

void tcp_attach(struct link *link, int socket, struct tls *tls)
{
    struct tcp_link *self = (struct tcp_link *)link;
    pthread_mutex_lock(&sockets.lock);
    if (atomic_load(&link->dropped)) {
        close(socket);
        tls_close(tls);
    } else {
        self->tls = tls;
        atomic_store(&self->socket, socket);
        atomic_store(&sockets.only, sockets.count++ == 0 ? self : NULL);
        POKE(sockets.wants_room, true);
        if (watch(self, EPOLL_CTL_ADD, EPOLLIN | EPOLLOUT) != 0)
            link_break(link, strerror(errno));
    }
    pthread_mutex_unlock(&sockets.lock);
}

bool tcp_is_attached(const struct link *link)
{
    return atomic_load(&((struct tcp_link *)link)->socket) >= 0;
}
