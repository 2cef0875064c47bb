// Carriers are the OS threads that run CAP threads.
//
// Handing a token to another CPU costs more than a short function does, so a carrier keeps the threads that it makes
// ready and runs them itself. It shares them only when it is about to run a function that has lately been heavy
// (pace.c). At most one carrier for each CPU counts as running. One that stays in a function is "stalled": it stops
// counting, and what it had queued goes to another, up to one carrier for each CAP thread (monitor.c).
#pragma once

#include "batch.h"
#include "thread.h"

enum {
    HEAVY_NS = 250,      // from here on, a second CPU pays for the cache misses of using it
    LONG_NS = 1000000,   // a carrier that begins such a function counts as stalled at once
    SLICE_NS = 240000,   // a carrier looks to other threads and to the links at least this often
    ENVELOPE_NS = 100,   // what the slice is charged for handling one envelope
    SURCHARGE_NS = 2000, // see slice_charge; longer functions need no help to end a slice
};

// ASLEEP to RUNNING: by whoever wakes it, under the lock of carrier_set.c.
// RUNNING to STALLED: by itself or the monitor.
// STALLED to RUNNING: by itself, under its batch's lock.
// Either to ASLEEP: by itself, under the lock of carrier_set.c.
enum carrier_state { CARRIER_ASLEEP, CARRIER_RUNNING, CARRIER_STALLED };

struct ready_queue {
    spinlock lock;
    _Atomic uint32_t count;
    struct thread *first, *last;
};

struct carrier {
    _Alignas(CACHE_LINE) struct ready_queue ready;
    _Atomic uint32_t state;
    _Atomic uint32_t progress; // counts functions and polls, for the monitor
    _Atomic(struct function *) function;

    _Alignas(CACHE_LINE) uint64_t function_start; // 0 unless this run of the function is timed
    long sleeps_before;                           // -1 unless this run is watched for blocking
    uint32_t until_watching;
    uint64_t float_mode; // its OS thread's, or at first more than any
    bool is_searching;
    uint32_t yields_taken;
    uint64_t crowded_until;
    struct batch batch;

    // These are shared under the lock of carrier_set.c.
    _Alignas(CACHE_LINE) _Atomic uint32_t is_woken;
    struct carrier *next_sleeper;
    uint32_t progress_seen; // these two are the monitor's
    uint64_t seen_at;
};

extern THREAD_LOCAL struct carrier *this_carrier;
extern THREAD_LOCAL int64_t slice_left; // in nanoseconds, by the estimates

// The life of a carrier's OS thread.
void *carrier_main(void *carrier);

// Queues a thread that has become ready. Any OS thread may call it.
void carrier_schedule(struct thread *thread);

// A member of a team expects a letter at any moment. If the carrier has nothing else to do, it keeps the thread and
// watches its mailbox for a while, so that the thread stays on its CPU. Returns whether mail has come.
bool carrier_wait_for_mail(struct thread *thread);

// Moves a carrier's ready threads to the queue that all take from.
void carrier_share(struct carrier *carrier);

bool shared_queue_has_work(void);

// Whether the links have been polled since the last time that this was asked.
bool links_were_polled(void);

// Whether tokens may stay in the batch across a function of that cost.
bool pace_may_hold(uint32_t cost);

static inline bool carrier_has_time(void)
{
    return (slice_left -= ENVELOPE_NS) > 0;
}

// Short functions are charged up to three times over, so that a slice does not use up a whole window of them.
static inline int64_t slice_charge(uint32_t cost)
{
    return cost + MIN(2 * (int64_t)cost, SURCHARGE_NS);
}

// A function that has never run may take any time.
static inline bool is_heavy(uint32_t cost)
{
    return cost == 0 || cost >= HEAVY_NS;
}

static inline bool carrier_is_occupied(const struct carrier *carrier)
{
    const struct function *function = PEEK(carrier->function);
    return function && is_heavy(PEEK(function->cost));
}
