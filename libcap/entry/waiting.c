#include "waiting.h"

#include "base/float_mode.h"
#include "schedule/saving.h"
#include "shared/hints.h"
#include "shared/values.h"
#include "start.h"

#include <errno.h>
#include <stdio.h>

// Each of the program's threads keeps its last failure, for cap_error.
static pthread_key_t last_failure;
static pthread_once_t last_failure_once = PTHREAD_ONCE_INIT;

static THREAD_LOCAL cap_rt_watch *watched;

static void forget_failure(void *memory)
{
    struct failure *failure = memory;
    if (failure) {
        free(failure->text);
        free(failure->where);
    }
    free(failure);
}

static void create_key(void)
{
    pthread_key_create(&last_failure, forget_failure);
}

static struct failure *failure_of_this_thread(void)
{
    pthread_once(&last_failure_once, create_key);
    return pthread_getspecific(last_failure);
}

const char *cap_error(void)
{
    const struct failure *failure = failure_of_this_thread();
    return failure ? failure->text : "";
}

const char *cap_error_where(void)
{
    const struct failure *failure = failure_of_this_thread();
    return failure ? failure->where : "";
}

int cap_error_kind(void)
{
    const struct failure *failure = failure_of_this_thread();
    return failure ? failure->kind : 0;
}

bool is_watching(void)
{
    return watched && !activity.station;
}

void watch_refuse(cap_rt_watch *watch, char *text)
{
    watch->failure = (struct failure){.kind = cap_failed, .where = describe_origin(&watch->origin)};
    watch->failure.text = text;
}

bool watch_enter(cap_rt_watch *watch)
{
    const char *obstacle = is_watching() ? "an `every` block cannot `call`, or run a `parallel for`" : start_for_call();
    if (obstacle) {
        watch_refuse(watch, format_text("%s", obstacle));
        return false;
    }
    calls_enter();
    watch->is_entered = true;
    values_send_changes();
    return true;
}

bool watch_set_period(cap_rt_watch *watch, double seconds)
{
    if (!(seconds > 0)) {
        watch_refuse(watch, format_text("every (%g) needs a time above 0", seconds));
        return false;
    }
    watch->period = (uint64_t)(MIN(seconds, 1e9) * 1e9);
    watch->next_turn = clock_ns() + watch->period;
    return true;
}

// Returns the envelope to send: the saved one, on its way to its home, if that can go on under this map.
static struct envelope *resume_saved(cap_rt_watch *watch, struct envelope *fresh, bytes_token *saved)
{
    bool suits = suits_counts(saved);
    struct envelope *input = suits ? load_input(saved, fresh) : NULL;
    const char *path = checkpoint_path(watch->checkpoint), *name = program_invocation_short_name;
    if (!input) {
        fprintf(stderr, "%s: the checkpoint %s %s, so %s starts afresh\n", name, path,
                suits ? "names a thread that this map does not have"
                      : "has work that was cut by cap_count, for another number of threads",
                watch->origin.operation);
        cap_delete(saved);
        return fresh;
    }
    fprintf(stderr, "%s: %s goes on from the checkpoint %s\n", name, watch->origin.operation, path);
    input->cause = fresh->cause;
    envelope_free(fresh);
    if (!address_to_home(input)) {
        cap_delete(saved);
        bury(input);
        return NULL;
    }
    cap_delete(input->token);
    input->token = saved;
    input->kind = ENVELOPE_RESUMED;
    return input;
}

void watch_launch(cap_rt_watch *watch, struct envelope *envelope, struct call_identity *identity, void *attachment)
{
    bytes_token *saved = NULL;
    char *problem = NULL;
    if (identity)
        watch->checkpoint = checkpoint_open(identity, &saved, &problem);
    if (envelope->step->owner->may_retry)
        watch->hints = hints_note();
    if (!problem && !(watch->call = call_open(watch->origin, watch->hints)))
        problem = format_text("more than %d calls are in progress at once", MAX_CALLS);
    if (!watch->call) {
        watch_refuse(watch, problem);
        envelope_free(envelope);
        cap_delete(saved);
        return;
    }
    envelope->call = watch->id = watch->call->id;
    envelope->float_mode = float_mode_get();
    envelope->cause = watch->begin = observing ? observe_call_begin(watch->operation) : 0;
    call_attachments[envelope->call % MAX_CALLS] = attachment;
    if (watch->checkpoint)
        checkpoint_watch(watch->checkpoint, envelope->call);

    activity.is_in_schedule = true;
    if (saved)
        envelope = resume_saved(watch, envelope, saved);
    if (envelope && (envelope->step->leaf || envelope->kind == ENVELOPE_RESUMED) && envelope->to != NO_NODE)
        send_to_thread(envelope);
    else if (envelope)
        advance(envelope);
    activity.is_in_schedule = false;
    send_now();
}

int cap_rt_wait(cap_rt_watch *watch)
{
    if (!watch->call)
        return 0;
    if (watched == watch)
        values_check_globals();
    watched = NULL;
    if (executor_await(&watch->call->is_over, watch->next_turn))
        return 0;
    watched = watch;
    watch->next_turn = MAX(watch->next_turn + watch->period, clock_ns() + watch->period / 2);
    return 1;
}

void cap_cancel(void)
{
    if (!is_watching())
        die(STATUS_FAILED, "cap_cancel is used outside an `every` block; in a leaf, split or merge, use cap_fail");
    if (!watched->is_cancelled)
        report_failure(watched->id, cap_cancelled, format_text("cancelled"), describe_origin(&watched->origin));
    watched->is_cancelled = true;
}

static void *collect_answer(cap_rt_watch *watch)
{
    struct envelope *answer;
    executor_await(&watch->call->is_over, NO_DEADLINE);
    watch->failure = call_close(watch->call, &answer);
    if (observing)
        observe_call_end(watch->begin, answer ? answer->cause : 0);
    if (watch->is_cancelled && watch->failure.kind != cap_cancelled) {
        forget_failure(memcpy(allocate_zeroed(1, sizeof watch->failure), &watch->failure, sizeof watch->failure));
        watch->failure = (struct failure){cap_cancelled, format_text("cancelled"), describe_origin(&watch->origin)};
    }
    void *output = NULL;
    if (answer && !watch->failure.text) {
        output = answer->token;
        answer->token = NULL;
    }
    if (answer)
        envelope_free(answer);
    return output;
}

static OUT_OF_LINE int run_else(cap_rt_watch *watch)
{
    if (observing && !watch->is_nested)
        observe_incident(watch->failure.kind == cap_cancelled ? INCIDENT_CANCELLED : INCIDENT_FAILURE,
                         watch->failure.text);
    struct failure *kept = memcpy(allocate_zeroed(1, sizeof *kept), &watch->failure, sizeof *kept);
    if (!watch->origin.has_else && !watch->is_nested)
        die_of(*kept);
    forget_failure(failure_of_this_thread());
    pthread_setspecific(last_failure, kept);
    return watch->origin.has_else;
}

int watch_finish(cap_rt_watch *watch, void **output)
{
    void *token = watch->call ? collect_answer(watch) : NULL;
    if (output)
        *output = token;
    if (watch->checkpoint)
        checkpoint_close(watch->checkpoint, !watch->failure.text);
    if (watch->hints)
        hints_restore(watch->hints);
    if (watch->is_entered)
        calls_leave();
    free(watch->work);
    return watch->failure.text ? run_else(watch) : 0;
}

int cap_rt_end(cap_rt_watch *watch, void **output)
{
    cap_rt_watch ended = *watch;
    free(watch);
    return watch_finish(&ended, output);
}

void cap_rt_publish(cap_rt_shared *shared, const void *value, const char *file, int line)
{
    if (works_for_a_call() || is_watching())
        die(STATUS_FAILED, "%s:%d: cap_publish(%s) waits for the calls in progress, so %s cannot use it", file, line,
            shared->name, is_watching() ? "an `every` block" : "a leaf, split, merge, loop body or schedule");
    if (layout.self != USER_PROCESS)
        die(STATUS_FAILED, "%s:%d: only the process that runs main can cap_publish(%s)", file, line, shared->name);
    calls_exclude();
    if (shared->kind == cap_rt_hint)
        hint_publish(shared, value);
    else
        values_publish_token(shared, (void *)value);
    calls_admit();
}
