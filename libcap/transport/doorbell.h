// Wakes the thread that sleeps in a process's transport_wait, at the cost of one load when none does.
//
// The sleeper sets `asleep` and then looks for work; a ringer publishes work and then looks at `asleep`. All four
// steps are sequentially consistent, so at least one of the two sees what the other did.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>

struct doorbell {
    atomic_bool *asleep; // in shared memory if other processes ring
    int event;           // an eventfd
};

extern struct doorbell own_doorbell;

static inline void doorbell_ring(const struct doorbell *doorbell)
{
    if (atomic_load(doorbell->asleep) && atomic_exchange(doorbell->asleep, false))
        eventfd_write(doorbell->event, 1);
}
