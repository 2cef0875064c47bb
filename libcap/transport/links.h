// What launching needs in order to set up this process's links and to watch them.
//
// A link is made when it is first used, so a process pays only for those that it talks to. The exception is the link
// between the user process and a worker on another host: it is made at once, and so shows that the host can be reached.
//
// A process that is started again keeps its number, and gets the next *life*. A link belongs to one life of each end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SECRET_SIZE = 32 };

#define CONNECTION_CLOSED "the connection was closed"

// The user process draws it, and hands it to each worker before that calls links_start.
extern unsigned char run_secret[SECRET_SIZE];
void run_secret_create(void);

// The memory that `neighbours` processes of one host share: a descriptor for all of them to inherit. Without room for
// it this gives -1, and they talk over loopback.
int segment_create(int neighbours);

// The handlers run on the control loop.
struct links_setup {
    int memory; // from segment_create, or -1
    bool over_mpi;
    uint32_t life; // of this process
    // Carries a note to links_hear in another process, by a way that strangers cannot write to.
    void (*relay)(int process, const void *note, size_t size);
    // Once for each link that fails or cannot be made, unless it has been dropped.
    void (*on_break)(int process, uint32_t life, const char *cause);
    // In a worker, once: it can talk to the user process. This may run inside links_start.
    void (*on_linked)(void);
};

// These four are for the control loop.

// Once the layout is known.
void links_start(const struct links_setup *setup);

// A malformed or outdated note is ignored.
void links_hear(const void *note, size_t size);

// From now on, messages for a dropped process go to this life of it. The one before has ended.
void links_admit(int process, uint32_t life);

// Sends heartbeats, and breaks the links that have been silent for `limit` calls.
void links_tick(int limit);

// Has a later transport_poll call the function: in the order of asking, and after closing what was dropped before.
void links_defer(void (*function)(void *), void *argument);

// Orders the calling thread after all that was done before a message left. A worker is dismissed only after that, but
// by way of another process, which ThreadSanitizer cannot see.
void links_follow_senders(void);
