// Each token's history: where it was made, and who took or deleted it.
#include "notes.h"

#include "schedule/function.h"
#include "tokens/token.h"

#include <cap/checked.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_ALIGNMENT = 1 << 16,
    // A const token is copied for each call of a function that reads it. A larger one than this, only at first.
    ALWAYS_GUARDED_BYTES = 64 << 10,
    FIRST_CALLS = 16,
};

THREAD_LOCAL struct ending ending;
static THREAD_LOCAL struct place watched_call;

static struct {
    pthread_mutex_t lock;
    struct history *first;
} held = {.lock = PTHREAD_MUTEX_INITIALIZER};

const char *describe_fate(const struct history *note)
{
    static const char *const verbs[] = {[DELETED] = "it was deleted",
                                        [TAKEN_BY_CALL] = "the call took it over",
                                        [PUBLISHED] = "cap_publish took it over"};
    if (!note->end.file)
        return "the runtime deleted it, as it does a function's input and a merged part";
    return format_text("%s at %s:%d", verbs[note->fate], note->end.file, note->end.line);
}

static struct history *history_of(const void *token)
{
    return ((const struct token_header *)token)[-1].block;
}

// `use` says what is being done to it.
static struct history *live_note(const void *token, struct place place, const char *use)
{
    struct history *note = history_of(token);
    if ((uintptr_t)token - (uintptr_t)note > NOTE_ROOM + LARGEST_ALIGNMENT || note->kind != A_TOKEN)
        slip(place, "what is %s here is not a whole token from cap_new or cap_copy", use);
    if (note->fate == ALIVE)
        return note;
    const char *type = note->element.cap_type_->name;
    if (!place.file)
        slip(note->end, "this %s is the runtime's to delete, as a function's input, output or part, but %s", type,
             describe_fate(note));
    slip(place, "this %s is %s after %s", type, use, describe_fate(note));
}

static void hold(struct history *note)
{
    pthread_mutex_lock(&held.lock);
    if (!note->link) {
        note->link = &held.first;
        if ((note->next = held.first))
            note->next->link = &note->next;
        held.first = note;
    }
    pthread_mutex_unlock(&held.lock);
}

void note_new_token(void *block, const cap_rt_type *type)
{
    *(struct history *)block = (struct history){.kind = A_TOKEN, .element.cap_type_ = type};
}

void note_deletion(const void *token)
{
    struct history *note = live_note(token, ending.place, "deleted");
    note->fate = ending.fate ? ending.fate : DELETED;
    note->end = ending.place;
    pthread_mutex_lock(&held.lock);
    if (note->link && (*note->link = note->next))
        note->next->link = note->link;
    pthread_mutex_unlock(&held.lock);
}

static void end_token(const void *token, enum fate fate, struct place place)
{
    ending = (struct ending){fate, place};
    (cap_delete)(token);
    ending = (struct ending){0};
}

void *cap_rt_made_at(void *token, const char *file, int line)
{
    if (!token)
        return NULL;
    history_of(token)->origin = (struct place){file, line};
    if (!activity.station)
        hold(history_of(token));
    return token;
}

void cap_rt_delete_at(const void *token, const char *file, int line)
{
    end_token(token, DELETED, (struct place){file, line});
}

// Calls

static void forget(cap_rt_array *array, const cap_rt_element *element, void *unused)
{
    (void)element, (void)unused;
    *array = (cap_rt_array){0};
}

// The token moves, so that the caller's pointer is dead even if the same token comes back.
static void *take_over(void *token, const cap_rt_call_site *site)
{
    struct place place = {site->file, site->line};
    if (!token || !site->operation->input)
        return token;
    const cap_rt_type *type = live_note(token, place, "given to a call")->element.cap_type_;
    void *moved = memcpy(cap_rt_allocate(type), token, type->size);
    token_visit_arrays(type, token, forget, NULL);
    end_token(token, TAKEN_BY_CALL, place);
    return moved;
}

static void receive(void *token, struct place call)
{
    if (cap_rt_made_at(token, call.file, call.line))
        history_of(token)->came_from_call = true;
}

int cap_rt_checked_call(const cap_rt_call_site *site, void *input, void **output)
{
    int has_failed = (cap_rt_call)(site, take_over(input, site), output);
    receive(*output, (struct place){site->file, site->line});
    return has_failed;
}

cap_rt_watch *cap_rt_checked_begin(const cap_rt_call_site *site, void *input, double seconds)
{
    watched_call = (struct place){site->file, site->line};
    return (cap_rt_begin_call)(site, take_over(input, site), seconds);
}

int cap_rt_checked_end(cap_rt_watch *watch, void **output)
{
    int has_failed = (cap_rt_end)(watch, output);
    receive(output ? *output : NULL, watched_call);
    return has_failed;
}

// Tokens that may only be read

void cap_rt_checked_publish(cap_rt_shared *shared, const void *value, const char *file, int line)
{
    if (shared->kind == cap_rt_shared_token && value) {
        live_note(value, (struct place){file, line}, "published");
        void *read_only = token_share(value);
        end_token(value, PUBLISHED, (struct place){file, line});
        value = read_only;
    }
    (cap_rt_publish)(shared, value, file, line);
}

void *cap_rt_copy_to_guard(const void *token, _Atomic unsigned *calls)
{
    if (!token || !token_type(token)->field_count)
        return NULL;
    bool is_cheap = token_measure(token).bytes <= ALWAYS_GUARDED_BYTES;
    return is_cheap || atomic_fetch_add(calls, 1) < FIRST_CALLS ? token_share(token) : NULL;
}

static void make_read_only(cap_rt_array *array, const cap_rt_element *element, void *unused)
{
    (void)element, (void)unused;
    cap_rt_array view = read_only_view(*array);
    cap_rt_move(array, &view);
}

void cap_rt_guard_input(void *input)
{
    if (input)
        token_visit_arrays(token_type(input), input, make_read_only, NULL);
}

void cap_rt_release_input(void *input, const void *output)
{
    if (input == output)
        token_unshare(input);
}

// The end

static bool main_has_returned;
static pid_t user_process;

void cap_rt_main_returns(const int *unused)
{
    (void)unused;
    main_has_returned = true;
    user_process = getpid();
}

// This runs after the runtime's own end, and so after on_stop. LeakSanitizer finds the tokens that functions lose.
static void report_leaks(int status, void *unused)
{
    (void)unused;
    if (status != 0 || !main_has_returned || user_process != getpid())
        return;
    pthread_mutex_lock(&held.lock);
    const struct history *oldest = held.first;
    size_t count = oldest != NULL;
    for (; oldest && oldest->next; count++)
        oldest = oldest->next;
    pthread_mutex_unlock(&held.lock);
    if (!oldest)
        return;
    report(oldest->origin, format_text("the %s that %s is never deleted%s", oldest->element.cap_type_->name,
                                       oldest->came_from_call ? "this call gives" : "is made here",
                                       count > 1 ? format_text(", nor are %zu later tokens", count - 1) : ""));
    fflush(NULL);
    _exit(STATUS_FAILED);
}

__attribute__((constructor(101))) static void watch_for_leaks(void)
{
    on_exit(report_leaks, NULL);
}
