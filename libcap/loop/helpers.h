// The OS threads that help the thread which runs a loop. They are not carriers: a short loop cannot afford a mailbox.
// Each watches a desk of its own, on which the leader lays a task, and from which it takes back one not yet begun.
#pragma once

#include "schedule/function.h"

enum { TASK_BYTES = 304, OUTCOME_BYTES = 48 };

// It runs with the station of its Loop thread as its activity's.
typedef void helper_task(void *task, void *outcome);

// Returns how many of that many helpers the calling thread may now use, which is none if another loop has them.
// Unless it is 0, helpers_release is due.
uint32_t helpers_acquire(uint32_t wanted);
void helpers_release(void);

// Where to write a helper's task, aligned to 16 bytes.
void *helper_desk(uint32_t helper);

void helper_offer(uint32_t helper, helper_task *run, uint32_t thread, bool is_worth_a_fence);
bool helper_is_done(uint32_t helper);

// Returns the outcome, or NULL if the helper had not begun and now will not.
void *helper_collect(uint32_t helper);
