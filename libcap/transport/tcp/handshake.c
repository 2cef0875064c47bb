#include "transport/tcp/handshake.h"

#include "base/support.h"

#include <sodium.h>
#include <string.h>

_Static_assert(SECRET_SIZE == crypto_auth_KEYBYTES && PROOF_SIZE == crypto_auth_BYTES, "sizes of libsodium's HMAC");

enum { CALLERS, LISTENERS, KEY, CONSENT = 'Y' };

unsigned char run_secret[SECRET_SIZE];

// What a proof covers. The side keeps one end's proof from being played back as the other's.
struct claim {
    int32_t side;
    struct identity caller, listener;
    unsigned char challenges[2][CHALLENGE_SIZE];
};

static void draw(unsigned char *bytes, size_t size)
{
    if (sodium_init() < 0)
        die(STATUS_FAILED, "cannot initialize libsodium");
    randombytes_buf(bytes, size);
}

void run_secret_create(void)
{
    draw(run_secret, sizeof run_secret);
}

static struct claim claim_of(const struct handshake *handshake, int side)
{
    struct claim claim = {.side = side, .listener = handshake->listener};
    if (side != LISTENERS)
        claim.caller = handshake->caller;
    memcpy(claim.challenges, handshake->challenges, sizeof claim.challenges);
    return claim;
}

static void say(struct handshake *handshake, const void *bytes, size_t size)
{
    memcpy(handshake->out + handshake->out_size, bytes, size);
    handshake->out_size += size;
}

static void say_challenge(struct handshake *handshake, int side)
{
    draw(handshake->challenges[side], CHALLENGE_SIZE);
    say(handshake, handshake->challenges[side], CHALLENGE_SIZE);
}

static void say_proof(struct handshake *handshake, int side)
{
    struct claim claim = claim_of(handshake, side);
    unsigned char proof[PROOF_SIZE];
    crypto_auth(proof, (const unsigned char *)&claim, sizeof claim, run_secret);
    say(handshake, proof, sizeof proof);
}

static bool heard_proof(const struct handshake *handshake, int side, size_t position)
{
    struct claim claim = claim_of(handshake, side);
    return crypto_auth_verify(handshake->in + position, (const unsigned char *)&claim, sizeof claim, run_secret) == 0;
}

void handshake_call(struct handshake *handshake, struct identity caller, struct identity listener)
{
    *handshake = (struct handshake){.stage = AWAITING_LISTENER_PROOF, .caller = caller, .listener = listener};
    say_challenge(handshake, CALLERS);
}

void handshake_listen(struct handshake *handshake, struct identity listener)
{
    *handshake = (struct handshake){.stage = AWAITING_CHALLENGE, .listener = listener};
}

size_t handshake_room(const struct handshake *handshake)
{
    static const size_t sizes[HANDSHAKE_REFUSED + 1] = {
        [AWAITING_CHALLENGE] = CHALLENGE_SIZE,
        [AWAITING_LISTENER_PROOF] = CHALLENGE_SIZE + PROOF_SIZE,
        [AWAITING_CALLER_PROOF] = sizeof(struct identity) + PROOF_SIZE,
        [AWAITING_CONSENT] = 1,
    };
    return sizes[handshake->stage] - handshake->in_size;
}

static enum handshake_stage answer(struct handshake *handshake)
{
    switch (handshake->stage) {
    case AWAITING_CHALLENGE:
        memcpy(handshake->challenges[CALLERS], handshake->in, CHALLENGE_SIZE);
        say_challenge(handshake, LISTENERS);
        say_proof(handshake, LISTENERS);
        return AWAITING_CALLER_PROOF;
    case AWAITING_LISTENER_PROOF:
        memcpy(handshake->challenges[LISTENERS], handshake->in, CHALLENGE_SIZE);
        if (!heard_proof(handshake, LISTENERS, CHALLENGE_SIZE))
            return HANDSHAKE_REFUSED;
        say(handshake, &handshake->caller, sizeof handshake->caller);
        say_proof(handshake, CALLERS);
        return AWAITING_CONSENT;
    case AWAITING_CALLER_PROOF:
        memcpy(&handshake->caller, handshake->in, sizeof handshake->caller);
        if (!heard_proof(handshake, CALLERS, sizeof handshake->caller))
            return HANDSHAKE_REFUSED;
        say(handshake, &(char){CONSENT}, 1);
        return HANDSHAKE_DONE;
    case AWAITING_CONSENT:
        return handshake->in[0] == CONSENT ? HANDSHAKE_DONE : HANDSHAKE_REFUSED;
    default:
        return handshake->stage;
    }
}

void handshake_advance(struct handshake *handshake, size_t bytes_read)
{
    handshake->out_size = 0;
    handshake->in_size += bytes_read;
    if (handshake_room(handshake) == 0) {
        handshake->stage = answer(handshake);
        handshake->in_size = 0;
    }
}

void handshake_derive_key(const struct handshake *handshake, unsigned char key[PROOF_SIZE])
{
    struct claim claim = claim_of(handshake, KEY);
    crypto_auth(key, (const unsigned char *)&claim, sizeof claim, run_secret);
}
