// What mesh.c, listen.c and dial.c share.
#pragma once

#include "transport/control_loop.h"
#include "transport/link.h"
#include "transport/tcp/endpoint.h"
#include "transport/tcp/handshake.h"

// A connection until its handshake is over.
struct connection {
    uv_tcp_t socket;
    uv_connect_t request;
    struct handshake handshake;
    struct in6_addr address; // that it calls
    bool established;
    struct connection *next, **list;
    struct link *link; // that it is to serve; a listener's `approve` sets it
    void *owner;
    // After each stage but a refusal, before its answer is sent. Returns whether to go on.
    bool (*approve)(struct connection *connection);
    // Once, after the connection has become a link (`failure` is NULL) or has failed. Not after connection_close.
    void (*on_over)(struct connection *connection, const char *failure);
};

// Adds a connection with an unconnected socket to the end of a list, which it leaves when it is closed.
struct connection *connection_create(struct connection **list);
void connection_shake_hands(struct connection *connection);
void connection_fail(struct connection *connection, const char *failure);
void connection_close(struct connection *connection);

bool link_is_encrypted(int process);

// listen.c

// Returns where to call. That is NULL if the call is awaited already, or if no port opens, which breaks the link.
const struct endpoint *listen_for(struct link *link);
void listen_no_more_for(const struct link *link);

// dial.c

void dial(struct link *link, const struct endpoint *endpoint);
void dial_no_more(const struct link *link);
