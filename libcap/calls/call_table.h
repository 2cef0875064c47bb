// The calls in progress. They all start and end in the user process, and any process may fail one.
#pragma once

#include "executor/executor.h"
#include "schedule/failure.h"

struct failure {
    int kind; // for cap_error_kind
    char *text, *where;
};

// What a `call` or `parallel for` statement says of itself.
struct call_origin {
    const char *instance; // NULL for a loop
    const char *operation, *file;
    int line;
    bool has_else;
};

// Apart from `is_over`, it belongs to the table until that is raised.
struct call {
    call_id id;
    struct call_origin origin;
    struct envelope *answer;
    struct failure failure;
    bool is_abandoned, has_ended, has_seen_loss;
    uint16_t round;
    struct hint_values *hints; // as they were at its start, if it may retry
    signal_word is_over;
    struct call *next_free;
};

void calls_start(void);

// Every call and loop lies between these, and cap_publish between the second pair.
void calls_enter(void);
void calls_leave(void);
void calls_exclude(void);
void calls_admit(void);

// NULL if there are too many.
struct call *call_open(struct call_origin origin, struct hint_values *hints);

// Once it is over. Returns its failure, and gives the caller the answer if there is one.
struct failure call_close(struct call *call, struct envelope **answer);

char *describe_origin(const struct call_origin *origin);
_Noreturn void die_of(struct failure failure);

bool calls_are_in_progress(void);

// No call has used a later slot.
uint32_t calls_slots_used(void);

// For recovery

void calls_note_loss(void);

// A lost process held some of the call's envelopes at the stamp's depth. Gives the stamp before which they are to be
// abandoned, or returns false if the call is over. At depth 0 the call fails, and without an `else` the program ends.
bool call_suffer(struct stamp *stamp, const char *cause);

// When none of its abandoned functions is running any more: lets a call that has failed return. For one that goes on,
// calls `rewind` with its hints.
void call_recover(call_id id, void (*rewind)(struct hint_values *hints));
