// --cap-stats, --cap-trace and --cap-report: what the runtime tells them, and how their data reaches the user process.
#pragma once

#include "base/support.h"
#include "program/program.h"

// Whether any of the three is on. The runtime records nothing otherwise.
extern NEARBY bool observing;

// Names an event in any process. 0 is none.
typedef uint64_t event_id;

// What a function ran for, where its kind does not say.
enum event_role {
    ROLE_PLAIN,
    ROLE_RANGE,     // all that one thread did for `indices` indices of a `reduce` or `parallel for`, as one event
    ROLE_COMBINE,   // joins two partial results of those, and needs both causes
    ROLE_EACH,      // a leaf reached through [..]
    ROLE_EXCHANGE,  // a split or merge of a team's collective: `cause` made the token or part that it takes, and
    ROLE_ALLREDUCE, // `second_cause` is what else it needs, such as its own member's last event
    ROLE_HOOK,      // on_start, on_stop or on_restart
    ROLE_COUNT
};

// One run of a leaf, split or merge. `void` splits and merges count too, so chains of causes have no gaps.
struct event {
    const struct function *function;
    uint32_t thread; // its node
    enum event_role role;
    uint64_t indices;    // of a range
    bool any_thread;     // it came through [*], so any element of the array could have run it
    bool flow_control;   // a split or merge of a construct with flow_control
    uint64_t start, end; // clock_ns()
    uint64_t bytes; // of the token that a leaf or merge takes, or that a split makes; what a range reads and writes
    // What it had to wait for, besides its thread. A leaf: what made its input. A split: the split before it, or what
    // made the construct's input; and the merge that freed its flow_control slot. A merge: what made its part; and
    // the merge before it. A construct's result is made by its last merge. For more causes, see observe_join.
    event_id cause, second_cause;
};

// In each process, once the layout is known and before any function runs.
void observe_start(void);

// Just before a function runs, so that one which never returns is seen too. Returns the event's start.
uint64_t observe_begin(uint32_t thread, const struct function *function);

// On the OS thread that ran it. Calls for one CAP thread are never concurrent.
event_id observe_function(const struct event *event);

// Any OS thread may call the next four. `thread` is the node that the event belongs to.

// Names the moment when both are done; either may be 0. Folding it over a list gives an event any number of causes.
event_id observe_join(uint32_t thread, event_id first, event_id second);

// A leaf that returned at `since`, as the event `leaf`, now has its last ticket back.
event_id observe_wait(uint32_t thread, const struct function *function, event_id leaf, uint64_t since);

// A moment in which none of the program's functions runs.
enum mark {
    MARK_DROP,       // a part ends at `drop`
    MARK_VOTE,       // a member learns the outcome of `any` or `all`, which is `number`
    MARK_RETRY,      // part `number`, or the range from there, starts again: make this the cause of its new attempt
    MARK_SAVE,       // a team's members are saved, at collective `number`
    MARK_ROLLBACK,   // they go back to collective `number`, or to the start: likewise their next cause
    MARK_CHECKPOINT, // a call is saved, in `number` bytes
    MARK_RESUME,     // a call goes on from a checkpoint
    MARK_COUNT
};

event_id observe_mark(enum mark mark, uint32_t thread, event_id cause, uint64_t number);

// In the user process, also before observe_start: what the report must say first. Takes a copy of `text`.
enum incident_kind {
    INCIDENT_FAILURE,   // a call failed; `text` is cap_error()
    INCIDENT_CANCELLED, // by cap_cancel()
    INCIDENT_LOSS,      // `text` is the line that names the process and the cause
    INCIDENT_SIGNAL,    // is about to end the program; `text` is its name, "SIGINT"
};

void observe_incident(enum incident_kind kind, const char *text);

// On the calling thread. A call's first function has the first one's result as its cause.
event_id observe_call_begin(const cap_rt_operation *operation);
void observe_call_end(event_id begin, event_id cause);

// In the user process: the runtime has been starting or ending the other processes from `since` until now.
void observe_launching(uint64_t since);

// A token leaves for another process. Any thread calls this.
void observe_send(int process, uint64_t bytes);

// At the end, a worker exports until it gets 0, while functions may still be running. The user process imports each
// chunk, in order for one worker, and gives `offset`, which added to that worker's clock_ns() gives its own.
size_t observe_export(void *chunk, size_t capacity);
void observe_import(int process, const void *chunk, size_t size);
void observe_align(int process, int64_t offset);
