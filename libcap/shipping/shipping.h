// Takes envelopes to other processes, and hands those that arrive to accept_envelope.
#pragma once

#include "schedule/envelope.h"

void shipping_start(void);

// Takes the envelope over. `process` is its thread's, which is negative if that is lost for good.
// One for a process that has just been lost is held until its fate is known.
void ship_envelope(int process, struct envelope *envelope);

// Fails the call of an envelope whose thread is lost for good.
void fail_for_lost_thread(struct envelope *envelope, int process);

// From here on, envelopes for that process are held. Calls are never concurrent.
void shipping_note_loss(int process, const char *text);
const char *loss_of(int process);

// Once the routes have changed: sends what was held on its way.
void shipping_release_held(void);

// What the routing table holds for a thread that was lost with that process, and back.
static inline int lost_with(int process)
{
    return -1 - process;
}
