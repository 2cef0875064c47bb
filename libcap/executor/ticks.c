#include "ticks.h"

#include "base/os_thread.h"
#include "kinds.h"
#include "schedule/surroundings.h"
#include "thread.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
    bool is_started;
    struct errand *errand;
    struct envelope *due;
} ticks = {.lock = PTHREAD_MUTEX_INITIALIZER, .wanted = PTHREAD_COND_INITIALIZER};

static void *post_ticks(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&ticks.lock);
        while (!ticks.due)
            pthread_cond_wait(&ticks.wanted, &ticks.lock);
        pthread_mutex_unlock(&ticks.lock);
        struct timespec period = as_timespec(TICK_PERIOD_NS);
        nanosleep(&period, NULL);

        pthread_mutex_lock(&ticks.lock);
        struct envelope *envelope = ticks.due;
        ticks.due = NULL;
        pthread_mutex_unlock(&ticks.lock);
        for (struct envelope *next; envelope; envelope = next) {
            next = envelope->next;
            threads_deliver(&envelope, 1, layout.self);
        }
    }
    return unused;
}

void ticks_request(struct station *station)
{
    pthread_mutex_lock(&ticks.lock);
    if (!ticks.is_started) {
        ticks.errand = errand_new(station_tick, NULL, NULL);
        ticks.is_started = start_runtime_thread("cap ticks", post_ticks, NULL);
    }
    if (!ticks.is_started)
        die(STATUS_FAILED, "cannot start a thread: the system's limit on threads or memory is reached");
    struct envelope *envelope = errand_envelope(ticks.errand, station->node);
    envelope->next = ticks.due;
    ticks.due = envelope;
    pthread_cond_signal(&ticks.wanted);
    pthread_mutex_unlock(&ticks.lock);
}
