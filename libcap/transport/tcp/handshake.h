// How the two ends of a connection prove that they know the run's secret, without sending it:
//
//     caller:    a random challenge
//     listener:  a random challenge, and the HMAC of both challenges and its identity
//     caller:    its identity, and the HMAC of both challenges and both identities
//     listener:  one byte, to say that the connection is now their link
//
// Every message has a fixed size, so nothing that a stranger sends is ever parsed. This file does no I/O.
#pragma once

#include "transport/links.h"

enum { CHALLENGE_SIZE = 32, PROOF_SIZE = 32 };

struct identity {
    int32_t process;
    uint32_t life;
};

enum handshake_stage {
    AWAITING_CHALLENGE,
    AWAITING_LISTENER_PROOF,
    AWAITING_CALLER_PROOF,
    AWAITING_CONSENT,
    HANDSHAKE_DONE,
    HANDSHAKE_REFUSED,
};

struct handshake {
    enum handshake_stage stage;
    struct identity caller, listener; // a listener may trust `caller` once the stage is HANDSHAKE_DONE
    unsigned char challenges[2][CHALLENGE_SIZE];
    unsigned char in[CHALLENGE_SIZE + PROOF_SIZE], out[CHALLENGE_SIZE + PROOF_SIZE];
    size_t in_size, out_size; // `out` is to be sent after each of the functions below
};

void handshake_call(struct handshake *handshake, struct identity caller, struct identity listener);
void handshake_listen(struct handshake *handshake, struct identity listener);

// How many bytes may be read into `in + in_size`. Those beyond belong to the link.
size_t handshake_room(const struct handshake *handshake);
void handshake_advance(struct handshake *handshake, size_t bytes_read);

// Once it is done: a key that only the two ends of this very connection have.
void handshake_derive_key(const struct handshake *handshake, unsigned char key[PROOF_SIZE]);
