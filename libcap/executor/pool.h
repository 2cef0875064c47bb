// `Worker[*]`. A pool is an array of real threads as one process sees it: a queue that its members here take from on
// demand, and from which tokens are lent to its members elsewhere against credits that return when a leaf ends.
#pragma once

#include "thread.h"

void pools_create(void);

// Queues one or more tokens for one pool, which come from this process or are lent by another.
void pool_offer(struct envelope *const *envelopes, uint32_t count, int from);

// Puts tokens that were drawn but not begun at the front of the queue, the last of them first.
void pool_take_back(struct pool *pool, struct envelope *const *envelopes, uint32_t count);

// Has a member take tokens while its slice lasts. Returns false if they ran out, and the member is listed as idle.
bool pool_serve(struct thread *member);

// See executor_forget_process and executor_follow_routes.
void pools_forget_process(int process);
void pools_follow_routes(int revived);
