#include "pool.h"

#include "carrier.h"
#include "messages/messages.h"
#include "queue.h"
#include "shipping/shipping.h"

// Short leaves are lent several deep, to cover the round trip; long ones one at a time, so none waits at a slow thread.
enum {
    LENT_WORK_NS = 4000000, // many round trips of a local network
    DEEPEST_LOAN = 256,     // a construct's usual window
};

// The members in another process.
struct remote {
    int process;
    bool is_lost;
    uint32_t members, lent, depth;
};

struct pool {
    _Alignas(CACHE_LINE) spinlock lock;
    struct envelope_queue own;
    struct envelope_queue borrowed; // these are never lent on
    struct thread *idle;
    // The one member that is on its way. It wakes the next, so a thousand are not roused for a few short leaves.
    struct thread *woken;
    uint32_t idle_count;
    bool borrowed_first;

    _Alignas(CACHE_LINE) uint32_t first;
    uint32_t members, members_here, remote_count;
    struct remote *remotes;
};

// By the first node of the array.
static struct pool **pools;

static struct remote *find_remote(const struct pool *pool, int process)
{
    for (uint32_t i = 0; i < pool->remote_count; i++)
        if (pool->remotes[i].process == process)
            return &pool->remotes[i];
    return NULL;
}

static struct remote *remote_in(struct pool *pool, int process)
{
    struct remote *remote = find_remote(pool, process);
    if (!remote) {
        pool->remotes = reallocate(pool->remotes, pool->remote_count + 1, sizeof *pool->remotes);
        remote = &pool->remotes[pool->remote_count++];
        *remote = (struct remote){.process = process, .is_lost = process < 0, .depth = 1};
    }
    return remote;
}

static void list_as_idle(struct pool *pool, struct thread *member)
{
    member->next_idle = pool->idle;
    pool->idle = member;
    pool->idle_count++;
    INVARIANT(pool->idle_count <= pool->members, "no member is listed as idle twice");
}

// Only in a process that has started again, before any token has come.
static void dismiss(struct pool *pool, struct thread *member)
{
    struct thread **link = &pool->idle;
    while (*link != member)
        link = &(*link)->next_idle;
    *link = member->next_idle;
    member->pool = NULL;
    pool->idle_count--;
    pool->members_here--;
}

// A process stays listed when it has no member left, since credits may still come from it.
static void count_members(struct pool *pool)
{
    for (uint32_t i = 0; i < pool->remote_count; i++)
        pool->remotes[i].members = 0;
    for (uint32_t node = pool->first + pool->members; node-- > pool->first;) {
        int process = process_of(node);
        if (process != layout.self) {
            remote_in(pool, process)->members++;
            if (thread_if_made(node) && thread_at(node)->pool)
                dismiss(pool, thread_at(node));
        } else if (!thread_at(node)->pool) {
            thread_at(node)->pool = pool;
            list_as_idle(pool, thread_at(node));
            pool->members_here++;
        }
    }
}

static bool receive_credits(struct message *message);

void pools_create(void)
{
    message_register(MESSAGE_CREDITS, receive_credits);
    pools = allocate_zeroed(layout.node_count, sizeof *pools);
    for (const struct node *node = layout.nodes; node < layout.nodes + layout.node_count; node++) {
        for (int m = 0; m < node->type->member_count; m++) {
            const cap_rt_member *member = &node->type->members[m];
            struct group group = node->groups[m];
            if (member->shape == cap_rt_single || member->type->member_count || group.count == 0)
                continue;
            struct pool *pool = pools[group.first] = allocate_aligned(_Alignof(struct pool), sizeof *pool);
            *pool = (struct pool){.first = group.first, .members = group.count};
            count_members(pool);
        }
    }
}

// A listed member may be busy with its own mail. It keeps the nudge for later, and the next is tried.
static OUT_OF_LINE struct thread *wake_idle(struct pool *pool)
{
    while (pool->idle) {
        struct thread *member = pool->idle;
        pool->idle = member->next_idle;
        pool->idle_count--;
        if (thread_nudge(member))
            return pool->woken = member;
    }
    return NULL;
}

// The least loaded process with room, if the idle members here cannot take all that waits.
static struct remote *choose_remote(const struct pool *pool)
{
    uint32_t free_here = pool->idle_count + (pool->woken != NULL);
    if (pool->own.count <= free_here)
        return NULL;
    // Beyond one token for each member, another process gets no more than its share of what is left.
    uint64_t share =
        pool->members_here || pool->remote_count > 1 ? 1 + (pool->own.count - free_here) / pool->members : DEEPEST_LOAN;
    struct remote *best = NULL;
    struct remote *lost = NULL;
    bool all_lost = pool->members_here == 0;
    for (struct remote *remote = pool->remotes; remote < pool->remotes + pool->remote_count; remote++) {
        if (remote->members == 0)
            continue;
        lost = remote;
        all_lost &= remote->is_lost;
        if (remote->is_lost || remote->lent >= remote->members * MIN(remote->depth, share))
            continue;
        if (!best || (uint64_t)remote->lent * best->members < (uint64_t)best->lent * remote->members)
            best = remote;
    }
    return all_lost ? lost : best; // Sending to a lost process fails the call, with the cause.
}

static OUT_OF_LINE void lend(struct pool *pool)
{
    for (struct remote *remote; (remote = choose_remote(pool));) {
        struct envelope *envelope = queue_pop(&pool->own);
        int process = remote->process;
        remote->lent++;
        spin_unlock(&pool->lock);
        ship_envelope(process, envelope);
        spin_lock(&pool->lock);
    }
}

// Finds takers for what waits, and unlocks. Waking comes first: it shows which of the listed members are not free.
static void assign_and_unlock(struct pool *pool)
{
    bool has_work = pool->own.count || pool->borrowed.count;
    struct thread *member = !pool->woken && pool->idle && has_work ? wake_idle(pool) : NULL;
    if (pool->remote_count)
        lend(pool);
    spin_unlock(&pool->lock);
    if (member)
        carrier_schedule(member);
}

void pool_offer(struct envelope *const *envelopes, uint32_t count, int from)
{
    struct pool *pool = pools[envelopes[0]->to];
    spin_lock(&pool->lock);
    for (uint32_t i = 0; i < count; i++) {
        envelopes[i]->lender = (uint16_t)from;
        queue_push(from == layout.self ? &pool->own : &pool->borrowed, envelopes[i]);
    }
    assign_and_unlock(pool);
}

void pool_take_back(struct pool *pool, struct envelope *const *envelopes, uint32_t count)
{
    spin_lock(&pool->lock);
    for (uint32_t i = 0; i < count; i++)
        queue_put_back(envelopes[i]->lender == layout.self ? &pool->own : &pool->borrowed, envelopes[i]);
    assign_and_unlock(pool);
}

// No more than the slice has time for, nor than leaves the others their share.
static uint32_t batch_length(const struct pool *pool, const struct envelope_queue *queue,
                             const struct function *function)
{
    uint32_t cost = function ? PEEK(function->cost) : 0;
    if (cost == 0 || !pace_may_hold(cost))
        return 0;
    // Half of a fair share, among the few members that can be drawing at once.
    uint32_t share = queue->count / (is_heavy(cost) ? 2 * MIN(pool->members_here, 4) : 1);
    return MIN(MIN(share, BATCH_SIZE), (uint32_t)(MAX(slice_left, 0) / slice_charge(cost)));
}

// Returns the next token, and fills the batch with those after it. `last` is the member's previous function.
static OUT_OF_LINE struct envelope *draw(struct pool *pool, struct thread *member, struct batch *batch,
                                         const struct function *last)
{
    spin_lock(&pool->lock);
    if (pool->woken == member)
        pool->woken = NULL;

    bool borrows = pool->borrowed.count && (!pool->own.count || (pool->borrowed_first = !pool->borrowed_first));
    struct envelope_queue *queue = borrows ? &pool->borrowed : &pool->own;
    struct envelope *envelope = queue->count ? queue_pop(queue) : NULL;
    if (!envelope)
        list_as_idle(pool, member);
    uint32_t count = batch->is_open ? batch_length(pool, queue, last) : 0;
    for (uint32_t i = count; i-- > 0;) {
        batch->drawn[i] = queue_pop(queue);
        __builtin_prefetch(batch->drawn[i], 1);
        __builtin_prefetch(batch->drawn[i]->frames, 1);
    }
    batch->drawn_from = pool;
    POKE(batch->drawn_count, count);
    assign_and_unlock(pool);
    return envelope;
}

// Credits go back in one message for each run of tokens from the same lender.
struct debt {
    int lender;
    uint32_t count;
};

static void repay(const struct pool *pool, struct debt debt, const struct function *last)
{
    if (!debt.count)
        return;
    struct outgoing message;
    message_begin(&message, debt.lender, MESSAGE_CREDITS);
    put_number(&message.head, pool->first);
    put_number(&message.head, debt.count);
    put_number(&message.head, last ? PEEK(last->cost) : 0);
    message_send(&message, NULL, NULL);
}

HOT_LOOP bool pool_serve(struct thread *member)
{
    struct pool *pool = member->pool;
    struct debt debt = {0};
    const struct function *last = NULL;
    struct envelope *envelope;
    struct batch *batch = &this_carrier->batch;
    while ((envelope = batch_next_drawn(batch)) || (envelope = draw(pool, member, batch, last))) {
        if (UNLIKELY(envelope->lender != layout.self)) {
            if (envelope->lender != debt.lender) {
                repay(pool, debt, last);
                debt = (struct debt){.lender = envelope->lender};
            }
            debt.count++;
        }
        last = envelope->step->leaf;
        station_receive(&member->station, envelope);
        if (!carrier_has_time())
            break;
    }
    repay(pool, debt, last);
    return envelope;
}

// Another process has finished so many lent tokens, at about so many nanoseconds each.
static bool receive_credits(struct message *message)
{
    struct pool *pool = pools[get_below(&message->head, layout.node_count)];
    uint32_t count = get_32_bits(&message->head), cost = get_32_bits(&message->head);
    if (!pool)
        return false;
    spin_lock(&pool->lock);
    struct remote *remote = remote_in(pool, message->from);
    remote->lent -= MIN(count, remote->lent);
    remote->depth = cost ? MIN(1 + LENT_WORK_NS / cost, DEEPEST_LOAN) : 1;
    assign_and_unlock(pool);
    return true;
}

void pools_forget_process(int process)
{
    for (uint32_t first = 0; first < layout.node_count; first++) {
        struct pool *pool = pools[first];
        if (!pool)
            continue;
        spin_lock(&pool->lock);
        remote_in(pool, process)->is_lost = true;
        assign_and_unlock(pool);
    }
}

void pools_follow_routes(int revived)
{
    for (uint32_t first = 0; first < layout.node_count; first++) {
        struct pool *pool = pools[first];
        if (!pool)
            continue;
        spin_lock(&pool->lock);
        struct remote *remote = revived < 0 ? NULL : find_remote(pool, revived);
        if (remote)
            *remote = (struct remote){.process = revived, .depth = 1};
        count_members(pool);
        assign_and_unlock(pool);
    }
}
