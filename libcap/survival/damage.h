// What a loss, real or simulated, does to the calls in progress. All of this is for the user process.
#pragma once

#include "schedule/failure.h"

struct damage {
    struct stamp *calls; // each at the least depth at which it lost an envelope
    size_t count;
};

void damage_add(struct damage *damage, call_id call, int depth);

// Abandons here what each call has to, and drops those that are over from the list.
void damage_abandon(struct damage *damage, const char *cause);

// After the sweep: ends the calls that have failed, lets the others resume, and frees the list.
void damage_mend(struct damage *damage);
