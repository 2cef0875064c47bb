// OpenSSL reads and writes two buffers rather than the socket, so that one system call moves many of its records.
#include "transport/tcp/tls.h"

#include <dlfcn.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#define QUOTE(text) #text
#define LIBRARY_OF(version) "libssl.so." QUOTE(version)

// clang-format off
#define OPENSSL_FUNCTIONS(F) \
    F(OPENSSL_init_ssl) F(TLS_method) F(ERR_get_error) F(ERR_clear_error) F(ERR_reason_error_string) \
    F(BIO_meth_new) F(BIO_meth_set_read) F(BIO_meth_set_write) F(BIO_meth_set_ctrl) \
    F(BIO_new) F(BIO_set_data) F(BIO_get_data) F(BIO_set_init) F(BIO_set_flags) \
    F(SSL_CTX_new) F(SSL_CTX_ctrl) F(SSL_CTX_set_ciphersuites) F(SSL_CTX_set_num_tickets) F(SSL_set_verify) \
    F(SSL_CTX_set_psk_client_callback) F(SSL_CTX_set_psk_server_callback) \
    F(SSL_new) F(SSL_free) F(SSL_set_bio) F(SSL_get_rbio) F(SSL_set_connect_state) F(SSL_set_accept_state) \
    F(SSL_do_handshake) F(SSL_key_update) F(SSL_want) F(SSL_pending) F(SSL_read) F(SSL_write)
// clang-format on

enum {
    RECORD_SIZE = SSL3_RT_MAX_PLAIN_LENGTH,
    SEALED_AT_ONCE = 128 << 10, // the other host decrypts these while this one encrypts the next
    MOST_INPUT = 256 << 10,
    RECORDS_PER_KEY = 1 << 23, // well within RFC 8446's limit for AES-GCM
};

struct tls {
    pthread_mutex_t lock;
    SSL *ssl;
    int socket;
    unsigned char key[TLS_KEY_SIZE];
    bool is_ready;
    uint32_t records;
    struct buffer output;
    size_t output_sent;
    // The reader's
    struct buffer input;
    size_t input_used;
    bool has_plain_text;
};

#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
    OPENSSL_FUNCTIONS(DECLARE)
    SSL_CTX *context;
    BIO_METHOD *buffers;
} openssl;

// What OpenSSL calls

static int give_input(BIO *buffers, char *bytes, int room)
{
    struct tls *tls = openssl.BIO_get_data(buffers);
    size_t size = MIN((size_t)room, tls->input.size - tls->input_used);
    if (size == 0) {
        openssl.BIO_set_flags(buffers, BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY);
        return -1;
    }
    memcpy(bytes, tls->input.bytes + tls->input_used, size);
    tls->input_used += size;
    return (int)size;
}

static int take_output(BIO *buffers, const char *bytes, int size)
{
    buffer_append(&((struct tls *)openssl.BIO_get_data(buffers))->output, bytes, (size_t)size);
    return size;
}

static long obey(BIO *buffers, int command, long number, void *pointer)
{
    (void)buffers, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static unsigned give_key(SSL *ssl, const char *identity, unsigned char *key, unsigned room)
{
    (void)identity;
    if (room < TLS_KEY_SIZE)
        return 0;
    memcpy(key, ((struct tls *)openssl.BIO_get_data(openssl.SSL_get_rbio(ssl)))->key, TLS_KEY_SIZE);
    return TLS_KEY_SIZE;
}

static unsigned name_key(SSL *ssl, const char *hint, char *identity, unsigned most, unsigned char *key, unsigned room)
{
    snprintf(identity, most, "cap");
    return give_key(ssl, hint, key, room);
}

// Starting and ending

static const char *last_error(void)
{
    const char *reason = openssl.ERR_reason_error_string(openssl.ERR_get_error());
    return reason ? reason : "OpenSSL gives no reason";
}

static void require(bool succeeded)
{
    if (!succeeded)
        die(STATUS_FAILED, "cannot encrypt the traffic between hosts: %s", last_error());
}

static void *require_loaded(void *address)
{
    if (!address)
        die(STATUS_FAILED,
            "cannot encrypt the traffic between hosts: %s. Install OpenSSL, or on a network that you "
            "trust pass --cap-transport plain",
            dlerror());
    return address;
}

void tls_load(void)
{
    void *library = require_loaded(dlopen(LIBRARY_OF(OPENSSL_SHLIB_VERSION), RTLD_NOW));
#define FIND(name) *(void **)&openssl.name = require_loaded(dlsym(library, #name));
    OPENSSL_FUNCTIONS(FIND)
    // Links are still in use while the process exits.
    require(openssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL));
    SSL_CTX *context = openssl.context = openssl.SSL_CTX_new(openssl.TLS_method());
    openssl.buffers = openssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "buffers");
    require(context && openssl.buffers &&
            openssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, NULL) &&
            openssl.SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"));
    openssl.SSL_CTX_set_num_tickets(context, 0);
    openssl.SSL_CTX_set_psk_client_callback(context, name_key);
    openssl.SSL_CTX_set_psk_server_callback(context, give_key);
    openssl.BIO_meth_set_read(openssl.buffers, give_input);
    openssl.BIO_meth_set_write(openssl.buffers, take_output);
    openssl.BIO_meth_set_ctrl(openssl.buffers, obey);
}

struct tls *tls_open(int socket, bool is_caller, const unsigned char key[TLS_KEY_SIZE])
{
    struct tls *tls = allocate_zeroed(1, sizeof *tls);
    pthread_mutex_init(&tls->lock, NULL);
    memcpy(tls->key, key, sizeof tls->key);
    tls->socket = socket;
    tls->ssl = openssl.SSL_new(openssl.context);
    BIO *buffers = openssl.BIO_new(openssl.buffers);
    require(tls->ssl && buffers);
    openssl.BIO_set_data(buffers, tls);
    openssl.BIO_set_init(buffers, 1);
    openssl.SSL_set_bio(tls->ssl, buffers, buffers);
    // No certificate is trusted, so only the key can prove the listener.
    openssl.SSL_set_verify(tls->ssl, is_caller ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    (is_caller ? openssl.SSL_set_connect_state : openssl.SSL_set_accept_state)(tls->ssl);
    openssl.SSL_do_handshake(tls->ssl);
    return tls;
}

void tls_close(struct tls *tls)
{
    if (!tls)
        return;
    openssl.SSL_free(tls->ssl);
    buffer_free(&tls->input);
    buffer_free(&tls->output);
    pthread_mutex_destroy(&tls->lock);
    free(tls);
}

// After a call that did nothing: NULL if it only waits for the other end.
static const char *find_failure(const struct tls *tls)
{
    static THREAD_LOCAL char text[160];
    if (openssl.SSL_want(tls->ssl) == SSL_READING)
        return NULL;
    snprintf(text, sizeof text, "the traffic was altered on its way (TLS: %s)", last_error());
    openssl.ERR_clear_error();
    return text;
}

// Writing

// Returns whether all is sent.
static bool send_output(struct tls *tls, struct tls_outcome *outcome)
{
    size_t left = tls->output.size - tls->output_sent;
    ssize_t size =
        left ? send(tls->socket, tls->output.bytes + tls->output_sent, left, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        outcome->failure = strerror(errno);
    tls->output_sent += (size_t)MAX(size, 0);
    outcome->wants_room = size != (ssize_t)left;
    if (!outcome->wants_room)
        tls->output.size = tls->output_sent = 0;
    return !outcome->wants_room;
}

// Short parts share a record.
static void seal_record(struct tls *tls, struct part_cursor *from, size_t size, struct tls_outcome *outcome)
{
    char gathered[RECORD_SIZE];
    const char *bytes = gathered;
    if (from->part->iov_len - from->offset >= size)
        bytes = part_advance(from, size);
    else
        gather_parts(from, gathered, size);
    if (++tls->records % RECORDS_PER_KEY == 0)
        openssl.SSL_key_update(tls->ssl, SSL_KEY_UPDATE_NOT_REQUESTED);
    if (openssl.SSL_write(tls->ssl, bytes, (int)size) == (int)size)
        outcome->size += size;
    else
        outcome->failure = last_error();
}

struct tls_outcome tls_write(struct tls *tls, const struct parts *parts)
{
    struct tls_outcome outcome = {0};
    struct part_cursor from = {parts->part, 0};
    pthread_mutex_lock(&tls->lock);
    while (!outcome.failure && send_output(tls, &outcome) && tls->is_ready && outcome.size < parts->size)
        while (!outcome.failure && outcome.size < parts->size && tls->output.size < SEALED_AT_ONCE)
            seal_record(tls, &from, MIN(parts->size - outcome.size, RECORD_SIZE), &outcome);
    pthread_mutex_unlock(&tls->lock);
    return outcome;
}

// Reading

struct tls_outcome tls_take_in(struct tls *tls, bool *may_be_more)
{
    struct buffer *input = &tls->input;
    bool was_full = input->size == input->capacity;
    if (was_full && input->capacity < MOST_INPUT)
        buffer_reserve(input, RECORD_SIZE);
    ssize_t size = recv(tls->socket, input->bytes, input->capacity, MSG_DONTWAIT);
    if (size <= 0) {
        bool may_come = size < 0 && (errno == EAGAIN || errno == EINTR);
        return (struct tls_outcome){.failure = may_come ? NULL : size ? strerror(errno) : "the connection was closed"};
    }
    input->size = (size_t)size;
    tls->input_used = 0;
    *may_be_more = input->size == input->capacity;
    return (struct tls_outcome){.size = input->size};
}

bool tls_has_input(const struct tls *tls)
{
    return tls->has_plain_text || tls->input_used < tls->input.size;
}

struct tls_outcome tls_read(struct tls *tls, const struct parts *parts)
{
    struct tls_outcome outcome = {0};
    pthread_mutex_lock(&tls->lock);
    if (!tls->is_ready) {
        tls->is_ready = openssl.SSL_do_handshake(tls->ssl) == 1;
        outcome.failure = tls->is_ready ? NULL : find_failure(tls);
        outcome.wants_room = true;
    }
    struct part_cursor to = {parts->part, 0};
    while (tls->is_ready && outcome.size < parts->size && tls_has_input(tls)) {
        int size =
            openssl.SSL_read(tls->ssl, (char *)to.part->iov_base + to.offset, (int)(to.part->iov_len - to.offset));
        tls->has_plain_text = size > 0 && openssl.SSL_pending(tls->ssl) > 0;
        if (size <= 0) {
            outcome.failure = find_failure(tls);
            break;
        }
        part_advance(&to, (size_t)size);
        outcome.size += (size_t)size;
    }
    pthread_mutex_unlock(&tls->lock);
    return outcome;
}
