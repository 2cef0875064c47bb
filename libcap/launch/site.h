// A way to start workers and exchange frames with them: as children, through keepers, or as MPI ranks.
#pragma once

#include "process/frame.h"

// Of one parent on the user's host. Each takes three of its descriptors, of which it often has only 1,024.
enum { MAX_CHILDREN = 64 };

// The control loop calls these.
struct site {
    void (*open)(frame_handler *hear);
    // The worker gets a FRAME_STARTED once it is its turn, and a FRAME_ENDED after all its other frames.
    void (*start)(int process);
    void (*tell)(const struct frame *frame);
    // Optional. No worker will be started any more.
    void (*wind_down)(void);
    // Whether no process that it started is left.
    bool (*is_gone)(void);
    // Optional. Kills what is left.
    void (*end)(void);
};

// hosts/local.c
extern const struct site children_site;

// What the workers of the user's own host share, or -1.
int local_memory(void);

// hosts/keepers.c
extern const struct site keepers_site;

bool needs_keeper(int process);

// Logs in to the process's host without starting it. There follow FRAME_STARTED, and FRAME_CPUS or a failure.
void keepers_ask_host(int process);
