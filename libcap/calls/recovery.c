#include "recovery.h"

#include "call.h"
#include "executor/executor.h"
#include "schedule/cancel.h"
#include "schedule/leaf.h"
#include "start.h"
#include "transport/transport.h"
#include "wire/messages.h"

#include <stdlib.h>

// The last rounds that a process has answered.
struct answers {
    uint32_t known, swept;
};

static _Atomic(char *) *losses;

// The user process's part. `announcing` keeps the rounds in order; it is taken before `lock`.
static struct {
    pthread_mutex_t announcing, lock;
    uint32_t round;
    call_id abandoned;
    struct answers *answers;
} leader = {.announcing = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};

void recovery_prepare(void)
{
    losses = allocate_zeroed((size_t)layout.process_count, sizeof *losses);
    leader.answers = allocate_zeroed((size_t)layout.process_count, sizeof *leader.answers);
    for (int process = 0; process < layout.process_count; process++)
        if (layout.processes[process].absent)
            losses[process] = format_text("process %s was not started", layout.processes[process].name);
}

const char *loss_of(int process)
{
    return atomic_load(&losses[process]);
}

void recovery_note_progress(int process, uint32_t round, bool swept)
{
    pthread_mutex_lock(&leader.lock);
    uint32_t *answered = swept ? &leader.answers[process].swept : &leader.answers[process].known;
    *answered = MAX(*answered, round);

    bool all_know = true, all_swept = true;
    for (int other = 0; other < layout.process_count; other++) {
        all_know &= loss_of(other) || leader.answers[other].known == leader.round;
        all_swept &= loss_of(other) || leader.answers[other].swept == leader.round;
    }
    if (all_know)
        calls_admit_new();
    if (all_swept)
        calls_end_abandoned(leader.abandoned);
    pthread_mutex_unlock(&leader.lock);
}

static void answer(uint32_t round, bool swept)
{
    if (layout.self == USER_PROCESS)
        recovery_note_progress(USER_PROCESS, round, swept);
    else
        message_progress(round, swept);
}

static void after_tickets(void *round)
{
    answer(*(uint32_t *)round, true);
    free(round);
}

static void after_sweep(void *round)
{
    when_abandoned_tickets_end(after_tickets, round);
}

void recovery_begin(int lost, uint32_t round, call_id abandoned, const char *text)
{
    // In this order: whoever finds the process lost must also find the calls that had tokens there abandoned.
    abandon_calls_before(abandoned);
    if (!loss_of(lost))
        atomic_store(&losses[lost], format_text("%s", text));
    if (layout.self != USER_PROCESS)
        transport_drop(lost);
    executor_forget_process(lost);
    answer(round, false);

    uint32_t *context = allocate_zeroed(1, sizeof *context);
    *context = round;
    executor_sweep(after_sweep, context);
}

void runtime_process_lost(int process, const char *text)
{
    if (!runtime_is_running())
        die(STATUS_FAILED, "%s", text);
    pthread_mutex_lock(&leader.announcing);
    pthread_mutex_lock(&leader.lock);
    uint32_t round = ++leader.round;
    call_id abandoned = leader.abandoned = calls_abandon(text);
    pthread_mutex_unlock(&leader.lock);

    message_loss(process, round, abandoned, text);
    recovery_begin(process, round, abandoned, text);
    pthread_mutex_unlock(&leader.announcing);
}
