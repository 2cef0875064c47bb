// Carries messages between the processes of a run.
//
// A message is a head, which is copied, and optional bulk, which goes from and into its own storage. Messages from
// one process to another arrive in the order sent. No thread of this floor moves messages: the executor's
// carriers lend it their time through transport_poll and transport_wait.
#pragma once

#include "wire/piece.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_HEAD_SIZE = 256 << 20 };

struct bulk {
    struct piece *pieces;
    size_t count;
    // Called once, when all has been sent or received, or with `whole` false when the link is lost. It may send.
    // It runs inside transport_send, transport_flush or transport_poll, with none of the senders' locks held.
    void (*done)(struct bulk *bulk, bool whole);
};

// Messages. Any thread may call these once the processes are connected.

// Never blocks. The head is not empty. A message to a lost process is dropped. Small ones may wait for transport_flush
// or transport_poll.
void transport_send(int process, const void *head, size_t head_size, struct bulk *bulk);

// Starts sending what waits. It costs one load when nothing does.
void transport_flush(void);

// Sends, receives and serves timers without blocking, unless another thread is doing so.
// Returns whether any bytes moved, in which case the caller should poll again soon.
bool transport_poll(void);

// Blocks until transport_poll may have something to do, or transport_interrupt has been called since the last return.
// One thread waits at a time, and others may poll meanwhile.
void transport_wait(void);
void transport_interrupt(void);

// Closes the link to a lost process, until it is started again (launch_restart). Called from the `receive` handler, it
// ensures that no further message of that process arrives. Unfinished bulk is given up by the end of the next
// transport_poll.
void transport_drop(int process);

// What the floors above register before the processes are launched.
struct transport_handlers {
    // Takes a message. If `bulk_size` is not 0, sets `*bulk` to pieces of that total size for the link to fill.
    // The head is not aligned. Returns false if the message is malformed. It may send. Calls are never concurrent.
    bool (*receive)(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk);
    // In the user process, once for each process that is lost. `text` names the process, its host and the cause.
    // It runs inside transport_poll, after the link is closed, and may send or exit.
    // A worker that loses its link to another worker tells the user process, which ends one of the two.
    void (*process_lost)(int process, const char *text);
};

extern struct transport_handlers transport_handlers;
