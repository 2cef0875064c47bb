#include "ticks.h"

#include "base/os_thread.h"
#include "kinds.h"
#include "schedule/surroundings.h"
#include "thread.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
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
    if (!ticks.errand) {
        ticks.errand = errand_new(station_tick, NULL, NULL);
        require_runtime_thread("cap ticks", post_ticks, NULL);
    }
    struct envelope *envelope = errand_envelope(ticks.errand, station->node);
    envelope->next = ticks.due;
    ticks.due = envelope;
    pthread_cond_signal(&ticks.wanted);
    pthread_mutex_unlock(&ticks.lock);
}
