#include "function.h"

#include "cancel.h"

#include <stdarg.h>
#include <stdlib.h>

THREAD_LOCAL struct activity activity;

event_id function_observe(struct event event)
{
    event.function = activity.function;
    event.thread = activity.station->node;
    event.start = activity.start;
    event.end = clock_ns();
    return observe_function(&event);
}

void cap_rt_fail(const char *file, int line, const char *format, ...)
{
    if (activity.failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_list(format, arguments);
    va_end(arguments);
    if (!activity.function)
        die(STATUS_FAILED, "%s:%d: %s (cap_fail outside a leaf, split or merge has no call to fail)", file, line, text);
    activity.failure = text;
    activity.where = describe_place(activity.station->node, activity.function, file, line);
}

void *cap_rt_self(const char *type)
{
    if (UNLIKELY(!activity.station))
        die(STATUS_FAILED, "cap_self(%s) is used outside any CAP thread", type);
    const struct node *node = &layout.nodes[activity.station->node];
    if (UNLIKELY(node->type->name != type && strcmp(node->type->name, type) != 0))
        die(STATUS_FAILED, "cap_self(%s) is used on the thread %s, which is a %s", type, node->name, node->type->name);
    return activity.station->variables;
}

int cap_index(void)
{
    return activity.station ? layout.nodes[activity.station->node].index : 0;
}

const char *cap_thread_name(void)
{
    return activity.station ? layout.nodes[activity.station->node].name : "";
}

const char *cap_process_name(void)
{
    return layout.processes ? layout.processes[layout.self].name : "";
}

bool runtime_current_work(const char **thread, const char **function)
{
    if (!activity.station || !activity.function)
        return false;
    *thread = cap_thread_name();
    *function = activity.function->name;
    return true;
}
