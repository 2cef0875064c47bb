// What the runtime of one process says to that of another. Each kind of message has an owner, which registers for it.
#pragma once

#include "transport/transport.h"
#include "wire/token_codec.h"

enum message_kind {
    MESSAGE_ENVELOPE,
    MESSAGE_CREDITS,
    MESSAGE_FORGET_ARRAY,
    MESSAGE_FAILURE,
    MESSAGE_CANCEL,
    MESSAGE_HINTS,
    MESSAGE_SHARED_TOKEN,
    MESSAGE_CHECKPOINT,
    MESSAGE_REQUEST,
    MESSAGE_REPLY,
    MESSAGE_KINDS
};

struct message {
    int from;
    struct reader head;
    struct packing packing; // for unpack_token
    struct piece_list pieces;
    // Set by a receiver that has unpacked a token. It is called once the token is whole, or is known never to be.
    void (*landed)(void *cargo, uint64_t label, int from, bool whole);
    void *cargo;
    uint64_t label;
};

// Returns false if the message is malformed. Calls are never concurrent.
typedef bool message_receiver(struct message *message);
void message_register(enum message_kind kind, message_receiver *receiver);

// Once, when the layout is known.
void messages_start(void);

// For transport_handlers.
bool message_receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk);

// A message on its way out.
struct outgoing {
    struct writer head;
    struct packing packing; // for pack_token
    struct piece_list pieces;
};

void message_begin(struct outgoing *message, int process, enum message_kind kind);

// Calls `release(cargo)`, unless that is NULL, when the tokens in the message are no longer needed.
void message_send(struct outgoing *message, void (*release)(void *), void *cargo);

// Sends a head, which begins with its kind, to each other process that is alive, and flushes. Closes the writer.
void message_broadcast(struct writer *head);

// If set, is called before each message other than hints, so that news of a hint is never behind its effects.
extern void (*before_each_message)(int process);

// Whether this process may send to that one: it has started, and is not known to be lost.
bool process_is_alive(int process);
void process_set_alive(int process, bool is_alive);
