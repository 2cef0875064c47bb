// Leaf operations, and the tickets of those that finish later.
#pragma once

#include "station.h"

void leaf_run(struct station *station, struct envelope *envelope);

// For whoever calls a leaf's code itself. The first replaces the input with the output, moves to the next step, and
// returns false if the call has failed. The second is due instead if the leaf has set `activity.held`.
bool leaf_take_output(struct envelope *envelope, void *output, bool succeeded);
void leaf_finish_later(struct envelope *envelope, void *output, bool succeeded);

// cap_defer, for the runtime's own calls. `user` names the call in the message if no leaf is running.
cap_ticket *ticket_take(const char *user);

// Drops one hold on the leaf's output. The last one sends it on.
void ticket_release(cap_ticket *ticket);

struct envelope *ticket_envelope(const cap_ticket *ticket);

// Whether anyone but the leaf itself still holds the ticket.
bool ticket_is_awaited(const cap_ticket *ticket);

// Calls `then(context)`, at once or on another thread, when no abandoned leaf is still to finish.
void when_abandoned_tickets_end(void (*then)(void *), void *context);
