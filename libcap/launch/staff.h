// What the parts of the supervisor share: the state of the run and of each worker. It belongs to the control loop.
//
// muster.c brings the workers from QUEUED to READY, supervisor.c watches them, and farewell.c takes them to ENDED.
#pragma once

#include "launch/control.h"
#include "launch/site.h"

enum worker_state { QUEUED, STARTED, GREETED, READY, MEASURING, EXPORTING, DISMISSED, LOST, ENDED };

struct worker {
    enum worker_state state;
    const struct site *site;
    int silent_ticks;
    bool shares_clock, called_exit;
    char *crash;
    uv_timer_t crash_timer;
    int pongs;
    uint64_t best_round_trip;
    int64_t clock_offset;
};

enum phase { LAUNCHING, RUNNING, FAILED_TO_LAUNCH, EXITING, FINISHING, FINISHED };

struct staff {
    enum phase phase;
    struct worker *workers;      // indexed by process; the user process's entry is unused
    const struct site *sites[3]; // NULL-terminated
    bool site_makes_links;
    char *failure; // that no call could be told of: at the launch, or at the very end
};

extern struct staff staff;

// supervisor.c

void staff_tell(const struct frame *frame);
void staff_tell_simply(int process, enum frame_type type);
void staff_ping(int process, enum frame_type type);

// Kills the worker, and reports it as the phase demands. Takes over `cause`, which follows the process's name.
void staff_lose(int process, char *cause);

// Lets the program's thread go on from supervisor_launch or supervisor_finish.
void staff_enter(enum phase phase);

// muster.c

void muster_start(void);
void muster_hear(const struct frame *frame);

// farewell.c

void farewell_start(void);
void farewell_hear(const struct frame *frame);
void farewell_check(void);
