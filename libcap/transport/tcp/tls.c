// GnuTLS reads and writes two buffers rather than the socket, so that one system call moves many of its records.
// It was chosen over OpenSSL 3.0, which takes more than twice as long for a short record.
#include "transport/tcp/tls.h"

#include "transport/library.h"
#include "transport/links.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <stdio.h>
#include <sys/socket.h>

#define LIBRARY "libgnutls.so.30"
#define CHOICES "NONE:+VERS-TLS1.3:+ECDHE-PSK:+GROUP-X25519:+AES-128-GCM:+AEAD:+SIGN-ALL"

// clang-format off
#define GNUTLS_FUNCTIONS(F) \
    F(global_init) F(strerror) F(init) F(deinit) F(priority_init) F(priority_set) F(credentials_set) \
    F(psk_allocate_client_credentials) F(psk_set_client_credentials_function) \
    F(psk_allocate_server_credentials) F(psk_set_server_credentials_function) \
    F(transport_set_ptr) F(transport_get_ptr) F(transport_set_push_function) F(transport_set_pull_function) \
    F(handshake_set_timeout) F(handshake) F(record_send) F(record_recv) F(record_check_pending)
// clang-format on

enum {
    RECORD_SIZE = 16 << 10,
    SEALED_AT_ONCE = 128 << 10, // the other host decrypts these while this one encrypts the next
    MOST_INPUT = 256 << 10,
};

struct tls {
    pthread_mutex_t lock;
    gnutls_session_t session;
    int socket;
    unsigned char key[TLS_KEY_SIZE];
    bool is_ready;
    struct buffer output;
    size_t output_sent;
    // The reader's
    struct buffer input;
    size_t input_used;
    bool has_plain_text;
};

#define DECLARE(name) __typeof__(gnutls_##name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
    GNUTLS_FUNCTIONS(DECLARE)
    gnutls_priority_t choices;
    gnutls_psk_client_credentials_t caller;
    gnutls_psk_server_credentials_t listener;
} gnutls;

// gcc's LeakSanitizer may misread the thread-local block of a library that was loaded late, and then crashes at exit.
__attribute__((weak, visibility("default"))) const char *__lsan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}

// What GnuTLS calls

static ssize_t give_input(void *owner, void *bytes, size_t room)
{
    struct tls *tls = owner;
    size_t size = MIN(room, tls->input.size - tls->input_used);
    if (size == 0) {
        errno = EAGAIN;
        return -1;
    }
    memcpy(bytes, tls->input.bytes + tls->input_used, size);
    tls->input_used += size;
    return (ssize_t)size;
}

static ssize_t take_output(void *owner, const void *bytes, size_t size)
{
    buffer_append(&((struct tls *)owner)->output, bytes, size);
    return (ssize_t)size;
}

static int give_key(gnutls_session_t session, const char *name, gnutls_datum_t *key)
{
    const struct tls *tls = gnutls.transport_get_ptr(session);
    (void)name;
    *key = (gnutls_datum_t){memcpy(allocate_zeroed(1, sizeof tls->key), tls->key, sizeof tls->key), sizeof tls->key};
    return 0;
}

static int give_named_key(gnutls_session_t session, char **name, gnutls_datum_t *key)
{
    *name = format_text("cap");
    return give_key(session, *name, key);
}

// Starting and ending

static void require(int status)
{
    if (status < 0)
        die(STATUS_FAILED, "cannot encrypt the traffic between hosts: %s", gnutls.strerror(status));
}

static void *require_loaded(void *address)
{
    if (!address)
        die(STATUS_FAILED,
            "cannot encrypt the traffic between hosts: %s. Install GnuTLS, or on a network that you "
            "trust pass --cap-transport plain",
            dlerror());
    return address;
}

void tls_load(void)
{
    if (is_linked_statically())
        die(STATUS_FAILED, "a static program cannot load GnuTLS to encrypt the traffic between hosts: link it without "
                           "-static, or on a network that you trust pass --cap-transport plain");
    void *library = require_loaded(dlopen(LIBRARY, RTLD_NOW));
#define FIND(name) *(void **)&gnutls.name = require_loaded(dlsym(library, "gnutls_" #name));
    GNUTLS_FUNCTIONS(FIND)
    // This is never undone, because links are still in use while the process exits.
    require(gnutls.global_init());
    require(gnutls.priority_init(&gnutls.choices, CHOICES, NULL));
    require(gnutls.psk_allocate_client_credentials(&gnutls.caller));
    require(gnutls.psk_allocate_server_credentials(&gnutls.listener));
    gnutls.psk_set_client_credentials_function(gnutls.caller, give_named_key);
    gnutls.psk_set_server_credentials_function(gnutls.listener, give_key);
}

struct tls *tls_open(int socket, bool is_caller, const unsigned char key[TLS_KEY_SIZE])
{
    struct tls *tls = allocate_zeroed(1, sizeof *tls);
    pthread_mutex_init(&tls->lock, NULL);
    memcpy(tls->key, key, sizeof tls->key);
    tls->socket = socket;
    require(
        gnutls.init(&tls->session, (is_caller ? GNUTLS_CLIENT : GNUTLS_SERVER) | GNUTLS_NONBLOCK | GNUTLS_NO_TICKETS));
    require(gnutls.priority_set(tls->session, gnutls.choices));
    require(gnutls.credentials_set(tls->session, GNUTLS_CRD_PSK, is_caller ? (void *)gnutls.caller : gnutls.listener));
    gnutls.transport_set_ptr(tls->session, tls);
    gnutls.transport_set_pull_function(tls->session, give_input);
    gnutls.transport_set_push_function(tls->session, take_output);
    gnutls.handshake_set_timeout(tls->session, 0);
    int status = gnutls.handshake(tls->session);
    require(status == GNUTLS_E_AGAIN ? 0 : status);
    return tls;
}

void tls_close(struct tls *tls)
{
    if (!tls)
        return;
    gnutls.deinit(tls->session);
    buffer_free(&tls->input);
    buffer_free(&tls->output);
    pthread_mutex_destroy(&tls->lock);
    free(tls);
}

// NULL if it only waits for the other end.
static const char *describe_failure(ssize_t status)
{
    static THREAD_LOCAL char text[160];
    if (status == GNUTLS_E_AGAIN)
        return NULL;
    snprintf(text, sizeof text, "the traffic was altered on its way (TLS: %s)", gnutls.strerror((int)status));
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
    ssize_t taken = gnutls.record_send(tls->session, bytes, size);
    if (taken == (ssize_t)size)
        outcome->size += size;
    else
        outcome->failure = gnutls.strerror((int)taken);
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
        return (struct tls_outcome){.failure = may_come ? NULL : size ? strerror(errno) : CONNECTION_CLOSED};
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
    struct part_cursor to = {parts->part, 0};
    pthread_mutex_lock(&tls->lock);
    while (!outcome.failure && outcome.size < parts->size && tls_has_input(tls)) {
        ssize_t size;
        if (tls->is_ready) {
            size =
                gnutls.record_recv(tls->session, (char *)to.part->iov_base + to.offset, to.part->iov_len - to.offset);
            tls->has_plain_text = size > 0 && gnutls.record_check_pending(tls->session) > 0;
            outcome.failure = size > 0 ? NULL : describe_failure(size);
        } else {
            size = gnutls.handshake(tls->session);
            tls->is_ready = size == 0;
            outcome.failure = tls->is_ready ? NULL : describe_failure(size);
            outcome.wants_room = true;
        }
        if (size > 0) {
            part_advance(&to, (size_t)size);
            outcome.size += (size_t)size;
        }
    }
    pthread_mutex_unlock(&tls->lock);
    return outcome;
}
