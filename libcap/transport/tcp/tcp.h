// The TCP transport, for connections that mesh.c has made and authenticated.
#pragma once

// Takes over the socket. All links are added before the first transport_poll.
void tcp_add_link(int process, int socket);
