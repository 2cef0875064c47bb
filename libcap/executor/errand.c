#include "errand.h"

#include <stdlib.h>

struct errand {
    _Atomic uint32_t holds;
    void (*visit)(struct station *);
    void (*then)(void *);
    void *context;
};

struct errand *errand_new(void (*visit)(struct station *), void (*then)(void *), void *context)
{
    struct errand *errand = allocate_zeroed(1, sizeof *errand);
    *errand = (struct errand){1, visit, then, context};
    return errand;
}

void errand_release(struct errand *errand)
{
    if (atomic_fetch_sub(&errand->holds, 1) > 1)
        return;
    if (errand->then)
        errand->then(errand->context);
    free(errand);
}

struct envelope *errand_envelope(struct errand *errand, uint32_t thread)
{
    struct envelope *envelope = envelope_new(0);
    atomic_fetch_add(&errand->holds, 1);
    envelope->kind = ENVELOPE_ERRAND;
    envelope->to = thread;
    envelope->token = errand;
    return envelope;
}

void errand_run(struct station *station, struct envelope *envelope)
{
    struct errand *errand = envelope->token;
    block_free(envelope, envelope->size);
    errand->visit(station);
    errand_release(errand);
}
