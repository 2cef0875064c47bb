#include "call_table.h"

#include "messages/request.h"
#include "schedule/surroundings.h"
#include "shipping/shipping.h"

#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    uint64_t made;
    uint32_t slots_used, open;
    struct call *free;
} calls = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct call slots[MAX_CALLS];

// Writers go first, or a server's endless calls would keep cap_publish waiting.
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

// Only a shared value can be published.
void calls_enter(void)
{
    if (program.shared_count)
        pthread_rwlock_rdlock(&gate);
}

void calls_leave(void)
{
    if (program.shared_count)
        pthread_rwlock_unlock(&gate);
}

void calls_exclude(void)
{
    pthread_rwlock_wrlock(&gate);
}

void calls_admit(void)
{
    pthread_rwlock_unlock(&gate);
}

char *describe_origin(const struct call_origin *origin)
{
    if (!origin->instance)
        return format_text("Loop, in %s, at %s:%d", origin->operation, origin->file, origin->line);
    return format_text("%s, in the call of %s, at %s:%d", origin->instance, origin->operation, origin->file,
                       origin->line);
}

void die_of(struct failure failure)
{
    die(STATUS_FAILED, "%s\n    on %s", failure.text, failure.where);
}

struct call *call_open(struct call_origin origin, struct hint_values *hints)
{
    pthread_mutex_lock(&calls.lock);
    struct call *call = calls.free;
    if (call)
        calls.free = call->next_free;
    else if (calls.slots_used < MAX_CALLS)
        call = &slots[calls.slots_used++];
    if (call)
        *call =
            (struct call){.id = ++calls.made * MAX_CALLS + (call_id)(call - slots), .origin = origin, .hints = hints};
    calls.open += call != NULL;
    pthread_mutex_unlock(&calls.lock);
    return call;
}

static void fail_for_loss(struct call *call, const char *cause)
{
    if (!call->failure.text)
        call->failure = (struct failure){cap_lost, format_text("%s", cause), describe_origin(&call->origin)};
}

struct failure call_close(struct call *call, struct envelope **answer)
{
    // The text of a failure may be behind its tombstone, or may have been lost with the process that sent it.
    bool is_tombstone = call->answer && call->answer->kind == ENVELOPE_TOMBSTONE;
    pthread_mutex_lock(&calls.lock);
    if (is_tombstone && !call->failure.text) {
        pthread_mutex_unlock(&calls.lock);
        request_and_wait((struct request){.kind = REQUEST_NOTHING, .process = EVERY_PROCESS});
        pthread_mutex_lock(&calls.lock);
        fail_for_loss(call, atomic_load(&latest_loss));
    }
    struct failure failure = call->failure;
    *answer = call->answer;
    call->id = 0;
    call->next_free = calls.free;
    calls.free = call;
    calls.open--;
    pthread_mutex_unlock(&calls.lock);
    return failure;
}

bool calls_are_in_progress(void)
{
    pthread_mutex_lock(&calls.lock);
    bool are = calls.open > 0;
    pthread_mutex_unlock(&calls.lock);
    return are;
}

uint32_t calls_slots_used(void)
{
    pthread_mutex_lock(&calls.lock);
    uint32_t used = calls.slots_used;
    pthread_mutex_unlock(&calls.lock);
    return used;
}

// Returns the call with the lock held, or NULL if it has been closed.
static struct call *lock_call(call_id id)
{
    struct call *call = &slots[id % MAX_CALLS];
    pthread_mutex_lock(&calls.lock);
    if (id && call->id == id)
        return call;
    pthread_mutex_unlock(&calls.lock);
    return NULL;
}

static void end_and_unlock(struct call *call, bool ends)
{
    ends &= !call->has_ended;
    call->has_ended |= ends;
    pthread_mutex_unlock(&calls.lock);
    if (ends)
        executor_raise(&call->is_over);
}

// A tombstone and the text of its failure may come from different processes, in either order.
static void unlock_call(struct call *call)
{
    end_and_unlock(call, call->answer && !call->is_abandoned &&
                             (call->answer->kind == ENVELOPE_TOKEN || call->failure.text || call->has_seen_loss));
}

void send_to_caller(struct envelope *envelope)
{
    if (layout.self != USER_PROCESS) {
        ship_envelope(USER_PROCESS, envelope);
        return;
    }
    struct call *call = lock_call(envelope->call);
    bool is_taken = call && !call->is_abandoned;
    if (is_taken)
        call->answer = envelope;
    if (call)
        unlock_call(call);
    if (!is_taken)
        envelope_free(envelope);
}

static void send_failure(call_id id, struct failure failure)
{
    struct outgoing message;
    message_begin(&message, USER_PROCESS, MESSAGE_FAILURE);
    put_number(&message.head, id);
    put_number(&message.head, (uint64_t)failure.kind);
    put_text(&message.head, failure.text);
    put_text(&message.head, failure.where);
    message_send(&message, NULL, NULL);
    send_now();
}

static void broadcast_cancel(call_id id)
{
    struct writer head;
    writer_open(&head);
    put_number(&head, MESSAGE_CANCEL);
    put_number(&head, id);
    message_broadcast(&head);
}

// The user process has the text before the call is cancelled there, since a tombstone may follow at once.
void report_failure(call_id id, int kind, char *text, char *where)
{
    struct failure failure = {kind, text, where};
    struct call *call = layout.self == USER_PROCESS ? lock_call(id) : NULL;
    bool is_first = call && !call->failure.text;
    if (is_first)
        call->failure = failure;
    if (call)
        unlock_call(call);
    if (layout.self != USER_PROCESS)
        send_failure(id, failure);
    cancel_call(id);
    if (is_first) {
        broadcast_cancel(id);
        return;
    }
    free(text);
    free(where);
}

static bool receive_failure(struct message *message)
{
    call_id id = get_number(&message->head);
    int kind = (int)get_below(&message->head, cap_lost + 1);
    const char *text = get_text(&message->head), *where = get_text(&message->head);
    if (!read_whole(&message->head) || layout.self != USER_PROCESS)
        return false;
    report_failure(id, kind, format_text("%s", text), format_text("%s", where));
    return true;
}

static bool receive_cancel(struct message *message)
{
    call_id id = get_number(&message->head);
    if (!read_whole(&message->head) || message->from != USER_PROCESS)
        return false;
    cancel_call(id);
    return true;
}

void calls_start(void)
{
    message_register(MESSAGE_FAILURE, receive_failure);
    message_register(MESSAGE_CANCEL, receive_cancel);
}

void calls_note_loss(void)
{
    for (uint32_t slot = 0, used = calls_slots_used(); slot < used; slot++) {
        pthread_mutex_lock(&calls.lock);
        slots[slot].has_seen_loss = true;
        if (slots[slot].id)
            unlock_call(&slots[slot]);
        else
            pthread_mutex_unlock(&calls.lock);
    }
}

bool call_suffer(struct stamp *stamp, const char *cause)
{
    struct call *call = lock_call(stamp->call);
    if (!call)
        return false;
    bool goes_on = !call->has_ended && !call->is_abandoned;
    if (goes_on && (stamp->depth == 0 || call->failure.text || call->round == MAX_ROUND - 1)) {
        stamp->depth = 0;
        call->is_abandoned = true;
        fail_for_loss(call, cause);
    }
    stamp->round = call->round += goes_on;
    struct failure fatal = call->is_abandoned && !call->origin.has_else ? call->failure : (struct failure){0};
    pthread_mutex_unlock(&calls.lock);
    // Not when the survivors' functions have returned, which may take minutes.
    if (fatal.text)
        die_of(fatal);
    return goes_on;
}

void call_recover(call_id id, void (*rewind)(struct hint_values *hints))
{
    struct call *call = lock_call(id);
    if (!call)
        return;
    if (!call->is_abandoned && !call->has_ended)
        rewind(call->hints);
    end_and_unlock(call, call->is_abandoned);
}
