#include "checkpoints.h"

#include "base/os_thread.h"
#include "checkpoint_file.h"
#include "map/options.h"
#include "messages/request.h"
#include "schedule/run.h"
#include "schedule/saving.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// How long a signal waits for a home that is busy. Slurm allows 30 s from SIGTERM to SIGKILL.
static const uint64_t LAST_SAVE_NS = 20000000000;

struct call_identity {
    XXH3_state_t hash;
    const struct operation *operation;
};

struct checkpoint {
    char *path;
    _Atomic uint32_t *successes; // of calls that were given the same
    call_id call;
    int savable_runs; // announcements may come in any order
    uint64_t due;
    bytes_token *state; // to be written
    bool is_writing;
    uint64_t saves, saves_wanted;
    struct checkpoint *next;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct checkpoint *watched;
} checkpoints = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

const char *cap_checkpoint_folder(void)
{
    return options.checkpoint;
}

// Identity

void identity_add_bytes(struct call_identity *identity, const void *bytes, size_t size)
{
    if (size)
        XXH3_128bits_update(&identity->hash, bytes, size);
}

void identity_add_token(struct call_identity *identity, const void *token)
{
    struct writer head;
    struct piece_list pieces = {0};
    writer_open(&head);
    put_number(&head, token != NULL);
    if (token)
        pack_token(&(struct packing){.out = &head, .bulk = &pieces}, token_type(token), token);
    identity_add_bytes(identity, head.start, written(&head));
    for (size_t i = 0; i < pieces.count; i++)
        identity_add_bytes(identity, pieces.pieces[i].data, pieces.pieces[i].size);
    free(pieces.pieces);
    writer_close(&head);
}

struct call_identity *identity_begin(const struct operation *operation)
{
    struct call_identity *identity =
        memset(allocate_aligned(_Alignof(struct call_identity), sizeof *identity), 0, sizeof *identity);
    identity->operation = operation;
    XXH3_128bits_reset(&identity->hash);
    identity_add_bytes(identity, operation->source->name, strlen(operation->source->name));
    for (uint32_t i = 0; i < program.shared_count; i++) {
        const cap_rt_shared *shared = program.shared[i];
        if (shared->kind == cap_rt_setting)
            identity_add_bytes(identity, shared->address, shared->size);
        else if (shared->kind == cap_rt_shared_token)
            identity_add_token(identity, *(void **)shared->address);
    }
    for (uint32_t i = 0; i < program.global_count; i++)
        identity_add_bytes(identity, program.globals[i]->address, program.globals[i]->size);
    return identity;
}

// Calls that are given the same may still differ, through thread variables, so the number of those that have succeeded
// is part of the identity. Others that fall on the same count only raise it, and do so in every run.
static _Atomic uint32_t *add_repetition(struct call_identity *identity)
{
    static _Atomic uint32_t successes[1 << 18];
    _Atomic uint32_t *count = &successes[XXH3_128bits_digest(&identity->hash).low64 % (sizeof successes / sizeof *successes)];
    identity_add_bytes(identity, &(uint32_t){atomic_load(count)}, sizeof(uint32_t));
    return count;
}

// The calls

struct checkpoint *checkpoint_open(struct call_identity *identity, bytes_token **saved, char **problem)
{
    _Atomic uint32_t *successes = add_repetition(identity);
    XXH128_hash_t hash = XXH3_128bits_digest(&identity->hash);
    char name[64];
    snprintf(name, sizeof name, "%s", identity->operation->source->name);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    free(identity);
    struct checkpoint *checkpoint = allocate_zeroed(1, sizeof *checkpoint);
    checkpoint->successes = successes;
    checkpoint->path = format_text("%s/%s-%016" PRIx64 "%016" PRIx64 ".checkpoint", options.checkpoint, name, hash.high64, hash.low64);
    *problem = checkpoint_read(checkpoint->path, saved);
    return checkpoint;
}

const char *checkpoint_path(const struct checkpoint *checkpoint)
{
    return checkpoint->path;
}

static uint64_t next_due(void)
{
    return clock_ns() + (uint64_t)(options.checkpoint_every * 1e9);
}

static void unlock_with_news(void)
{
    pthread_cond_broadcast(&checkpoints.changed);
    pthread_mutex_unlock(&checkpoints.lock);
}

void checkpoint_watch(struct checkpoint *checkpoint, call_id call)
{
    pthread_mutex_lock(&checkpoints.lock);
    checkpoint->call = call;
    checkpoint->due = next_due();
    checkpoint->next = checkpoints.watched;
    checkpoints.watched = checkpoint;
    unlock_with_news();
}

void checkpoint_close(struct checkpoint *checkpoint, bool has_succeeded)
{
    pthread_mutex_lock(&checkpoints.lock);
    while (checkpoint->is_writing)
        pthread_cond_wait(&checkpoints.changed, &checkpoints.lock);
    for (struct checkpoint **link = &checkpoints.watched; *link; link = &(*link)->next) {
        if (*link == checkpoint) {
            *link = checkpoint->next;
            break;
        }
    }
    unlock_with_news();
    if (has_succeeded) {
        checkpoint_remove(checkpoint->path);
        atomic_fetch_add(checkpoint->successes, 1);
    }
    cap_delete(checkpoint->state);
    free(checkpoint->path);
    free(checkpoint);
}

// News from the runs

static void take_run_news(call_id call, int change, bytes_token *state)
{
    pthread_mutex_lock(&checkpoints.lock);
    for (struct checkpoint *checkpoint = checkpoints.watched; checkpoint; checkpoint = checkpoint->next) {
        if (checkpoint->call != call)
            continue;
        checkpoint->savable_runs += change;
        if (state) {
            bytes_token *older = checkpoint->state;
            checkpoint->state = state;
            state = older;
        }
    }
    unlock_with_news();
    cap_delete(state);
}

static void delete_sent_state(void *state)
{
    cap_delete(state);
}

static void send_run_news(call_id call, int change, bytes_token *state)
{
    if (layout.self == USER_PROCESS) {
        take_run_news(call, change, state);
        return;
    }
    struct outgoing message;
    message_begin(&message, USER_PROCESS, MESSAGE_CHECKPOINT);
    put_number(&message.head, call);
    put_number(&message.head, (uint64_t)change + 1);
    if (state)
        pack_token(&message.packing, &bytes_type, state);
    message_send(&message, delete_sent_state, state);
}

void count_savable_run(call_id call, int change)
{
    send_run_news(call, change, NULL);
}

void deliver_checkpoint(call_id call, bytes_token *state)
{
    send_run_news(call, 0, state);
}

static void land_state(void *state, uint64_t call, int from, bool whole)
{
    (void)from;
    take_run_news(whole ? call : 0, 0, state);
}

static bool receive_run_news(struct message *message)
{
    message->label = get_number(&message->head);
    int change = (int)get_below(&message->head, 3) - 1;
    if (change) {
        take_run_news(message->label, change, NULL);
    } else {
        message->cargo = unpack_token(&message->packing, &bytes_type);
        message->landed = land_state;
    }
    return true;
}

static void take_wish(uint64_t request, struct reader *body)
{
    wish_to_save(get_number(body));
    visit_threads(station_save, NULL, NULL);
    request_answer(request, NULL);
}

// The writer. These two unlock meanwhile.

static void ask_for_state(struct checkpoint *checkpoint)
{
    struct writer body;
    writer_open(&body);
    put_number(&body, checkpoint->call);
    checkpoint->due = next_due();
    pthread_mutex_unlock(&checkpoints.lock);
    request_and_wait((struct request){.kind = REQUEST_SAVE, .process = EVERY_PROCESS, .body = &body});
    pthread_mutex_lock(&checkpoints.lock);
}

static void write_state(struct checkpoint *checkpoint)
{
    bytes_token *state = checkpoint->state;
    checkpoint->state = NULL;
    checkpoint->is_writing = true;
    pthread_mutex_unlock(&checkpoints.lock);
    int error = checkpoint_write(checkpoint->path, state);
    if (error)
        fprintf(stderr, "%s: cannot write the checkpoint %s: %s\n", program_invocation_short_name, checkpoint->path,
                strerror(error));
    else if (observing)
        observe_mark(MARK_CHECKPOINT, program.caller.root, 0, state->bytes.cap_count_);
    cap_delete(state);
    pthread_mutex_lock(&checkpoints.lock);
    checkpoint->is_writing = false;
    checkpoint->saves++;
    checkpoint->due = checkpoint->due ? next_due() : 0;
    pthread_cond_broadcast(&checkpoints.changed);
}

static void wait_until(uint64_t deadline)
{
    struct timespec end = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    pthread_cond_clockwait(&checkpoints.changed, &checkpoints.lock, CLOCK_MONOTONIC, &end);
}

static void *keep_saving(void *unused)
{
    pthread_mutex_lock(&checkpoints.lock);
    for (;;) {
        struct checkpoint *first = NULL;
        for (struct checkpoint *checkpoint = checkpoints.watched; checkpoint && !(first && first->state);
             checkpoint = checkpoint->next)
            if (checkpoint->state || (checkpoint->savable_runs > 0 && (!first || checkpoint->due < first->due)))
                first = checkpoint;
        if (first && first->state)
            write_state(first);
        else if (first && first->due <= clock_ns())
            ask_for_state(first);
        else
            wait_until(first ? first->due : UINT64_MAX / 2);
    }
    return unused;
}

void checkpoints_save_now(void)
{
    uint64_t deadline = clock_ns() + LAST_SAVE_NS;
    pthread_mutex_lock(&checkpoints.lock);
    for (struct checkpoint *checkpoint = checkpoints.watched; checkpoint; checkpoint = checkpoint->next) {
        checkpoint->due = 0;
        // What is being written is older than the signal.
        checkpoint->saves_wanted = checkpoint->saves + 1 + checkpoint->is_writing;
    }
    pthread_cond_broadcast(&checkpoints.changed);
    for (bool waits = true; waits && clock_ns() < deadline;) {
        waits = false;
        for (struct checkpoint *checkpoint = checkpoints.watched; checkpoint; checkpoint = checkpoint->next)
            waits |= checkpoint->saves < checkpoint->saves_wanted &&
                     (checkpoint->savable_runs > 0 || checkpoint->is_writing);
        if (waits)
            wait_until(deadline);
    }
    pthread_mutex_unlock(&checkpoints.lock);
}

void checkpoints_start(void)
{
    if (!options.checkpoint)
        return;
    request_register(REQUEST_SAVE, take_wish);
    if (layout.self != USER_PROCESS)
        return;
    message_register(MESSAGE_CHECKPOINT, receive_run_news);
    require_runtime_thread("cap checkpoint", keep_saving, NULL);
}
