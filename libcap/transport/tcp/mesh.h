// Makes this process's TCP connections as they are needed, on the control loop.
//
// Of two processes one always calls the other (hosts.h). The listener opens a port and invites the caller with a note,
// either of its own accord or because the caller has asked. The port closes again when no call is awaited.
#pragma once

#include "transport/link.h"

void mesh_start(void);

// These do nothing if there is nothing to do.
void mesh_connect(struct link *link);
void mesh_forget(struct link *link);
