#include "recovery.h"

#include "base/os_thread.h"
#include "calls/call_table.h"
#include "damage.h"
#include "fates.h"
#include "launch/launch.h"
#include "messages/request.h"
#include "shared/hints.h"
#include "shared/values.h"
#include "shipping/ledger.h"
#include "shipping/shipping.h"
#include "survivor.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_ready, is_started;
    char **news; // for each process: why it is lost, until the survivors are told
    int restarts_awaited;
    bool *has_successor;
} leader = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

struct balances {
    struct balance *calls;
    size_t count;
};

static void add_balances(void *context, struct reader *answer)
{
    struct balances *total = context;
    while (unread(answer)) {
        struct balance balance = {0};
        get_bytes(answer, &balance, sizeof balance);
        size_t at = 0;
        while (at < total->count && total->calls[at].call != balance.call)
            at++;
        if (at == total->count) {
            total->calls = reallocate(total->calls, ++total->count, sizeof *total->calls);
            total->calls[at] = (struct balance){.call = balance.call};
        }
        for (int depth = 0; depth < RETRY_DEPTHS; depth++)
            total->calls[at].sums[depth] += balance.sums[depth];
    }
}

// Writes the losses that the survivors have yet to hear of. Returns false if there are none.
static bool take_news(struct writer *body, bool *was_lost, bool waits)
{
    writer_open(body);
    pthread_mutex_lock(&leader.lock);
    for (;; pthread_cond_wait(&leader.changed, &leader.lock)) {
        for (int process = 0; process < layout.process_count; process++) {
            if (!leader.news[process])
                continue;
            put_number(body, (uint64_t)process);
            put_text(body, leader.news[process]);
            free(leader.news[process]);
            leader.news[process] = NULL;
            was_lost[process] = true;
        }
        if (written(body) || !waits)
            break;
    }
    pthread_mutex_unlock(&leader.lock);
    return written(body) > 0;
}

static struct damage find_damage(bool *was_lost)
{
    struct balances total = {0};
    struct writer body;
    for (bool is_first = true; take_news(&body, was_lost, is_first); is_first = false) {
        total.count = 0;
        request_and_wait((struct request){REQUEST_LOSS, EVERY_PROCESS, &body, add_balances, &total});
    }
    struct damage damage = {0};
    for (size_t i = 0; i < total.count; i++)
        for (int depth = 0; depth < RETRY_DEPTHS; depth++)
            if (total.calls[i].sums[depth])
                damage_add(&damage, total.calls[i].call, depth);
    free(total.calls);
    return damage;
}

static void tell_troubles(enum request_kind kind, int process)
{
    struct writer body;
    writer_open(&body);
    put_troubles(&body);
    request_and_wait((struct request){.kind = kind, .process = process, .body = &body});
}

static void note_restart(int process, bool ok)
{
    if (ok)
        requests_count_on(process);
    pthread_mutex_lock(&leader.lock);
    leader.has_successor[process] = ok;
    leader.restarts_awaited--;
    pthread_cond_broadcast(&leader.changed);
    pthread_mutex_unlock(&leader.lock);
}

static void start_successors(const bool *was_lost, bool *is_alive)
{
    for (int process = 0; process < layout.process_count; process++) {
        bool is_wanted = was_lost[process] && process_has_threads_to_revive(process);
        pthread_mutex_lock(&leader.lock);
        leader.has_successor[process] = false;
        leader.restarts_awaited += is_wanted;
        pthread_mutex_unlock(&leader.lock);
        if (is_wanted)
            launch_restart(process, note_restart);
    }
    pthread_mutex_lock(&leader.lock);
    while (leader.restarts_awaited)
        pthread_cond_wait(&leader.changed, &leader.lock);
    for (int process = 0; process < layout.process_count; process++)
        is_alive[process] = was_lost[process] ? leader.has_successor[process] : process_is_alive(process);
    pthread_mutex_unlock(&leader.lock);
}

static void send_routes(const struct writer *routes, int process)
{
    struct writer body;
    writer_open(&body);
    put_bytes(&body, routes->start, written(routes));
    request_and_wait((struct request){.kind = REQUEST_ROUTES, .process = process, .body = &body});
}

// A successor learns everything before anyone may send it a token.
static void place_threads(const bool *was_lost)
{
    bool *is_alive = allocate_zeroed((size_t)layout.process_count, sizeof *is_alive);
    start_successors(was_lost, is_alive);
    struct writer routes;
    writer_open(&routes);
    for (int process = 0; process < layout.process_count; process++) {
        put_number(&routes, is_alive[process]);
        put_text(&routes, loss_of(process) ? loss_of(process) : "");
    }
    fates_decide(&routes, was_lost, is_alive);

    values_lock();
    for (int process = 0; process < layout.process_count; process++) {
        if (!was_lost[process] || !is_alive[process])
            continue;
        hints_resend_to(process);
        tell_troubles(REQUEST_TROUBLE, process);
        values_send_all(process);
        send_routes(&routes, process);
    }
    send_routes(&routes, EVERY_PROCESS);
    values_unlock();
    writer_close(&routes);
    free(is_alive);
}

static void *lead(void *unused)
{
    for (;;) {
        bool *was_lost = allocate_zeroed((size_t)layout.process_count, sizeof *was_lost);
        struct damage damage = find_damage(was_lost);
        calls_note_loss();
        damage_abandon(&damage, atomic_load(&latest_loss));
        if (damage.count)
            tell_troubles(REQUEST_TROUBLE, EVERY_PROCESS);
        place_threads(was_lost);
        if (damage.count)
            request_and_wait((struct request){.kind = REQUEST_SWEEP, .process = EVERY_PROCESS});
        damage_mend(&damage);
        tell_troubles(REQUEST_RESUME, EVERY_PROCESS);
        free(was_lost);
    }
    return unused;
}

void recovery_note_loss(int process, const char *text)
{
    pthread_mutex_lock(&leader.lock);
    if (leader.is_ready && !leader.is_started)
        leader.is_started = start_runtime_thread("cap recovery", lead, NULL);
    if (!leader.is_started) {
        pthread_mutex_unlock(&leader.lock);
        die(STATUS_FAILED, "%s", text);
    }
    free(leader.news[process]);
    leader.news[process] = format_text("%s", text);
    pthread_cond_broadcast(&leader.changed);
    pthread_mutex_unlock(&leader.lock);
    requests_give_up_on(process);
}

void recovery_start(void)
{
    survivor_start();
    pthread_mutex_lock(&leader.lock);
    leader.news = allocate_zeroed((size_t)layout.process_count, sizeof *leader.news);
    leader.has_successor = allocate_zeroed((size_t)layout.process_count, sizeof *leader.has_successor);
    leader.is_ready = true;
    pthread_mutex_unlock(&leader.lock);
}
