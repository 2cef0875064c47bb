#include "messages.h"

#include "calls/call.h"
#include "calls/recovery.h"
#include "executor/executor.h"
#include "executor/pool.h"
#include "pack.h"
#include "schedule/cancel.h"
#include "schedule/surroundings.h"

enum message_kind { ENVELOPE, CREDITS, FAILURE, CANCEL, LOSS, PROGRESS, MESSAGE_KINDS };

enum { EVERY_WORKER = -1 };

// An envelope whose large parts are still on their way out or in.
struct shipment {
    struct bulk bulk;
    struct envelope *envelope;
    int from;
};

// What a thread did before it sent a token comes before whatever that token causes here, even by way of other
// processes. This word says so in terms of the C memory model, which is what ThreadSanitizer can see.
static _Alignas(CACHE_LINE) atomic_uint tokens_sent;

static void begin(struct writer *head, enum message_kind kind)
{
    writer_open(head);
    put_number(head, kind);
}

// Failures and losses are urgent, so these do not wait for company.
static void send_at_once(int to, struct writer *head)
{
    for (int process = 0; process < layout.process_count; process++)
        if (process != layout.self && (to == EVERY_WORKER || to == process))
            transport_send(process, head->start, written(head), NULL);
    writer_close(head);
    send_now();
}

static struct bulk *ship(struct envelope *envelope, struct piece_list list, int from, void (*done)(struct bulk *, bool))
{
    struct shipment *shipment = block_allocate(sizeof *shipment);
    *shipment = (struct shipment){{.pieces = list.pieces, .count = list.count, .done = done}, envelope, from};
    return &shipment->bulk;
}

static struct shipment end_shipment(struct bulk *bulk)
{
    struct shipment shipment = *(struct shipment *)bulk;
    free(bulk->pieces);
    block_free(bulk, sizeof shipment);
    return shipment;
}

// If the link broke, recovery is on its way and will end the call.
static void shipped(struct bulk *bulk, bool whole)
{
    (void)whole;
    envelope_free(end_shipment(bulk).envelope);
}

static void landed(struct bulk *bulk, bool whole)
{
    struct shipment shipment = end_shipment(bulk);
    if (whole)
        executor_accept(shipment.envelope, shipment.from);
    else
        envelope_free(shipment.envelope);
}

void message_envelope(int process, struct envelope *envelope)
{
    const char *loss = loss_of(process);
    if (UNLIKELY(loss)) {
        if (call_is_abandoned(envelope->call))
            envelope_free(envelope);
        else
            fail_at_step(envelope, "%s", loss);
        return;
    }
    struct writer head;
    struct piece_list list = {0};
    atomic_fetch_add_explicit(&tokens_sent, 1, memory_order_release);
    begin(&head, ENVELOPE);
    pack_envelope(&head, &list, envelope);
    if (UNLIKELY(observing))
        observe_send(process, written(&head) + list.bytes);
    transport_send(process, head.start, written(&head), list.count ? ship(envelope, list, layout.self, shipped) : NULL);
    if (!list.count)
        envelope_free(envelope);
    writer_close(&head);
}

void message_credits(int process, uint32_t first, uint32_t count, uint32_t cost)
{
    struct writer head;
    begin(&head, CREDITS);
    put_number(&head, first);
    put_number(&head, count);
    put_number(&head, cost);
    transport_send(process, head.start, written(&head), NULL);
    writer_close(&head);
}

void message_failure(call_id call, const char *text, const char *where)
{
    struct writer head;
    begin(&head, FAILURE);
    put_number(&head, call);
    put_text(&head, text);
    put_text(&head, where);
    send_at_once(USER_PROCESS, &head);
}

void message_cancel(call_id call)
{
    struct writer head;
    begin(&head, CANCEL);
    put_number(&head, call);
    send_at_once(EVERY_WORKER, &head);
}

void message_loss(int lost, uint32_t round, call_id abandoned, const char *text)
{
    struct writer head;
    begin(&head, LOSS);
    put_number(&head, (uint64_t)lost);
    put_number(&head, round);
    put_number(&head, abandoned);
    put_text(&head, text);
    send_at_once(EVERY_WORKER, &head);
}

void message_progress(uint32_t round, bool swept)
{
    struct writer head;
    begin(&head, PROGRESS);
    put_number(&head, round);
    put_number(&head, swept);
    send_at_once(USER_PROCESS, &head);
}

static bool belongs_here(const struct envelope *envelope)
{
    if (envelope->to_any)
        return pool_exists(envelope->to);
    return (envelope->to == NO_NODE ? USER_PROCESS : layout.nodes[envelope->to].process) == layout.self;
}

static bool receive_envelope(int from, struct reader *head, uint64_t bulk_size, struct bulk **bulk)
{
    struct piece_list list = {0};
    (void)atomic_load_explicit(&tokens_sent, memory_order_acquire);
    struct envelope *envelope = unpack_envelope(head, &list, bulk_size);
    if (!envelope || !belongs_here(envelope)) {
        if (envelope)
            envelope_free(envelope);
        free(list.pieces);
        return false;
    }
    if (list.count)
        *bulk = ship(envelope, list, from, landed);
    else
        executor_accept(envelope, from);
    return true;
}

static bool receive_credits(int from, struct reader *head)
{
    uint32_t first = get_32_bits(head), count = get_32_bits(head), cost = get_32_bits(head);
    if (!read_whole(head) || !pool_exists(first))
        return false;
    pool_take_credits(first, from, count, cost);
    return true;
}

static bool receive_failure(int from, struct reader *head)
{
    (void)from;
    call_id call = get_number(head);
    const char *text = get_text(head), *where = get_text(head);
    if (!read_whole(head) || layout.self != USER_PROCESS)
        return false;
    report_failure(call, format_text("%s", text), format_text("%s", where));
    return true;
}

static bool receive_cancel(int from, struct reader *head)
{
    call_id call = get_number(head);
    if (!read_whole(head) || from != USER_PROCESS)
        return false;
    cancel_call(call);
    return true;
}

static bool receive_loss(int from, struct reader *head)
{
    int lost = (int)get_below(head, (uint64_t)layout.process_count);
    uint32_t round = get_32_bits(head);
    call_id abandoned = get_number(head);
    const char *text = get_text(head);
    if (!read_whole(head) || from != USER_PROCESS)
        return false;
    recovery_begin(lost, round, abandoned, text);
    return true;
}

static bool receive_progress(int from, struct reader *head)
{
    uint32_t round = get_32_bits(head), swept = get_below(head, 2);
    if (!read_whole(head) || layout.self != USER_PROCESS)
        return false;
    recovery_note_progress(from, round, swept);
    return true;
}

bool runtime_receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk)
{
    static bool (*const receivers[MESSAGE_KINDS])(int, struct reader *) = {
        [CREDITS] = receive_credits, [FAILURE] = receive_failure,   [CANCEL] = receive_cancel,
        [LOSS] = receive_loss,       [PROGRESS] = receive_progress,
    };
    struct reader reader = {head, (const unsigned char *)head + head_size, false};
    enum message_kind kind = get_below(&reader, MESSAGE_KINDS);
    if (kind == ENVELOPE)
        return receive_envelope(from, &reader, bulk_size, bulk);
    return bulk_size == 0 && receivers[kind](from, &reader);
}
