#include "call.h"

#include "executor/executor.h"
#include "schedule/cancel.h"
#include "schedule/function.h"
#include "start.h"
#include "wire/messages.h"

#include <stdlib.h>

struct failure {
    char *text, *where;
};

struct call {
    call_id id; // 0 once it is over
    const cap_rt_call_site *site;
    struct envelope *answer;
    struct failure failure;
    bool is_abandoned;
    signal_word is_over;
    struct call *next_free;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t admission;
    bool holds_back;
    uint64_t made;
    uint32_t slots_used;
    struct call *free;
} calls = {.lock = PTHREAD_MUTEX_INITIALIZER, .admission = PTHREAD_COND_INITIALIZER};

static struct call slots[MAX_CALLS];

// Each of the program's threads keeps its last failure, for cap_error.
static pthread_key_t last_failure;
static pthread_once_t last_failure_once = PTHREAD_ONCE_INIT;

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

static char *describe_site(const cap_rt_call_site *site)
{
    return format_text("%s, in the call of %s, at %s:%d", site->instance->name, site->operation->name, site->file,
                       site->line);
}

static _Noreturn void die_of(struct failure failure)
{
    die(STATUS_FAILED, "%s\n    on %s", failure.text, failure.where);
}

static int run_else(const cap_rt_call_site *site, struct failure failure)
{
    if (!site->has_else)
        die_of(failure);
    forget_failure(failure_of_this_thread());
    struct failure *kept = allocate_zeroed(1, sizeof *kept);
    *kept = failure;
    pthread_setspecific(last_failure, kept);
    return 1;
}

static int refuse(const cap_rt_call_site *site, void *input, char *text)
{
    cap_delete(input);
    return run_else(site, (struct failure){text, describe_site(site)});
}

// Waiting here could deadlock, so the call does not run.
static int refuse_inside_function(const cap_rt_call_site *site, void *input)
{
    static const char text[] = "a leaf, split or merge cannot `call`: make the operation a step of the schedule";
    cap_rt_fail(site->file, site->line, "%s", text);
    if (site->has_else)
        return refuse(site, input, format_text("%s", text));
    cap_delete(input);
    return 0;
}

static struct call *open_call(const cap_rt_call_site *site)
{
    pthread_mutex_lock(&calls.lock);
    while (calls.holds_back)
        pthread_cond_wait(&calls.admission, &calls.lock);
    struct call *call = calls.free;
    if (call)
        calls.free = call->next_free;
    else if (calls.slots_used < MAX_CALLS)
        call = &slots[calls.slots_used++];
    if (call)
        *call = (struct call){.id = ++calls.made * MAX_CALLS + (call_id)(call - slots), .site = site};
    pthread_mutex_unlock(&calls.lock);
    return call;
}

static void close_call(struct call *call)
{
    pthread_mutex_lock(&calls.lock);
    call->next_free = calls.free;
    calls.free = call;
    pthread_mutex_unlock(&calls.lock);
}

// Returns the call with the lock held, or NULL if it is over or abandoned.
static struct call *lock_call(call_id id)
{
    struct call *call = &slots[id % MAX_CALLS];
    pthread_mutex_lock(&calls.lock);
    if (id && call->id == id && !call->is_abandoned)
        return call;
    pthread_mutex_unlock(&calls.lock);
    return NULL;
}

// A tombstone and the text of its failure may come from different processes, in either order.
static void unlock_call(struct call *call)
{
    bool is_over = call->answer && (call->answer->kind == ENVELOPE_TOKEN || call->failure.text);
    if (is_over)
        call->id = 0;
    pthread_mutex_unlock(&calls.lock);
    if (is_over)
        executor_raise(&call->is_over);
}

void send_to_caller(struct envelope *envelope)
{
    if (layout.self != USER_PROCESS) {
        message_envelope(USER_PROCESS, envelope);
        return;
    }
    struct call *call = lock_call(envelope->call);
    if (!call) {
        envelope_free(envelope);
        return;
    }
    call->answer = envelope;
    unlock_call(call);
}

void report_failure(call_id id, char *text, char *where)
{
    cancel_call(id);
    struct call *call = layout.self == USER_PROCESS ? lock_call(id) : NULL;
    bool is_first = call && !call->failure.text;
    if (is_first)
        call->failure = (struct failure){text, where};
    if (call)
        unlock_call(call);

    if (is_first) {
        message_cancel(id);
        return;
    }
    if (layout.self != USER_PROCESS)
        message_failure(id, text, where);
    free(text);
    free(where);
}

call_id calls_abandon(const char *text)
{
    struct failure fatal = {0};
    pthread_mutex_lock(&calls.lock);
    calls.holds_back = true;
    for (struct call *call = slots; call < slots + calls.slots_used; call++) {
        if (!call->id)
            continue;
        call->is_abandoned = true;
        if (!call->failure.text)
            call->failure = (struct failure){format_text("%s", text), describe_site(call->site)};
        if (!call->site->has_else)
            fatal = call->failure;
    }
    call_id next = (calls.made + 1) * MAX_CALLS;
    pthread_mutex_unlock(&calls.lock);
    // Not when the survivors' functions have returned, which may take minutes.
    if (fatal.text)
        die_of(fatal);
    return next;
}

void calls_admit_new(void)
{
    pthread_mutex_lock(&calls.lock);
    calls.holds_back = false;
    pthread_cond_broadcast(&calls.admission);
    pthread_mutex_unlock(&calls.lock);
}

void calls_end_abandoned(call_id before)
{
    pthread_mutex_lock(&calls.lock);
    for (struct call *call = slots; call < slots + calls.slots_used; call++) {
        if (call->id && call->id < before) {
            call->id = 0;
            executor_raise(&call->is_over);
        }
    }
    pthread_mutex_unlock(&calls.lock);
}

// Finds the thread that the call names. Returns a message to free if there is none.
static char *find_target(const cap_rt_call_site *site, uint32_t *node)
{
    char *problem = NULL;
    *node = site->instance->root;
    for (const cap_rt_pick *pick = site->picks; site->pick_count && pick < site->picks + site->pick_count && !problem;
         pick++)
        problem = descend(node, pick->member, pick->indexing == cap_rt_index ? pick->index : 0);
    return problem;
}

static void launch(const cap_rt_call_site *site, uint32_t node, struct envelope *envelope)
{
    const struct operation *operation = site->operation->linked;
    envelope_enter(envelope, operation, (struct frame){.node = node}, site->parameters);
    if (operation->leaf) {
        envelope->to = node;
        envelope->to_any = site->pick_count && site->picks[site->pick_count - 1].indexing == cap_rt_any;
        send_to_thread(envelope);
    } else {
        advance(envelope);
    }
    send_now();
}

// Runs the call to its end. Returns its failure, if any.
static struct failure perform(const cap_rt_call_site *site, struct call *call, uint32_t node, void **token)
{
    event_id begin = observing ? observe_call_begin(site->operation) : 0;
    struct envelope *envelope = envelope_new(frame_size(site->operation->linked));
    envelope->token = *token;
    envelope->call = call->id;
    envelope->cause = begin;
    launch(site, node, envelope);
    executor_await(&call->is_over, NO_DEADLINE);

    if (observing)
        observe_call_end(begin, call->answer ? call->answer->cause : 0);
    *token = NULL;
    if (call->answer && !call->failure.text) {
        *token = call->answer->token;
        call->answer->token = NULL;
    }
    if (call->answer)
        envelope_free(call->answer);
    return call->failure;
}

int cap_rt_call(const cap_rt_call_site *site, void *input, void **output)
{
    const cap_rt_operation *operation = site->operation;
    *output = NULL;
    if (!operation->input)
        input = NULL;
    if (activity.station)
        return refuse_inside_function(site, input);
    const char *obstacle = start_for_call();
    if (obstacle)
        return refuse(site, input, format_text("%s", obstacle));
    if (operation->input && !input)
        return refuse(site, NULL, format_text("%s is given NULL for its %s", operation->name, operation->input->name));
    uint32_t node;
    char *problem = find_target(site, &node);
    if (problem)
        return refuse(site, input, problem);
    struct call *call = open_call(site);
    if (!call)
        return refuse(site, input, format_text("more than %d calls are in progress at once", MAX_CALLS));

    struct failure failure = perform(site, call, node, &input);
    close_call(call);
    *output = input;
    return failure.text ? run_else(site, failure) : 0;
}
