// Something for threads of this process to do in a turn of their own, after the mail that they already have.
#pragma once

#include "schedule/station.h"

struct errand;

// `then(context)` is called, unless it is NULL, once the errand is released and all its envelopes have been run.
struct errand *errand_new(void (*visit)(struct station *), void (*then)(void *), void *context);
void errand_release(struct errand *errand);

struct envelope *errand_envelope(struct errand *errand, uint32_t thread);
void errand_run(struct station *station, struct envelope *envelope);
