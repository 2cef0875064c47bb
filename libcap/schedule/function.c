#include "function.h"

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
    if (!works_for_a_call())
        die(STATUS_FAILED, "%s:%d: %s (cap_fail outside a leaf, split, merge or loop body has no call to fail)", file,
            line, text);
    activity.failure = text;
    activity.failure_line = line;
    activity.where = activity.function ? describe_place(activity.station->node, activity.function, file, line) : NULL;
}

bool fail_current_work(const char *text)
{
    if (activity.function)
        FAIL_FUNCTION("%s", text);
    else if (works_for_a_call())
        cap_rt_fail("", 0, "%s", text);
    return works_for_a_call();
}

void function_report_failure(void)
{
    char *text = activity.failure;
    activity.failure = NULL;
    report_failure(activity.envelope->call, cap_failed, text, activity.where);
}

void expression_report_failure(struct envelope *envelope)
{
    char *text = activity.failure;
    activity.failure = NULL;
    int line = activity.failure_line ? activity.failure_line : envelope->step->source.line;
    report_failure(envelope->call, cap_failed, text, activity.where ? activity.where : describe_step(envelope, line));
}

void check_part_is_new(void **part, const void *input, const void *previous)
{
    if (LIKELY(!*part || (*part != input && *part != previous)))
        return;
    FAIL_FUNCTION("%s gave its %s as a part: a part is a new token, from cap_new or cap_copy", activity.function->name,
                  *part == input ? "input" : "previous part");
    *part = NULL;
}

bool call_split(const cap_rt_branch *branch, void *scope, void *input, void *previous, void **part, int *again)
{
    if (branch->split_kind != cap_rt_split_function) {
        if (branch->split_kind != cap_rt_split_void)
            *part = branch->split_kind == cap_rt_split_copy ? token_copy(input) : token_share(input);
        return true;
    }
    *again = branch->split(scope, input, previous, part);
    check_part_is_new(part, input, previous);
    return *part;
}

int cap_is_cancelled(void)
{
    if (activity.stop && atomic_load_explicit(activity.stop, memory_order_relaxed))
        return 1;
    return activity.function && activity.envelope && call_has_failed(activity.envelope->call);
}

void *cap_rt_self(const char *type)
{
    if (UNLIKELY(!activity.station))
        die(STATUS_FAILED, "cap_self(%s) is used outside any CAP thread", type);
    if (UNLIKELY(activity.function && activity.function->has_no_thread))
        die(STATUS_FAILED,
            "%s:%d: cap_self(%s) is used in %s, but a split or merge of `reduce` runs on no thread in particular",
            activity.function->operation->file, activity.function->line, type, activity.function->name);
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

bool describe_current_work(const char **thread, const char **function)
{
    if (!activity.station || !activity.function)
        return false;
    *thread = cap_thread_name();
    *function = activity.function->name;
    return true;
}
