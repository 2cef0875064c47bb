// The set of carriers: how many are running, searching and asleep, and who wakes whom.
//
// With several processes, one sleeper is the listener: it sleeps in the transports, so a message wakes the very OS
// thread that will act on it.
#pragma once

#include "carrier.h"

void carriers_start(void);

// Gives the calling carrier the program's signal mask, which the commands that its functions run will inherit.
void carrier_admit_signals(void);

uint32_t carriers_count(void);
struct carrier *carrier_at(uint32_t index);

// Whether a thread put in the shared queue would be taken at once.
bool carriers_have_taker(void);

// Carriers against CPUs. The first two count those that are running, the next two all that are awake.
bool carriers_are_too_few(void);
bool carriers_are_too_many(void);
bool carriers_leave_a_cpu(void);
bool carriers_are_crowded(void);

// Whether each carrier that is awake can have a CPU to itself, beside those of the host's other processes.
bool carriers_may_all_spin(void);

// Whether this host has more processes than CPUs.
bool carriers_share_cpus(void);

bool carriers_are_at_rest(void);
bool carriers_have_listener(void);

// Wakes or starts a carrier, unless one is searching or every CPU has one.
void carriers_wake_if_needed(void);

// The same whatever the counts say.
void carriers_wake_one(void);

// Returns false if enough carriers are searching already.
bool carrier_begin_search(struct carrier *self);
void carrier_end_search(struct carrier *self);

// Returns with the carrier running and searching.
void carrier_sleep(struct carrier *self);

// The carrier itself or the monitor may mark it as stalled. Only it marks itself as running again.
void carrier_mark_stalled(struct carrier *carrier);
void carrier_mark_running(struct carrier *self);

static inline uint32_t carrier_make_progress(struct carrier *self)
{
    uint32_t progress = PEEK(self->progress) + 1;
    POKE(self->progress, progress);
    if (UNLIKELY(PEEK(self->state) == CARRIER_STALLED))
        carrier_mark_running(self);
    return progress;
}
