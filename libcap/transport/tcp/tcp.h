// The TCP transport, for connections that mesh.c makes and authenticates.
#pragma once

#include "transport/link.h"
#include "transport/tcp/tls.h"

extern const struct transport tcp_transport;

void tcp_start(void);

// On the control loop, once for a link. Takes over the socket, and `tls`, which is NULL for a plain one.
void tcp_attach(struct link *link, int socket, struct tls *tls);
bool tcp_is_attached(const struct link *link);
