#include "leaf.h"

#include "failure.h"
#include "function.h"
#include "interpreter.h"

#include <stdlib.h>

// A leaf that finishes later. All the tickets of one leaf are this one record.
struct cap_ticket {
    atomic_uint holds; // one for each ticket, and one for the leaf
    atomic_bool failed;
    struct stamp stamp;
    uint32_t thread;
    const struct function *function;
    struct envelope *envelope; // still with the input
    void *output;
    uint64_t returned_at; // when observing
    struct cap_ticket *next, **link;
};

struct watcher {
    void (*then)(void *);
    void *context;
    struct watcher *next;
};

static struct {
    pthread_mutex_t lock;
    struct cap_ticket *first;
    struct watcher *watchers;
} outstanding = {.lock = PTHREAD_MUTEX_INITIALIZER};

static OUT_OF_LINE void fail_leaf(call_id call, uint32_t thread, const struct function *leaf, char *text)
{
    report_failure(call, cap_failed, text, describe_place(thread, leaf, leaf->operation->file, leaf->line));
}

static bool lies_inside(const void *output, const void *input, const cap_rt_operation *operation)
{
    if (output == input)
        return operation->input->size != operation->output->size;
    return input && (uintptr_t)output - (uintptr_t)input < operation->input->size;
}

bool leaf_take_output(struct envelope *envelope, void *output, bool succeeded)
{
    const struct function *leaf = envelope->step->leaf;
    const cap_rt_operation *operation = envelope->step->source.operation;
    const char *fault = NULL;
    if (!operation->output) {
        output = NULL;
    } else if (UNLIKELY(!output)) {
        fault = "left its output NULL: set it to a";
    } else if (UNLIKELY(lies_inside(output, envelope->token, operation))) {
        fault = "gave a member of its input as its output: set it to a whole";
        output = NULL;
    }
    if (UNLIKELY(fault) && succeeded)
        fail_leaf(envelope->call, envelope->holder, leaf,
                  format_text("%s %s %s token", leaf->name, fault, operation->output->name));

    if (output != envelope->token && envelope->token)
        cap_delete(envelope->token);
    envelope->token = output;
    envelope->step = envelope->step->next;
    return succeeded && !fault;
}

static void finish_leaf(struct envelope *envelope, void *output, bool succeeded)
{
    const cap_rt_type *type = envelope->step->source.operation->output;
    if (UNLIKELY(!leaf_take_output(envelope, output, succeeded))) {
        bury(envelope);
        return;
    }
    if (type && UNLIKELY(type->field_count || type->size >= 1 << 10) && envelope->home != NO_NODE)
        envelope_note_size(envelope, token_measure(output).owned);
    advance(envelope);
}

OUT_OF_LINE void leaf_finish_later(struct envelope *envelope, void *output, bool succeeded)
{
    cap_ticket *ticket = activity.held;
    activity.held = NULL;
    ticket->envelope = envelope;
    ticket->output = output;
    ticket->returned_at = UNLIKELY(observing) ? clock_ns() : 0;
    if (!succeeded)
        atomic_store(&ticket->failed, true);
    adopt_ticket(ticket);
}

static void run_leaf_with(struct station *station, struct envelope *envelope, const void *parameters)
{
    const struct step *step = envelope->step;
    void *output = NULL;
    size_t bytes = UNLIKELY(observing) ? token_measure(envelope->token).bytes : 0;
    function_begin(step->leaf, envelope);
    step->source.operation->leaf(station->variables, parameters, envelope->token, &output);
    if (UNLIKELY(observing))
        envelope->cause =
            function_observe((struct event){.role = step->form == FORM_EVERY_THREAD ? ROLE_EACH : ROLE_PLAIN,
                                            .any_thread = envelope->to_any,
                                            .bytes = bytes,
                                            .cause = envelope->cause});
    bool succeeded = function_end();
    if (LIKELY(!activity.held))
        finish_leaf(envelope, output, succeeded);
    else
        leaf_finish_later(envelope, output, succeeded);
}

static HOT_LOOP void run_leaf_with_arguments(struct station *station, struct envelope *envelope)
{
    const cap_rt_step *step = &envelope->step->source;
    _Alignas(16) unsigned char parameters[step->operation->parameters_size + 1];
    step->arguments(scope_of(envelope), envelope->token, parameters);
    if (UNLIKELY(expression_has_failed(envelope)))
        bury(envelope);
    else
        run_leaf_with(station, envelope, parameters);
}

void leaf_run(struct station *station, struct envelope *envelope)
{
    if (envelope->step->source.arguments)
        run_leaf_with_arguments(station, envelope);
    else // A direct call has put its parameters in the scope.
        run_leaf_with(station, envelope, scope_of(envelope));
}

cap_ticket *ticket_take(const char *user)
{
    if (!activity.function || !activity.function->operation->leaf)
        die(STATUS_FAILED, "%s is used outside a leaf operation", user);
    if (!activity.held) {
        cap_ticket *ticket = activity.held = block_allocate(sizeof *ticket);
        *ticket = (cap_ticket){.holds = 1,
                               .stamp = stamp_of(activity.envelope),
                               .thread = activity.station->node,
                               .function = activity.function};
        pthread_mutex_lock(&outstanding.lock);
        ticket->link = &outstanding.first;
        if ((ticket->next = outstanding.first))
            ticket->next->link = &ticket->next;
        outstanding.first = ticket;
        pthread_mutex_unlock(&outstanding.lock);
    }
    atomic_fetch_add(&activity.held->holds, 1);
    return activity.held;
}

cap_ticket *cap_defer(void)
{
    return ticket_take("cap_defer");
}

// Tells the watchers if their wait is over, and unlocks.
static void unlock_outstanding(void)
{
    struct watcher *watcher = outstanding.watchers;
    for (const cap_ticket *ticket = outstanding.first; ticket && watcher; ticket = ticket->next)
        if (is_abandoned(ticket->stamp))
            watcher = NULL;
    if (watcher)
        outstanding.watchers = NULL;
    pthread_mutex_unlock(&outstanding.lock);

    for (struct watcher *next; watcher; watcher = next) {
        next = watcher->next;
        watcher->then(watcher->context);
        free(watcher);
    }
}

void when_abandoned_tickets_end(void (*then)(void *), void *context)
{
    struct watcher *watcher = allocate_zeroed(1, sizeof *watcher);
    pthread_mutex_lock(&outstanding.lock);
    *watcher = (struct watcher){then, context, outstanding.watchers};
    outstanding.watchers = watcher;
    unlock_outstanding();
}

OUT_OF_LINE void ticket_release(cap_ticket *ticket)
{
    if (atomic_fetch_sub(&ticket->holds, 1) > 1)
        return;
    if (UNLIKELY(observing))
        ticket->envelope->cause =
            observe_wait(ticket->thread, ticket->function, ticket->envelope->cause, ticket->returned_at);
    struct activity interrupted = activity;
    activity = (struct activity){.station = interrupted.station, .is_in_schedule = true};
    finish_leaf(ticket->envelope, ticket->output, !atomic_load(&ticket->failed));
    activity = interrupted;
    pthread_mutex_lock(&outstanding.lock);
    if ((*ticket->link = ticket->next))
        ticket->next->link = ticket->link;
    unlock_outstanding();
    block_free(ticket, sizeof *ticket);
}

struct envelope *ticket_envelope(const cap_ticket *ticket)
{
    return ticket->envelope;
}

bool ticket_is_awaited(const cap_ticket *ticket)
{
    return atomic_load(&ticket->holds) > 1;
}

void cap_resume(cap_ticket *ticket, const char *failure)
{
    if (!ticket)
        die(STATUS_FAILED, "cap_resume is given a NULL ticket");
    if (failure && !atomic_exchange(&ticket->failed, true))
        fail_leaf(ticket->stamp.call, ticket->thread, ticket->function, format_text("%s", failure));
    resume_ticket(ticket);
}
