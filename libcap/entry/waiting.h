// What `call` and `parallel for` share: starting a call, waiting for it with or without `every`, and its failure.
#pragma once

#include "calls/call_table.h"
#include "survival/checkpoints.h"

struct cap_rt_watch {
    struct call_origin origin;
    const cap_rt_operation *operation;
    struct call *call; // NULL if it was refused, or ran as a plain loop
    call_id id;
    struct failure failure;
    bool is_entered; // calls_enter
    bool is_nested;  // in a function of another call, which has been failed in its place
    bool is_cancelled;
    uint64_t period, next_turn;
    struct hint_values *hints;
    struct checkpoint *checkpoint;
    event_id begin;
    void *work; // a loop's
};

// Starts the runtime, and brings shared values up to date. Returns false, with the watch failed, if no call can be
// made.
bool watch_enter(cap_rt_watch *watch);

// Fails a call that has not begun. Takes the text over.
void watch_refuse(cap_rt_watch *watch, char *text);

// Sends the call's first envelope on its way, or in its place the one in a checkpoint. Takes over both that and the
// identity, which is NULL unless the call may be saved.
void watch_launch(cap_rt_watch *watch, struct envelope *envelope, struct call_identity *identity, void *attachment);

// Fails the call, and returns false, unless `seconds` is above 0.
bool watch_set_period(cap_rt_watch *watch, double seconds);

// Waits for the end. Returns whether the `else` block is to run.
int watch_finish(cap_rt_watch *watch, void **output);

// Whether this thread is in an `every` block.
bool is_watching(void);
