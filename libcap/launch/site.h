// A way to start workers and exchange frames with them: as children, through a remote shell, or as MPI ranks.
#pragma once

#include "launch/frame.h"

// The control loop calls these.
struct site {
    // Starts those of the layout's workers that belong here. Each gets a FRAME_STARTED once it is its turn.
    void (*start)(frame_handler *hear);
    void (*tell)(const struct frame *frame);
    // Whether no process that it started is left.
    bool (*is_gone)(void);
    // Kills what is left.
    void (*end)(void);
};

extern const struct site local_site, remote_site;
