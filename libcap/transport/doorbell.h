// Wakes the thread that sleeps in a process's transport_wait, at the cost of one load when none does.
//
// The sleeper arms its doorbell and then looks for work; a ringer publishes work and then looks at the doorbell. All
// four steps are sequentially consistent, so at least one of the two sees what the other did. A doorbell is a futex,
// so ringing a neighbour takes no descriptor.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct doorbell {
    _Atomic uint32_t sleep; // a number for each sleep; 0 when awake or woken
    _Atomic uint32_t rings;
};

// In shared memory if other processes ring it.
extern struct doorbell *own_doorbell;

void doorbell_wake(struct doorbell *doorbell, uint32_t sleep);

static inline void doorbell_ring(struct doorbell *doorbell)
{
    uint32_t sleep = atomic_load(&doorbell->sleep);
    if (sleep)
        doorbell_wake(doorbell, sleep);
}

// Before the first sleep: has sleeps end also when this epoll instance is ready. The doorbell enters it with no data.
void doorbell_join(int epoll);

// Returns what doorbell_sleep needs.
uint32_t doorbell_arm(void);
void doorbell_disarm(void);

// Returns false if only the nap, in nanoseconds, has run out. One of 0 never does.
bool doorbell_sleep(uint32_t rings, uint64_t nap);
