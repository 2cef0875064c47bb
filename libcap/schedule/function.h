// Running one of the program's own functions, and what it may ask about itself meanwhile.
#pragma once

#include "interpreter.h"
#include "surroundings.h"

struct activity {
    struct station *station;
    struct function *function;
    call_id call;
    uint64_t start;          // when observing
    char *failure, *where;   // from the function's first cap_fail
    struct cap_ticket *held; // of a leaf that will finish later
};

extern THREAD_LOCAL struct activity activity;

static inline void function_begin(struct function *function, call_id call)
{
    pace_begin(function);
    activity.function = function;
    activity.call = call;
    if (UNLIKELY(observing))
        activity.start = observe_begin(activity.station->node, function);
}

// Just before function_end: records this run, given the event's bytes, flags and causes.
event_id function_observe(struct event event);

// Returns false if the function has failed its call.
static inline bool function_end(void)
{
    struct function *function = activity.function;
    activity.function = NULL;
    pace_end(function);
    if (LIKELY(!activity.failure))
        return true;
    report_failure(activity.call, activity.failure, activity.where);
    activity.failure = NULL;
    return false;
}

// cap_fail on the running function's behalf, at its own line.
#define FAIL_FUNCTION(...) cap_rt_fail(activity.function->operation->file, activity.function->line, __VA_ARGS__)

// For launch_handlers.
bool runtime_current_work(const char **thread, const char **function);
