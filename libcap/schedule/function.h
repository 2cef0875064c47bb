// Running one of the program's own functions, and what it may ask about itself meanwhile.
#pragma once

#include "failure.h"
#include "station.h"
#include "surroundings.h"

struct activity {
    struct station *station;
    struct function *function;
    const struct envelope *envelope; // that it works for
    uint64_t start;                  // when observing
    char *failure, *where;           // from the first cap_fail; an expression's has no `where` yet
    int failure_line;
    bool is_in_schedule;     // though on no thread: a caller or a ticket's holder is advancing an envelope
    struct cap_ticket *held; // of a leaf that will finish later
    atomic_bool *stop;       // of a `parallel for` that runs outside any call
};

extern THREAD_LOCAL struct activity activity;

static inline bool works_for_a_call(void)
{
    return activity.station || activity.is_in_schedule;
}

static inline void function_begin(struct function *function, const struct envelope *envelope)
{
    pace_begin(function);
    activity.function = function;
    activity.envelope = envelope;
    if (UNLIKELY(layout.process_count > 1))
        atomic_store_explicit(&activity.station->working_for, stamp_as_word(envelope), memory_order_release);
    if (UNLIKELY(observing))
        activity.start = observe_begin(activity.station->node, function);
}

// Just before function_end: records this run, given the event's bytes, flags and causes.
event_id function_observe(struct event event);

void function_report_failure(void);

// Returns false if the function has failed its call.
static inline bool function_end(void)
{
    struct function *function = activity.function;
    activity.function = NULL;
    if (UNLIKELY(layout.process_count > 1))
        atomic_store_explicit(&activity.station->working_for, 0, memory_order_release);
    pace_end(function);
    if (LIKELY(!activity.failure))
        return true;
    function_report_failure();
    return false;
}

void expression_report_failure(struct envelope *envelope);

// After any of a schedule's expressions: whether it has failed the call.
static inline bool expression_has_failed(struct envelope *envelope)
{
    if (LIKELY(!activity.failure))
        return false;
    expression_report_failure(envelope);
    return true;
}

// cap_fail on the running function's behalf, at its own line.
#define FAIL_FUNCTION(...) cap_rt_fail(activity.function->operation->file, activity.function->line, __VA_ARGS__)

// Calls a split, or stands in for a built-in one. Returns whether there is a part; `*part` may be NULL even so.
// `*again` is what the function returned.
bool call_split(const cap_rt_branch *branch, void *scope, void *input, void *previous, void **part, int *again);

// Fails the running split if the part is one of the tokens that it was given, and then sets it to NULL.
void check_part_is_new(void **part, const void *input, const void *previous);

// For launch_handlers and layout_handlers.
bool describe_current_work(const char **thread, const char **function);
bool fail_current_work(const char *text);
