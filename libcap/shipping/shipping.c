#include "shipping.h"

#include "ledger.h"
#include "messages/messages.h"
#include "pack.h"
#include "schedule/interpreter.h"
#include "schedule/surroundings.h"

static _Atomic(const char *) *losses;

static struct {
    pthread_mutex_t lock;
    bool is_holding;
    struct envelope *first, **end;
} held = {.lock = PTHREAD_MUTEX_INITIALIZER, .end = &held.first};

const char *loss_of(int process)
{
    return atomic_load(&losses[process]);
}

// Any thread may be reading a cause, so none is ever freed. There are few different ones.
static const char *keep_cause(const char *text)
{
    static char **causes;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(causes[i], text) == 0)
            return causes[i];
    causes = reallocate(causes, count + 1, sizeof *causes);
    return causes[count++] = format_text("%s", text);
}

void shipping_note_loss(int process, const char *text)
{
    text = keep_cause(text);
    atomic_store(&losses[process], text);
    atomic_store(&latest_loss, text);
    pthread_mutex_lock(&held.lock);
    held.is_holding = true;
    pthread_mutex_unlock(&held.lock);
    process_set_alive(process, false);
}

OUT_OF_LINE void fail_for_lost_thread(struct envelope *envelope, int process)
{
    bool goes_to_work =
        envelope->kind == ENVELOPE_TOKEN || envelope->kind == ENVELOPE_RESUMED || envelope->kind == ENVELOPE_COMMISSION;
    if (!goes_to_work) {
        envelope_free(envelope);
        return;
    }
    fail_call_at(envelope, cap_lost, "%s", loss_of(lost_with(process)));
    bury(envelope);
}

// If the routes have changed since the sender looked, it looks again.
static OUT_OF_LINE void hold(struct envelope *envelope)
{
    pthread_mutex_lock(&held.lock);
    bool is_holding = held.is_holding;
    if (is_holding) {
        envelope->next = NULL;
        *held.end = envelope;
        held.end = &envelope->next;
    }
    pthread_mutex_unlock(&held.lock);
    if (!is_holding)
        send_to_thread(envelope);
}

void shipping_release_held(void)
{
    pthread_mutex_lock(&held.lock);
    struct envelope *envelope = held.first;
    held.first = NULL;
    held.end = &held.first;
    held.is_holding = false;
    pthread_mutex_unlock(&held.lock);
    for (struct envelope *next; envelope; envelope = next) {
        next = envelope->next;
        send_to_thread(envelope);
    }
    send_now();
}

static void free_shipped(void *envelope)
{
    envelope_free(envelope);
}

HOT_LOOP void ship_envelope(int process, struct envelope *envelope)
{
    if (UNLIKELY(process < 0)) {
        fail_for_lost_thread(envelope, process);
        return;
    }
    if (UNLIKELY(!ledger_count(envelope, process, LEDGER_SENT))) {
        hold(envelope);
        return;
    }
    struct outgoing message;
    message_begin(&message, process, MESSAGE_ENVELOPE);
    pack_envelope(&message.packing, envelope);
    if (UNLIKELY(observing))
        observe_send(process, written(&message.head) + message.pieces.bytes);
    message_send(&message, free_shipped, envelope);
}

static HOT_LOOP void land_envelope(void *envelope, uint64_t unused, int from, bool whole)
{
    (void)unused;
    if (whole && ledger_count(envelope, from, LEDGER_RECEIVED))
        accept_envelope(envelope, from);
    else
        envelope_free(envelope);
}

static bool receive_envelope(struct message *message)
{
    struct envelope *envelope = message->cargo = unpack_envelope(&message->packing);
    if (!envelope)
        return false;
    message->landed = land_envelope;
    if (envelope->to_any)
        return layout.nodes[envelope->to].index == 0 && layout.nodes[envelope->to].parent != NO_NODE;
    return envelope->to != NO_NODE || layout.self == USER_PROCESS;
}

void shipping_start(void)
{
    losses = allocate_zeroed((size_t)layout.mapped_process_count, sizeof *losses);
    message_register(MESSAGE_ENVELOPE, receive_envelope);
}
