// The HTTP server.
#pragma once

#include "scene.h"

// Due before any thread starts.
void server_limit_idle_memory(void);

// A listening socket, or -1. Port 0 takes any free one.
int server_listen(const char *address, int port, struct problem *problem);

// Prints the server's address, and serves the open scene until SIGTERM or SIGINT.
bool server_run(int listener, const struct scene *scene, struct problem *problem);
