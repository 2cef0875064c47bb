// A link carries messages to and from one other process, over a transport that only moves bytes in order.
//
// On a link, a message is a 32-bit word with its head's size, the 64-bit size of its bulk if the word has HAS_BULK,
// the head, and the bulk. A word of 0 is a heartbeat. Numbers are in the hosts' own byte order, as tokens are.
#pragma once

#include "base/sync.h"
#include "transport/buffer.h"
#include "transport/doorbell.h"
#include "transport/links.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { HAS_BULK = 1 << 30 };

struct link;

// No function of a transport blocks. One thread at a time writes to a link; the others run in the thread that polls.
struct transport {
    size_t link_size; // of the transport's own record, which starts as zeros
    // Any thread.
    void (*open)(struct link *link);
    // No write is under way, or will be.
    void (*close)(struct link *link);
    // Optional. Later still, when the other process has ended for certain.
    void (*release)(struct link *link);
    // Returns the bytes taken. If that is not all, `poll` calls link_resume once there is room.
    size_t (*write)(struct link *link, const struct parts *parts);
    // Only if a write costs next to nothing: writes the whole of a message without bulk, or returns false.
    bool (*write_short)(struct link *link, const void *head, uint32_t size);
    // Returns the bytes stored, or -1 with errno set, to 0 if the other end has closed.
    ssize_t (*read)(struct link *link, const struct parts *parts);
    // Calls link_receive and link_resume for the links that are ready. Returns whether any bytes moved.
    bool (*poll)(void);
    // Optional: whether `poll` has work that may not wake a sleeper any more. Any thread.
    bool (*has_work)(void);
    // Only for links that can go silent, and so need heartbeats: whether it is made, and has nothing to read.
    bool (*is_silent)(struct link *link);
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
    uint32_t life;       // of that process
    atomic_bool dropped; // nothing more is sent or delivered
    struct link *earlier;
    atomic_bool heard;
    int silent_ticks;
    struct inbox inbox;
    struct outbox outbox;
};

// links.c

struct peer {
    struct link *_Atomic link; // NULL until it is needed
    _Atomic uint32_t life;
    struct link *earlier; // a list of those to its earlier lives
};

extern struct peer *peers;
extern struct links_setup links_setup;

struct link *link_create(int process);

static inline struct link *link_to(int process)
{
    struct link *link = atomic_load_explicit(&peers[process].link, memory_order_acquire);
    return LIKELY(link) ? link : link_create(process);
}

// For a process that asks for a link. Returns NULL if it is dropped, or either end is in another life by now.
struct link *link_from(int process, uint32_t life, uint32_t own_life);

// Drops the link and has the user process told. Any thread.
void link_break(struct link *link, const char *cause);

// traffic.c

void traffic_add(const struct transport *transport);

// outbox.c

// With a head of size 0, this sends a heartbeat.
void link_send(struct link *link, const void *head, size_t head_size, struct bulk *bulk);

// Writes what waits, or gives it up if the link is dropped. Returns whether any bytes moved.
bool link_resume(struct link *link);

// For a dropped link.
void link_await_writer(struct link *link);
void link_free_outbox(struct link *link);

bool links_flush(void);
bool links_have_unsent(void);

// inbox.c

// Reads and delivers what has arrived. Returns whether there was anything.
bool link_receive(struct link *link);

// Delivers bytes from where they lie, or returns false because they have to be read.
bool link_receive_in_place(struct link *link, const char *bytes, size_t size);

void link_abandon_inbox(struct link *link);
