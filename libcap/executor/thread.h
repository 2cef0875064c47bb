// A CAP thread is a mailbox and a station. It has no OS thread of its own: posting to an idle one makes it ready, and
// whichever carrier picks it up does its work until there is none or the carrier's time slice is spent.
#pragma once

#include "base/invariant.h"
#include "base/sync.h"
#include "errand.h"
#include "schedule/interpreter.h"
#include "schedule/station.h"

// Senders on different CPUs would fight over one cache line, so mail comes in lanes. A sender keeps to its lane, which
// keeps its tokens in order. Each lane costs every thread a cache line, and every look for mail a load.
enum { LANES = 4 };

struct lane {
    _Alignas(CACHE_LINE) _Atomic(struct envelope *) newest; // linked to the older ones
    _Atomic(const void *) token;                            // about that of the newest, only to be prefetched
};

struct thread {
    _Alignas(CACHE_LINE) atomic_bool is_busy; // ready or running
    atomic_bool is_nudged;                    // its pool has tokens waiting
    struct lane lanes[LANES];

    // The rest belongs to whoever has made the thread ready, and then to its carrier.
    _Alignas(CACHE_LINE) struct station station;
    struct envelope *inbox; // mail taken, the oldest first
    struct envelope *own;   // what it has sent to itself, the newest first
    struct thread *next_ready;
    const struct carrier *last_carrier;
    uint8_t turn;
    bool serves_pool;
    struct pool *pool; // its array, if it is in one

    struct thread *next_idle; // the pool's, under its lock
};

// Read afresh each time: a lost thread may come back in another process.
static inline int process_of(uint32_t node)
{
    return atomic_load_explicit(&layout.nodes[node].process, memory_order_relaxed);
}

void threads_open(void);

// A real thread of this process. It is made when it is first asked for.
struct thread *thread_at(uint32_t node);
struct thread *thread_if_made(uint32_t node);

// How many have been made.
uint32_t threads_count(void);

// Takes one or more envelopes from one sender, the oldest first, to the thread or pool of this process that all of them
// name. `from` is the sender's process. The array is read before anything else is sent.
void threads_deliver(struct envelope *const *envelopes, uint32_t count, int from);

// Asks a thread to serve its pool. If it was idle, returns true, and the caller must call carrier_schedule.
bool thread_nudge(struct thread *thread);

// On a carrier. Returns true if the slice ran out first, in which case the thread is still ready.
bool thread_work(struct thread *thread);

// Whether the thread has mail or a nudge that it has not taken yet.
bool thread_is_wanted(struct thread *thread);

void threads_visit(struct errand *errand);
void threads_stop(bool may_wait);
