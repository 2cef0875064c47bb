// Makes this process's TCP links, on the control loop. Every pair is connected at the start, so a host that cannot be
// reached is found at once, and no port stays open during the run.
#pragma once

#include "support.h"
#include "transport/control_loop.h"
#include "transport/tcp/endpoint.h"
#include "transport/tcp/handshake.h"

#include <stdlib.h>
#include <string.h>

// `report` gets NULL once all the TCP links of this process exist, or else the cause, which it takes over.
void mesh_start(void (*report)(char *failure));

// listen.c. Opens a port if any process is to call this one.
struct endpoint mesh_listen(void);

// dial.c. `directory` has an endpoint for each process.
void mesh_dial(const struct endpoint *directory);

// What those two share

// A connection until its handshake is over.
struct connection {
    uv_tcp_t socket;
    uv_connect_t request;
    struct handshake handshake;
    struct in6_addr address; // that it calls
    bool established;
    struct connection *next, **list;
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

bool mesh_is_linked(int process);

// Takes over `text`.
void mesh_fail(char *text);
