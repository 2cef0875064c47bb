// A link carries messages to and from one other process, over a transport that only moves bytes in order.
//
// On a link, a message is a 32-bit word with its head's size, the 64-bit size of its bulk if the word has HAS_BULK,
// the head, and the bulk. A word of 0 is a heartbeat. Numbers are in the hosts' own byte order, as tokens are.
#pragma once

#include "sync.h"
#include "transport/buffer.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { HAS_BULK = 1 << 30 };

struct link;

// No function of a transport blocks. One thread at a time writes to a link; the others run in the thread that polls.
struct transport {
    // Returns the bytes taken. If that is not all, `poll` calls link_resume once there is room.
    size_t (*write)(struct link *link, const struct parts *parts);
    // Only if a write costs next to nothing: writes the whole of a message without bulk, or returns false.
    bool (*write_short)(struct link *link, const void *head, uint32_t size);
    // Returns the bytes stored, or -1 with errno set, to 0 if the other end has closed.
    ssize_t (*read)(struct link *link, const struct parts *parts);
    // Optional. A write may be under way.
    void (*close)(struct link *link);
    // Calls link_receive and link_resume for the links that are ready. Returns whether any bytes moved.
    bool (*poll)(void);
    // Whether `poll` has work that will neither ring the doorbell nor show on the transport's descriptor. Any thread.
    bool (*has_work)(void);
    // Only for links that can go silent, and so need heartbeats: whether bytes wait to be read. Any thread.
    bool (*has_unread)(struct link *link);
    // Only if arrivals cannot wake a sleeper: the nanoseconds for which one may sleep before it asks has_work again.
    uint64_t (*nap)(void);
};

// Messages in the order of sending: their heads, and where in those each bulk belongs.
struct batch {
    struct buffer bytes, insertions;
    size_t count;
};

struct outbox {
    spinlock lock;
    struct batch filling;
    bool listed;  // among the links that transport_flush will serve
    bool stalled; // until link_resume
    bool writing, try_again;
    struct link *next_listed;
    // The thread that has set `writing` owns the rest.
    struct batch draining;
    size_t bytes_sent, insertions_sent;
    struct bulk_cursor cursor;
};

struct inbox {
    struct buffer bytes;
    struct bulk *bulk; // being filled
    struct bulk_cursor cursor;
};

// Each transport's own record of a link begins with this.
struct link {
    const struct transport *transport;
    int process;
    atomic_bool dropped; // nothing more is sent or delivered
    bool closed;
    atomic_bool heard;
    int silent_ticks;
    struct inbox inbox;
    struct outbox outbox;
};

void link_initialize(struct link *link, const struct transport *transport, int process);

// outbox.c

// With a head of size 0, this sends a heartbeat.
void link_send(struct link *link, const void *head, size_t head_size, struct bulk *bulk);

// Writes what waits, or gives it up if the link is dropped. Returns whether any bytes moved.
bool link_resume(struct link *link);

bool links_flush(void);
bool links_have_unsent(void);

// inbox.c

// Reads and delivers what has arrived. Returns whether there was anything.
bool link_receive(struct link *link);

// Delivers bytes from where they lie, or returns false because they have to be read.
bool link_receive_in_place(struct link *link, const char *bytes, size_t size);

void link_abandon_inbox(struct link *link);

// traffic.c

// Drops the link and has the user process told. Any thread.
void link_break(struct link *link, const char *cause);
