#include "ledger.h"

#include "base/sync.h"
#include "messages/messages.h"

// For the calls that use one slot. A row starts afresh when a later call comes to it.
struct ledger {
    spinlock lock;
    struct balance dead, processes[];
};

static _Atomic(struct ledger *) ledgers[MAX_CALLS];

static OUT_OF_LINE struct ledger *make_ledger(call_id call)
{
    struct ledger *made = allocate_zeroed(1, sizeof *made + (size_t)layout.process_count * sizeof *made->processes);
    struct ledger *first = NULL;
    if (atomic_compare_exchange_strong(&ledgers[call % MAX_CALLS], &first, made))
        return made;
    free(made);
    return first;
}

static struct ledger *lock_ledger(call_id call)
{
    struct ledger *ledger = atomic_load(&ledgers[call % MAX_CALLS]);
    ledger = LIKELY(ledger) ? ledger : make_ledger(call);
    spin_lock(&ledger->lock);
    return ledger;
}

// Returns false if the row is a later call's.
static bool open_row(struct balance *row, call_id call)
{
    if (row->call < call)
        *row = (struct balance){.call = call};
    return row->call == call;
}

// A commission is counted apart from the parts, since a guest that holds one may send the others.
static uint64_t weight_of(const struct envelope *envelope)
{
    uint64_t bits =
        ((uint64_t)envelope->home << 33 | (uint64_t)envelope->run << 1 | has_note(envelope)) + 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    return (bits ^ bits >> 27) * 0x94d049bb133111eb | 1;
}

bool ledger_count(const struct envelope *envelope, int process, int direction)
{
    if (envelope->kind > ENVELOPE_REPORT)
        return direction == LEDGER_RECEIVED || process_is_alive(process);
    struct ledger *ledger = lock_ledger(envelope->call);
    struct balance *row = &ledger->processes[process];
    bool is_alive = direction == LEDGER_RECEIVED || process_is_alive(process);
    if (is_alive && !is_abandoned(stamp_of(envelope)) && open_row(row, envelope->call))
        row->sums[envelope->depth] += weight_of(envelope) * (uint64_t)direction;
    spin_unlock(&ledger->lock);
    return is_alive;
}

void ledger_close_account(int process)
{
    for (call_id slot = 0; slot < MAX_CALLS; slot++) {
        if (!atomic_load(&ledgers[slot]))
            continue;
        struct ledger *ledger = lock_ledger(slot);
        struct balance *row = &ledger->processes[process];
        for (int depth = 0; depth < RETRY_DEPTHS && open_row(&ledger->dead, row->call); depth++)
            ledger->dead.sums[depth] += row->sums[depth];
        *row = (struct balance){0};
        spin_unlock(&ledger->lock);
    }
}

void ledger_list_balances(void (*see)(void *context, const struct balance *balance), void *context)
{
    for (call_id slot = 0; slot < MAX_CALLS; slot++) {
        if (!atomic_load(&ledgers[slot]))
            continue;
        struct ledger *ledger = lock_ledger(slot);
        struct balance dead = ledger->dead;
        spin_unlock(&ledger->lock);
        if (memcmp(dead.sums, (uint64_t[RETRY_DEPTHS]){0}, sizeof dead.sums) != 0)
            see(context, &dead);
    }
}

void ledger_abandon(struct stamp stamp)
{
    if (attempt_of(stamp.call, stamp.round) <=
        atomic_load(&call_troubles[stamp.call % MAX_CALLS].abandoned_before[stamp.depth]))
        return;
    struct ledger *ledger = lock_ledger(stamp.call);
    abandon_before(stamp);
    for (int process = -1; process < layout.process_count; process++) {
        struct balance *row = process < 0 ? &ledger->dead : &ledger->processes[process];
        for (int depth = stamp.depth; depth < RETRY_DEPTHS && row->call == stamp.call; depth++)
            row->sums[depth] = 0;
    }
    spin_unlock(&ledger->lock);
}
