// What each kind of executor provides. executor.c chooses one, and the rest of the runtime cannot tell which.
#pragma once

#include "errand.h"
#include "executor.h"

struct executor {
    void (*start)(void);
    void (*send)(struct envelope *envelope);
    void (*adopt_ticket)(cap_ticket *ticket);  // the leaf gives up its hold
    void (*resume_ticket)(cap_ticket *ticket); // cap_resume gives up another
    void (*visit)(struct errand *errand);      // posts it to each thread that has had a turn
    void (*request_tick)(struct station *station);
    void (*stop_threads)(bool may_wait);
    uint64_t (*vary)(uint64_t usual, uint64_t bound);
    void (*forget_process)(int process);
    void (*follow_routes)(int revived);
    bool (*await)(signal_word *word, uint64_t deadline);
    void (*raise)(signal_word *word);
};

extern const struct executor parallel_executor, seeded_executor;

// parallel_executor.send, which carriers call directly.
void parallel_send(struct envelope *envelope);

static inline struct timespec as_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}
