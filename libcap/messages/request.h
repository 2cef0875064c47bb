// The user process asks something of every process, itself included, and waits until each has answered or is lost.
#pragma once

#include "messages.h"

enum request_kind {
    REQUEST_NOTHING, // the answer shows that all which a process sent before has arrived
    REQUEST_SHARE,
    REQUEST_LOSS,
    REQUEST_TROUBLE,
    REQUEST_ROUTES,
    REQUEST_SWEEP,
    REQUEST_RESUME,
    REQUEST_SAVE,
    REQUEST_KINDS
};

// Any thread may answer, then or later. `body` lasts until the handler returns.
typedef void request_handler(uint64_t request, struct reader *body);
void request_register(enum request_kind kind, request_handler *handler);

// Closes the writer, which may be NULL.
void request_answer(uint64_t request, struct writer *answer);

enum { EVERY_PROCESS = -1 };

struct request {
    enum request_kind kind;
    int process;                                               // or EVERY_PROCESS
    struct writer *body;                                       // closed by the call; may be NULL
    void (*take_answer)(void *context, struct reader *answer); // may be NULL; calls are never concurrent
    void *context;
};

// Not on a carrier, since it waits.
void request_and_wait(struct request request);

// In the user process: nobody waits for that process any more, until it is alive again.
void requests_give_up_on(int process);
void requests_count_on(int process);

void requests_start(void);
