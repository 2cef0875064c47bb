// What went wrong in a run, and what it cost.
#pragma once

#include "gather.h"

// Sets `again`, `work_again` and `rolled_back`.
void find_work_done_again(struct run *run);

// Whether a failure, a loss or an early end has left work undone or unmeasured.
bool run_is_partial(const struct run *run);

// For such a run, what happened, in sentences that the caller frees.
char *describe_mishaps(const struct run *run);

// What one incident was, likewise.
char *describe_incident(const struct incident *incident);
