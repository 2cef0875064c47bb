// The workers of one host, as children of the user process or of a keeper. All that a child says, prints or suffers
// becomes frames.
#pragma once

#include "process/frame.h"

// In a worker: "PROCESS CONTROL MEMORY", its number and the descriptors of its control socket and segment (or -1).
#define WORKER_VARIABLE "CAP_INTERNAL_WORKER"

enum { DESCRIPTORS_PER_CHILD = 3 };

enum debugging { NO_DEBUGGER, DEBUGGER_REPORTS, DEBUGGER_ON_TERMINAL };

struct order {
    int process;
    const char *executable; // NULL for this one
    int memory;             // the segment, or -1
    enum debugging debugging;
};

void children_open(frame_handler *hear);
void children_start(struct order order);
void children_tell(const struct frame *frame);
bool children_are_gone(void);

// Reports each that remains as failed, so that the cause comes before the news of its end.
void children_fail(const char *cause);

// Kills and collects all that remain.
void children_end(void);
