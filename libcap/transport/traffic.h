// This process's links: what launching needs in order to set them up and watch them.
#pragma once

#include "transport/link.h"

// `on_break` runs on any thread, once for each link that fails.
void traffic_start(int process_count, void (*on_break)(int process, const char *cause));

// `descriptor` becomes readable when the transport has work, or is -1.
void traffic_add_transport(const struct transport *transport, int descriptor);
void traffic_add_link(struct link *link);

// Sends heartbeats, and breaks the links that have been silent for `limit` calls.
void traffic_tick(int limit);

// Drops the link, and has the next transport_poll call the `process_lost` handler. Takes over `text`.
void traffic_report_loss(int process, char *text);

// Orders the calling thread after all that was done before a message left. A worker is dismissed only after that, but
// by way of another process, which ThreadSanitizer cannot see.
void traffic_follow_senders(void);

// From now on the program is ending, and a process that goes is no loss.
void traffic_ignore_losses(void);
