// --cap-stats, --cap-trace and --cap-report: what the runtime tells them, and how their data reaches the user process.
#pragma once

#include "program.h"

// Whether any of the three is on. The runtime records nothing otherwise.
extern bool observing;

// Names an event in any process. 0 is none.
typedef uint64_t event_id;

// One run of a leaf, split or merge. `void` splits and merges count too, so chains of causes have no gaps.
struct event {
    const struct function *function;
    uint32_t thread;     // its node
    bool any_thread;     // it came through [*], so any element of the array could have run it
    bool flow_control;   // a split or merge of a construct with flow_control
    uint64_t start, end; // clock_ns()
    uint64_t bytes;      // of the token that a leaf or merge takes, or that a split makes
    // What it had to wait for, besides its thread. A leaf: what made its input. A split: the split before it, or what
    // made the construct's input; and the merge that freed its flow_control slot. A merge: what made its part; and
    // the merge before it. A construct's result is made by its last merge, or see observe_join.
    event_id cause, second_cause;
};

// In each process, once the layout is known and before any function runs.
void observe_start(void);

// On the OS thread that ran it. Calls for one CAP thread are never concurrent.
event_id observe_function(const struct event *event);

// On a construct's home, when its last function was a split: names the moment when that and its last merge were done.
event_id observe_join(uint32_t thread, event_id last_split, event_id last_merge);

// On the calling thread. A call's first function has the first one's result as its cause.
event_id observe_call_begin(const cap_rt_operation *operation);
void observe_call_end(event_id begin, event_id cause);

// A token leaves for another process. Any thread calls this.
void observe_send(int process, uint64_t bytes);

// At the end, a worker exports until it gets 0, while functions may still be running. The user process imports each
// chunk, in order for one worker, and gives `offset`, which added to that worker's clock_ns() gives its own.
size_t observe_export(void *chunk, size_t capacity);
void observe_import(int process, const void *chunk, size_t size);
void observe_align(int process, int64_t offset);
