#include "messages.h"

#include "array_cache.h"
#include "base/sync.h"
#include "map/layout.h"
#include "tokens/block.h"

void (*before_each_message)(int process);

static message_receiver *receivers[MESSAGE_KINDS];
static atomic_bool *is_lost;

// A message whose large parts are still on their way out or in.
struct shipment {
    struct bulk bulk;
    void *cargo;
    void (*release)(void *cargo);
    void (*landed)(void *cargo, uint64_t label, int from, bool whole);
    uint64_t label;
    int from;
};

// What a thread did before it sent a message comes before whatever that causes here, even by way of other processes.
// This word says so in terms of the C memory model, which is what ThreadSanitizer can see.
static _Alignas(CACHE_LINE) atomic_uint messages_sent;

void message_register(enum message_kind kind, message_receiver *receiver)
{
    receivers[kind] = receiver;
}

void messages_start(void)
{
    is_lost = allocate_zeroed((size_t)layout.mapped_process_count, sizeof *is_lost);
    array_caches_start();
}

bool process_is_alive(int process)
{
    return !atomic_load(&is_lost[process]) && !layout.processes[process].absent;
}

void process_set_alive(int process, bool is_alive)
{
    atomic_store(&is_lost[process], !is_alive);
    array_caches_forget(process, !is_alive);
}

static void end_shipment(struct bulk *bulk, bool whole)
{
    struct shipment shipment = *(struct shipment *)bulk;
    free(bulk->pieces);
    block_free(bulk, sizeof shipment);
    if (shipment.landed)
        shipment.landed(shipment.cargo, shipment.label, shipment.from, whole);
    else if (shipment.release)
        shipment.release(shipment.cargo);
}

static struct bulk *ship(struct piece_list list, struct shipment shipment)
{
    shipment.bulk = (struct bulk){.pieces = list.pieces, .count = list.count, .done = end_shipment};
    return memcpy(block_allocate(sizeof shipment), &shipment, sizeof shipment);
}

void message_begin(struct outgoing *message, int process, enum message_kind kind)
{
    if (UNLIKELY(before_each_message) && kind != MESSAGE_HINTS)
        before_each_message(process);
    writer_open(&message->head);
    put_number(&message->head, kind);
    message->pieces = (struct piece_list){0};
    message->packing =
        (struct packing){.out = &message->head, .bulk = &message->pieces, .offer = array_cache_send, .peer = process};
}

void message_send(struct outgoing *message, void (*release)(void *), void *cargo)
{
    struct piece_list list = message->pieces;

    atomic_fetch_add_explicit(&messages_sent, 1, memory_order_release);

    transport_send(message->packing.peer, message->head.start, written(&message->head),
                   list.count ? ship(list, (struct shipment){.cargo = cargo, .release = release}) : NULL);
    if (UNLIKELY(message->packing.has_offered))
        array_cache_sent();
    if (!list.count && release)
        release(cargo);
    writer_close(&message->head);
}

void message_broadcast(struct writer *head)
{
    atomic_fetch_add_explicit(&messages_sent, 1, memory_order_release);
    for (int process = 0; process < layout.process_count; process++) {
        if (process == layout.self || !process_is_alive(process))
            continue;
        if (before_each_message)
            before_each_message(process);
        transport_send(process, head->start, written(head), NULL);
    }
    writer_close(head);
    if (layout.process_count > 1)
        transport_flush();
}

bool message_receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk)
{
    struct message message; // Clearing it as a whole takes as long as reading a small token.
    message.from = from;
    message.head = (struct reader){head, (const unsigned char *)head + head_size, false};
    message.pieces = (struct piece_list){0};
    message.landed = NULL;
    message.cargo = NULL;
    message.label = 0;
    message.packing = (struct packing){.in = &message.head,
                                       .bulk = &message.pieces,
                                       .bulk_size = bulk_size,
                                       .offer = array_cache_receive,
                                       .peer = from};
    (void)atomic_load_explicit(&messages_sent, memory_order_acquire);
    message_receiver *receiver = receivers[get_below(&message.head, MESSAGE_KINDS)];
    bool is_good = receiver && receiver(&message) && read_whole(&message.head) && message.pieces.bytes == bulk_size;
    if (is_good && bulk_size) {
        *bulk = ship(
            message.pieces,
            (struct shipment){.cargo = message.cargo, .landed = message.landed, .label = message.label, .from = from});
        return true;
    }
    if (UNLIKELY(!is_good))
        free(message.pieces.pieces);
    if (message.landed)
        message.landed(message.cargo, message.label, from, is_good);
    return is_good;
}
