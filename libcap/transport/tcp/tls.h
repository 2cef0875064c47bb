// Encrypts a connection between hosts: TLS 1.3, with a pre-shared key and a fresh key exchange.
//
// Nothing here blocks. Its handshake goes on inside these calls, and until it is over tls_write takes nothing.
// One thread may write while another reads.
#pragma once

#include "transport/buffer.h"

enum { TLS_KEY_SIZE = 32 };

struct tls;

struct tls_outcome {
    size_t size;         // of what was taken or stored
    bool wants_room;     // call tls_write, perhaps with no parts, once the socket has room
    const char *failure; // why the connection is of no more use
};

// Exits with a message if it cannot. Only a run on several hosts pays for loading the library.
void tls_load(void);

struct tls *tls_open(int socket, bool is_caller, const unsigned char key[TLS_KEY_SIZE]);
void tls_close(struct tls *tls);

struct tls_outcome tls_write(struct tls *tls, const struct parts *parts);

// Reads from the socket, once tls_read has used up what came before.
struct tls_outcome tls_take_in(struct tls *tls, bool *may_be_more);
struct tls_outcome tls_read(struct tls *tls, const struct parts *parts);
bool tls_has_input(const struct tls *tls);
