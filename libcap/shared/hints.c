#include "hints.h"

#include "base/os_thread.h"
#include "base/sync.h"
#include "map/layout.h"
#include "messages/messages.h"

enum { NEWS_PERIOD_US = 1000 };

// Any hint's value lies in the first bytes of one of these.
typedef uint64_t hint_bits;

// One for each hint.
struct hint_values {
    hint_bits at_start, best;
};

union hint_sizes {
    uint8_t one;
    uint16_t two;
    uint32_t four;
    hint_bits eight;
};

static struct {
    spinlock lock;
    const cap_rt_shared **all;
    uint32_t count;
    uint64_t *epochs;
    _Atomic uint64_t version; // counts changes
    _Atomic uint64_t *told;   // the version that each process has been sent
    _Atomic uint32_t has_news;
} hints;

static hint_bits load_hint(const cap_rt_shared *hint)
{
    union hint_sizes value = {.eight = 0};
    if (hint->size == 1)
        value.one = __atomic_load_n((uint8_t *)hint->address, __ATOMIC_RELAXED);
    else if (hint->size == 2)
        value.two = __atomic_load_n((uint16_t *)hint->address, __ATOMIC_RELAXED);
    else if (hint->size == 4)
        value.four = __atomic_load_n((uint32_t *)hint->address, __ATOMIC_RELAXED);
    else
        value.eight = __atomic_load_n((uint64_t *)hint->address, __ATOMIC_RELAXED);
    return value.eight;
}

// Under the lock.
static void store_hint(const cap_rt_shared *hint, const void *bytes)
{
    union hint_sizes value;
    memcpy(&value, bytes, hint->size);
    if (hint->size == 1)
        __atomic_store_n((uint8_t *)hint->address, value.one, __ATOMIC_RELAXED);
    else if (hint->size == 2)
        __atomic_store_n((uint16_t *)hint->address, value.two, __ATOMIC_RELAXED);
    else if (hint->size == 4)
        __atomic_store_n((uint32_t *)hint->address, value.four, __ATOMIC_RELAXED);
    else
        __atomic_store_n((uint64_t *)hint->address, value.eight, __ATOMIC_RELAXED);
    atomic_fetch_add(&hints.version, 1);
}

static void announce(void)
{
    if (!atomic_load(&hints.has_news) && !atomic_exchange(&hints.has_news, true))
        wake_sleeper(&hints.has_news);
}

static bool beats_hint(const cap_rt_shared *hint, const void *value)
{
    hint_bits held = load_hint(hint);
    return hint->is_better(value, &held);
}

void cap_rt_improve(cap_rt_shared *hint, const void *value)
{
    if (!beats_hint(hint, value))
        return;
    spin_lock(&hints.lock);
    if (beats_hint(hint, value))
        store_hint(hint, value);
    spin_unlock(&hints.lock);
    announce();
}

void hint_publish(const cap_rt_shared *hint, const void *value)
{
    spin_lock(&hints.lock);
    for (uint32_t i = 0; i < hints.count; i++)
        hints.epochs[i] += hints.all[i] == hint;
    store_hint(hint, value);
    spin_unlock(&hints.lock);
}

// It counts as told only once the message is queued, lest another thread's envelope overtake it.
static void tell(int process)
{
    if (LIKELY(atomic_load(&hints.told[process]) == atomic_load(&hints.version)))
        return;
    struct outgoing message;
    message_begin(&message, process, MESSAGE_HINTS);
    spin_lock(&hints.lock);
    uint64_t version = atomic_load(&hints.version);
    for (uint32_t i = 0; i < hints.count; i++) {
        hint_bits value = load_hint(hints.all[i]);
        put_number(&message.head, hints.epochs[i]);
        put_bytes(&message.head, &value, sizeof value);
    }
    spin_unlock(&hints.lock);
    message_send(&message, NULL, NULL);
    atomic_store(&hints.told[process], version);
}

static bool receive_hints(struct message *message)
{
    spin_lock(&hints.lock);
    uint64_t version = atomic_load(&hints.version);
    for (uint32_t i = 0; i < hints.count; i++) {
        uint64_t epoch = get_number(&message->head);
        hint_bits value = 0;
        get_bytes(&message->head, &value, sizeof value);
        if (!message->head.is_bad &&
            (epoch > hints.epochs[i] || (epoch == hints.epochs[i] && beats_hint(hints.all[i], &value)))) {
            hints.epochs[i] = epoch;
            store_hint(hints.all[i], &value);
        }
    }
    bool is_news = atomic_load(&hints.version) != version;
    spin_unlock(&hints.lock);
    if (is_news && layout.self == USER_PROCESS)
        announce();
    return true;
}

static void *spread_news(void *unused)
{
    for (;;) {
        sleep_while(&hints.has_news, false);
        atomic_store(&hints.has_news, false);
        for (int process = 0; process < layout.process_count; process++)
            if ((process == USER_PROCESS) != (layout.self == USER_PROCESS) && process_is_alive(process))
                tell(process);
        transport_flush();
        usleep(NEWS_PERIOD_US);
    }
    return unused;
}

void hints_prepare(void)
{
    hints.all = allocate_zeroed(program.shared_count, sizeof *hints.all);
    hints.epochs = allocate_zeroed(program.shared_count, sizeof *hints.epochs);
    for (uint32_t i = 0; i < program.shared_count; i++)
        if (program.shared[i]->kind == cap_rt_hint)
            hints.all[hints.count++] = program.shared[i];
}

void hints_start(void)
{
    hints.told = allocate_zeroed((size_t)layout.process_count, sizeof *hints.told);
    if (!hints.count || layout.process_count == 1)
        return;
    message_register(MESSAGE_HINTS, receive_hints);
    before_each_message = tell;
    require_runtime_thread("cap hints", spread_news, NULL);
}

void hints_resend_to(int process)
{
    atomic_store(&hints.told[process], 0);
}

struct hint_values *hints_note(void)
{
    struct hint_values *noted = hints.count ? allocate_zeroed(hints.count, sizeof *noted) : NULL;
    for (uint32_t i = 0; i < hints.count; i++)
        noted[i].at_start = noted[i].best = load_hint(hints.all[i]);
    return noted;
}

void hints_rewind(struct hint_values *noted)
{
    spin_lock(&hints.lock);
    for (uint32_t i = 0; noted && i < hints.count; i++) {
        hint_bits now = load_hint(hints.all[i]);
        if (hints.all[i]->is_better(&now, &noted[i].best))
            noted[i].best = now;
        hints.epochs[i]++;
        store_hint(hints.all[i], &noted[i].at_start);
    }
    spin_unlock(&hints.lock);
}

void hints_restore(struct hint_values *noted)
{
    for (uint32_t i = 0; noted && i < hints.count; i++)
        cap_rt_improve((cap_rt_shared *)hints.all[i], &noted[i].best);
    free(noted);
}
