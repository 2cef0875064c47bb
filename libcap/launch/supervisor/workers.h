// What the parts of the supervisor share: the state of the run and of each worker. It belongs to the control loop.
//
// startup.c brings workers from QUEUED to WORKING, losses.c watches them, restart.c takes a lost one back to QUEUED,
// and shutdown.c takes them to ENDED.
#pragma once

#include "launch/site.h"
#include "process/control.h"

#include <stdatomic.h>

enum worker_state {
    QUEUED,
    STARTED,
    GREETED, // it has been sent the layout
    LINKED,
    WORKING,
    STOPPING,
    MEASURING,
    EXPORTING,
    DISMISSED,
    LOST,
    ENDED,
};

struct worker {
    enum worker_state state;
    const struct site *site;
    uint32_t life;
    int silent_ticks;
    bool shares_clock, called_exit;
    char *crash;
    uv_timer_t patience; // with a crash, or with a lost process that has yet to end
    bool is_back;        // by the last news of it
    uint32_t news_heard, news_of_it;
    void (*on_restarted)(int process, bool ok); // while it is being started again
    int pongs;
    uint64_t best_round_trip;
    int64_t clock_offset;
};

enum phase { IDLE, ASKING_HOSTS, LAUNCHING, RUNNING, FAILED_TO_LAUNCH, EXITING, FINISHING, FINISHED };

struct run {
    enum phase phase;
    struct worker *workers;      // indexed by process; the user process's entry is unused
    const struct site *sites[3]; // NULL-terminated
    bool over_mpi, is_interrupted;
    atomic_bool ignores_losses;
    uint32_t news;
    char *failure; // that no call could be told of: at the launch, or at the very end
};

extern struct run run;

static inline bool is_alive(int process)
{
    return run.workers[process].state < LOST;
}

// supervisor.c

void worker_tell(const struct frame *frame);
void worker_tell_simply(int process, enum frame_type type);
void worker_ping(int process, enum frame_type type);

// Lets the program's thread go on from what it has asked for.
void run_enter(enum phase phase);

// startup.c

void startup_ask_hosts(void);
void startup_begin(void);
void startup_hear(const struct frame *frame);

// Lets those workers go to work that wait for nothing more.
void startup_check(void);

// Tells every worker that has the layout whether it may send to this process.
void startup_announce(int process, bool is_back);

// losses.c

// Returns false for a frame that tells of no trouble.
bool losses_hear(const struct frame *frame);
void losses_on_break(int process, uint32_t life, const char *cause);
void losses_on_tick(uv_timer_t *timer);

// Kills the worker, and reports it as the phase demands. Takes over `cause`, which follows the process's name.
void worker_lose(int process, char *cause);

// blame.c

// Takes over `cause`.
void blame_broken_link(int reporter, int other, char *cause);

// restart.c

void restart_on_ended(int process);

// Gives launch_restart's answer.
void restart_conclude(int process, bool ok);

// shutdown.c

void shutdown_begin(void);
void shutdown_hear(const struct frame *frame);
void shutdown_check(void);
