// The workers of one host, as children of the user process or of that host's keeper. All that a child says, prints or
// suffers becomes frames.
#pragma once

#include "launch/frame.h"

// In a worker: "PROCESS CONTROL MEMORY", its number and the descriptors of its control socket and segment (or -1).
#define WORKER_VARIABLE "CAP_INTERNAL_WORKER"

struct recruit {
    int process;
    const char *executable; // NULL for this one
};

enum sharing { SHARE_NOTHING, SHARE_AMONG_CHILDREN, SHARE_WITH_USER_PROCESS };

// Returns the segment's descriptor, or -1 if there is none.
int children_start(const struct recruit *recruits, int count, enum sharing sharing, frame_handler *hear);

void children_tell(const struct frame *frame);
bool children_are_gone(void);

// Kills and collects all that remain.
void children_end(void);
