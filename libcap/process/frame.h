// Frames: what the user process and a worker tell each other about the worker's life, apart from any token.
// They travel over a socket pair, through ssh, or by MPI. The worker's parent may act on some, and send some.
#pragma once

#include "transport/buffer.h"
#include "transport/links.h"

// Part of the keeper's greeting and of `struct hello`. It changes whenever frames or links do.
#define PROTOCOL_VERSION 2

enum frame_type {
    // From a worker
    FRAME_HELLO, // struct hello
    FRAME_LINKED,
    FRAME_NEWS_HEARD,  // uint32_t number
    FRAME_PONG,        // struct pong
    FRAME_LINK_BROKEN, // struct broken_link, then the cause
    FRAME_CRASHED,     // what happened, as text
    FRAME_EXIT,        // int32_t status
    FRAME_STOPPED,
    FRAME_OBSERVATIONS, // a chunk of observe_export; an empty one is the last
    // From a worker or its parent
    FRAME_FAILED, // why it cannot go on, as text
    FRAME_STDOUT, // bytes
    FRAME_STDERR, // bytes
    FRAME_STARTED,
    FRAME_ENDED, // int32_t wait status, or UNKNOWN_STATUS
    FRAME_CPUS,  // int32_t, of its host
    // Both ways
    FRAME_NOTE, // for links_hear; from a worker, after the int32_t process that it is for
    // To a worker
    FRAME_SETUP,     // struct setup, then the layout
    FRAME_NEWS,      // struct news
    FRAME_GO,        // the routes, if they have changed
    FRAME_HEARTBEAT, // uint64_t time of sending; asks for a pong
    FRAME_PING,      // the same, but it does not count as a tick of the clock that measures silence
    FRAME_ALIVE,     // to a rank, whether or not the run has been launched
    FRAME_HOLD,      // see interrupt.h
    FRAME_STOP,
    FRAME_EXPORT, // asks for the next FRAME_OBSERVATIONS
    FRAME_DISMISS,
    // To a worker's parent
    FRAME_ORDER,     // see keeper.h
    FRAME_WIND_DOWN, // a keeper is to leave with its last worker; back from its site, it has left
    FRAME_CREDIT,    // int32_t bytes of output that have been written
    FRAME_KILL,
};

enum { UNKNOWN_STATUS = -1, MAX_FRAME_SIZE = 1 << 30 };

// A worker's output is held up while this much of it is on its way.
enum { OUTPUT_WINDOW = 256 << 10 };

struct frame {
    enum frame_type type;
    int process; // the worker that it is from or for
    const void *payload;
    size_t size;
};

struct frame_header {
    uint32_t size;
    uint16_t type, process;
};

struct hello {
    uint64_t protocol, fingerprint;
    uint64_t machine; // as in hosts.h
};

struct setup {
    unsigned char secret[SECRET_SIZE];
    uint32_t life, has_last_words;
    uint64_t stack_size;
};

// That a process is lost, or is back.
struct news {
    uint32_t number;
    int32_t process;
    uint32_t life, is_back;
};

struct broken_link {
    int32_t process;
    uint32_t life;
};

struct pong {
    uint64_t asked, answered; // by the user process's clock, and by the worker's
};

typedef void frame_handler(const struct frame *frame);

void frame_encode(struct buffer *into, const struct frame *frame);

// Adds bytes to those of an unfinished frame and hands on each whole one. Returns false if they cannot be frames.
bool frames_decode(struct buffer *pending, const void *bytes, size_t size, frame_handler *handle);

// Copies the start of the payload. Returns false if it is too short.
bool frame_read(const struct frame *frame, void *value, size_t size);

// The payload from `start` on as a string, which the caller frees.
char *frame_text(const struct frame *frame, size_t start);

// Hands on a frame whose payload is `text`, and frees that.
void frame_hand_text(frame_handler *handle, enum frame_type type, int process, char *text);
