#include "thread.h"

#include "carrier.h"
#include "pool.h"
#include "schedule/surroundings.h"

#include <stdlib.h>

// A thread takes its three kinds of work in turn, so that none starves another.
enum turn { TURN_MAIL, TURN_SPLITS, TURN_POOL };

// How long `exit` waits for a thread that is only passing tokens on.
enum { STOP_PATIENCE_NS = 20000000 };

static struct {
    _Atomic(struct thread *) *by_node;
    _Alignas(CACHE_LINE) _Atomic uint32_t count;
    spinlock making;
} threads;

void threads_open(void)
{
    threads.by_node = allocate_zeroed(layout.node_count, sizeof *threads.by_node);
}

static OUT_OF_LINE struct thread *make_thread(uint32_t node)
{
    INVARIANT(is_real_thread(&layout.nodes[node]), "only real threads get mail");
    spin_lock(&threads.making);
    struct thread *thread = PEEK(threads.by_node[node]);
    if (!thread) {
        thread = allocate_aligned(_Alignof(struct thread), sizeof *thread);
        *thread = (struct thread){.turn = TURN_MAIL};
        station_init(&thread->station, node);
        atomic_fetch_add(&threads.count, 1);
        atomic_store(&threads.by_node[node], thread);
    }
    spin_unlock(&threads.making);
    return thread;
}

struct thread *thread_at(uint32_t node)
{
    struct thread *thread = atomic_load_explicit(&threads.by_node[node], memory_order_acquire);
    return LIKELY(thread) ? thread : make_thread(node);
}

struct thread *thread_if_made(uint32_t node)
{
    return atomic_load(&threads.by_node[node]);
}

uint32_t threads_count(void)
{
    return atomic_load(&threads.count);
}

static bool claim(struct thread *thread)
{
    return !atomic_load(&thread->is_busy) && !atomic_exchange(&thread->is_busy, true);
}

bool thread_nudge(struct thread *thread)
{
    atomic_store(&thread->is_nudged, true);
    return claim(thread);
}

static void thread_post(struct thread *thread, struct envelope *const *envelopes, uint32_t count)
{
    struct envelope *oldest = envelopes[0];
    for (uint32_t i = 1; i < count; i++)
        envelopes[i]->next = envelopes[i - 1];
    _Atomic(struct envelope *) *lane = &thread->lanes[oldest->holder % LANES].newest;
    if (oldest->kind == ENVELOPE_LETTER)
        POKE(thread->lanes[oldest->holder % LANES].token, oldest->token);
    oldest->next = PEEK(*lane);
    while (!atomic_compare_exchange_weak(lane, &oldest->next, envelopes[count - 1]))
        continue;
    if (claim(thread))
        carrier_schedule(thread);
}

OUT_OF_LINE void threads_deliver(struct envelope *const *envelopes, uint32_t count, int from)
{
    if (envelopes[0]->to_any)
        pool_offer(envelopes, count, from);
    else
        thread_post(thread_at(envelopes[0]->to), envelopes, count);
}

static void take_mail(struct thread *thread)
{
    INVARIANT(!thread->inbox, "older mail is read first");
    struct envelope *first = NULL;
    for (struct envelope *envelope; (envelope = thread->own); first = envelope) {
        thread->own = envelope->next;
        envelope->next = first;
    }
#pragma GCC unroll 4
    for (struct lane *lane = thread->lanes; lane < thread->lanes + LANES; lane++) {
        struct envelope *envelope = PEEK(lane->newest);
        if (!envelope)
            continue;
        // These three lines are fetched together, rather than each when the one before has come.
        __builtin_prefetch(envelope, 1);
        __builtin_prefetch(envelope->frames, 1);
        __builtin_prefetch(PEEK(lane->token), 1);
        envelope = atomic_exchange(&lane->newest, NULL);
        for (struct envelope *older; envelope; envelope = older) {
            older = envelope->next;
            envelope->next = first;
            first = envelope;
            __builtin_prefetch(envelope->frames, 1);
            __builtin_prefetch(envelope->token, 1);
        }
    }
    thread->inbox = first;
}

static HOT_LOOP void read_mail(struct thread *thread)
{
    if (!thread->inbox)
        take_mail(thread);
    for (bool in_time = true; thread->inbox && in_time; in_time = carrier_has_time()) {
        struct envelope *envelope = thread->inbox;
        thread->inbox = envelope->next;
        if (LIKELY(envelope->kind != ENVELOPE_ERRAND))
            station_receive(&thread->station, envelope);
        else
            errand_run(&thread->station, envelope);
    }
}

struct envelope *take_waiting_part(uint32_t run, call_id call)
{
    struct thread *thread = this_carrier ? this_carrier->batch.thread : NULL;
    struct envelope *part = thread ? thread->inbox : NULL;
    if (!part || part->kind != ENVELOPE_TOKEN || part->run != run || part->call != call ||
        part->step->arrival != ARRIVAL_PART || !carrier_has_time())
        return NULL;
    thread->inbox = part->next;
    return part;
}

static HOT_LOOP void split_parts(struct thread *thread)
{
    do
        station_split(&thread->station);
    while (carrier_has_time() && station_can_split(&thread->station));
}

static void take_turn(struct thread *thread)
{
    // A nudge goes first, because the pool wakes nobody else until this thread has come.
    if (PEEK(thread->is_nudged) && atomic_exchange(&thread->is_nudged, false)) {
        thread->serves_pool = true;
        thread->turn = TURN_POOL;
    }
    if (thread->turn == TURN_SPLITS && station_can_split(&thread->station)) {
        split_parts(thread);
        thread->turn = TURN_POOL;
    } else if (thread->turn != TURN_MAIL && thread->serves_pool) {
        thread->serves_pool = pool_serve(thread);
        thread->turn = TURN_MAIL;
    } else {
        read_mail(thread);
        thread->turn = TURN_SPLITS;
    }
}

bool thread_is_wanted(struct thread *thread)
{
    uintptr_t wanted = atomic_load(&thread->is_nudged);
#pragma GCC unroll 4
    for (struct lane *lane = thread->lanes; lane < thread->lanes + LANES; lane++)
        wanted |= (uintptr_t)atomic_load(&lane->newest);
    return wanted;
}

// Returns true if the thread is idle now, or in other hands.
static bool try_to_idle(struct thread *thread)
{
    if (thread->inbox || thread->own || station_can_split(&thread->station) || thread->serves_pool)
        return false;
    if (UNLIKELY(thread->station.waiting_members) && carrier_wait_for_mail(thread))
        return false;
    atomic_store(&thread->is_busy, false);
    // A sender that found it still busy has left the mail to us.
    return !(thread_is_wanted(thread) && claim(thread));
}

bool thread_work(struct thread *thread)
{
    bool is_idle;
    struct batch *batch = &this_carrier->batch;
    INVARIANT(PEEK(thread->is_busy), "a thread is claimed before it runs");
    INVARIANT(batch_is_empty(batch), "a batch is empty between turns");
    station_occupy(&thread->station);
    batch->thread = thread;
    do {
        batch_open(batch);
        take_turn(thread);
        batch_close(batch);
    } while (!(is_idle = try_to_idle(thread)) && carrier_has_time());
    station_occupy(NULL);
    return !is_idle;
}

void threads_visit(struct errand *errand)
{
    for (uint32_t node = 0; node < layout.node_count; node++) {
        struct thread *thread = atomic_load(&threads.by_node[node]);
        if (thread)
            thread_post(thread, (struct envelope *[]){errand_envelope(errand, node)}, 1);
    }
}

// A stopped thread stays claimed, so nothing runs on it afterwards.
void threads_stop(bool may_wait)
{
    uint64_t deadline = clock_ns() + (may_wait ? 500 : 1) * (uint64_t)STOP_PATIENCE_NS;
    for (uint32_t node = 0; node < layout.node_count; node++) {
        struct thread *thread = atomic_load(&threads.by_node[node]);
        if (!thread || !layout.nodes[node].type->on_stop.run)
            continue;
        bool is_claimed;
        while (!(is_claimed = claim(thread)) && clock_ns() < deadline)
            usleep(100);
        if (is_claimed)
            station_stop(&thread->station);
    }
}
