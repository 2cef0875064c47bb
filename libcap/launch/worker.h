// A worker's side of a run. Its first thread runs the control loop, and does what the user process's frames say.
#pragma once

#include "process/frame.h"

// How a worker reaches the user process: through its parent, or by MPI.
struct tether {
    // On the control loop. Returns this process's number.
    int (*open)(frame_handler *hear);
    frame_handler *tell;
    // Once the layout is known: says what the links can run over.
    void (*prepare_links)(struct links_setup *links);
    // In a signal handler.
    void (*report_crash)(const char *text, size_t size);
    // Optional. Just before the process ends, on the control loop's thread.
    void (*close)(void);
};

// For a child of the user process or of a keeper, given the value of WORKER_VARIABLE.
const struct tether *tether_to_parent(const char *variable);

// launch_join and launch_serve follow.
void worker_prepare(const struct tether *tether);
