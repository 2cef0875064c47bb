#include "checkpoints.h"

#include "base/os_thread.h"
#include "checkpoint_file.h"
#include "map/options.h"
#include "messages/request.h"
#include "schedule/run.h"
#include "schedule/saving.h"

#include <errno.h>
#include <stdio.h>

// How long a signal waits for a home that is busy. Slurm allows 30 s from SIGTERM to SIGKILL.
static const uint64_t LAST_SAVE_NS = 20000000000;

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

// The calls

struct checkpoint *checkpoint_open(struct call_identity *identity, bytes_token **saved, char **problem)
{
    struct checkpoint *checkpoint = allocate_zeroed(1, sizeof *checkpoint);
    char *name = identity_end(identity, &checkpoint->successes);
    checkpoint->path = format_text("%s/%s.checkpoint", options.checkpoint, name);
    free(name);
    if (!(*problem = identity_problem()))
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
