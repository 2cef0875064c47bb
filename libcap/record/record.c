// The hooks on the runtime's hot path. Each CAP thread writes only its own totals and records, so none takes a lock.
#include "record.h"

#include "base/support.h"
#include "cpu_time.h"
#include "map/layout.h"
#include "map/machine.h"
#include "map/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_CLAIM = 64, HUGE_PAGE = 2 << 20 };

typedef _Atomic uint64_t counter;

struct live_tally {
    uint32_t function;
    struct live_tally *next;
    counter runs, bytes, busy, computing, blocked;
};

// The positions that a thread has claimed for its next records. Claims double, so quiet threads waste few.
struct claim {
    uint32_t next, end, size;
};

struct track {
    struct live_tally *_Atomic tallies;
    struct claim claim;
    counter running_since; // 0 between functions
    _Atomic uint32_t running;
};

bool observing;
uint64_t recording_origin;

static atomic_bool started;
static struct recording_head head;
static struct track *_Atomic *tracks;
static struct {
    counter tokens, bytes;
} * sent;
static struct record *records; // NULL when only totals are wanted
static uint32_t record_room;
static _Atomic uint32_t records_claimed = 1;
static counter full_at;

static void *allocate_own_lines(size_t size)
{
    size = round_up(size, CACHE_LINE);
    return memset(allocate_aligned(CACHE_LINE, size), 0, size);
}

// The user process runs most splits and merges. The others share half as much room, since it will hold theirs too.
static void make_room_for_records(void)
{
    record_room = layout.self == USER_PROCESS ? MAX_RECORDS : MAX_RECORDS / 2 / (uint32_t)(layout.process_count - 1);
    size_t size = record_room * sizeof *records;
    records = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (records == MAP_FAILED)
        die_out_of_memory(size);
    if (size > HUGE_PAGE) // page faults cost a long run more than its records do
        madvise((char *)records + HUGE_PAGE, size - HUGE_PAGE, MADV_HUGEPAGE);
}

static void describe_machine(void)
{
    FILE *boot = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!boot || !fgets(head.host, sizeof head.host, boot))
        gethostname(head.host, sizeof head.host - 1);
    if (boot)
        fclose(boot);
    if (sched_getaffinity(0, sizeof head.cpus, &head.cpus) != 0)
        memset(&head.cpus, 0xff, sizeof head.cpus);
    head.cpu_count = (uint32_t)usable_cpus();
}

void observe_start(void)
{
    if (layout.self != USER_PROCESS)
        observing = options.stats || options.trace || options.report;
    if (!observing)
        return;
    tracks = allocate_zeroed(layout.node_count, sizeof *tracks);
    sent = allocate_zeroed((size_t)layout.process_count, sizeof *sent);
    if (options.trace || options.report)
        make_room_for_records();
    describe_machine();
    atomic_store(&started, true);
}

// Records

static bool renew(struct claim *claim, uint64_t now)
{
    if (!records || atomic_load_explicit(&full_at, memory_order_relaxed))
        return false;
    claim->size = MIN(2 * claim->size + 1, LARGEST_CLAIM);
    uint32_t first = atomic_fetch_add_explicit(&records_claimed, claim->size, memory_order_relaxed);
    if (first + claim->size > record_room) {
        atomic_store_explicit(&full_at, now, memory_order_relaxed);
        return false;
    }
    claim->next = first;
    claim->end = first + claim->size;
    return true;
}

static event_id add_record(struct claim *claim, enum record_kind kind, const struct record *source)
{
    if (UNLIKELY(claim->next == claim->end) && !renew(claim, source->end))
        return 0;
    struct record *record = &records[claim->next];
    memcpy(record, source, offsetof(struct record, kind));
    atomic_store_explicit(&record->kind, kind, memory_order_release);
    return (event_id)layout.self << POSITION_BITS | claim->next++;
}

// Functions

static struct track *track_of(uint32_t thread)
{
    struct track *track = atomic_load_explicit(&tracks[thread], memory_order_relaxed);
    if (UNLIKELY(!track))
        atomic_store_explicit(&tracks[thread], track = allocate_own_lines(sizeof *track), memory_order_release);
    return track;
}

static struct live_tally *tally_of(struct track *track, uint32_t function)
{
    struct live_tally *first = atomic_load_explicit(&track->tallies, memory_order_relaxed);
    for (struct live_tally *tally = first; tally; tally = tally->next)
        if (tally->function == function)
            return tally;
    struct live_tally *tally = allocate_own_lines(sizeof *tally);
    tally->function = function;
    tally->next = first;
    atomic_store_explicit(&track->tallies, tally, memory_order_release);
    return tally;
}

// There is one writer, so this needs no locked instruction.
static void count(counter *total, uint64_t amount)
{
    atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + amount, memory_order_relaxed);
}

uint64_t observe_begin(uint32_t thread, const struct function *function)
{
    struct track *track = track_of(thread);
    uint64_t now = clock_ns();
    atomic_store_explicit(&track->running, function->number, memory_order_relaxed);
    atomic_store_explicit(&track->running_since, now, memory_order_release);
    return now;
}

event_id observe_function(const struct event *event)
{
    uint64_t busy = event->end - event->start;
    struct cpu_time time = options.report ? cpu_time_of_function(busy) : (struct cpu_time){busy, 0};
    struct track *track = track_of(event->thread);
    struct live_tally *tally = tally_of(track, event->function->number);
    atomic_store_explicit(&track->running_since, 0, memory_order_relaxed);
    count(&tally->runs, 1);
    count(&tally->bytes, event->bytes);
    count(&tally->busy, busy);
    count(&tally->computing, time.computing);
    count(&tally->blocked, time.blocked);
    struct record record = {
        .start = event->start,
        .end = event->end,
        .bytes = event->bytes,
        .cause = (uint32_t)event->cause,
        .second_cause = (uint32_t)event->second_cause,
        .thread = event->thread,
        .function = event->function->number,
        .computing = (float)time.computing,
        .blocked = (float)time.blocked,
        .indices = (uint32_t)MIN(event->indices, UINT32_MAX),
        .role = (uint8_t)event->role,
        .flags = (event->any_thread ? CAME_THROUGH_ANY : 0) | (event->flow_control ? HAS_FLOW_CONTROL : 0),
    };
    return add_record(&track->claim, RECORD_FUNCTION, &record);
}

// Events between functions

static THREAD_LOCAL struct claim own_claim;

static event_id add_moment(enum record_kind kind, struct record record)
{
    if (!records)
        return 0;
    record.end = clock_ns();
    record.start = record.start ? record.start : record.end;
    return add_record(&own_claim, kind, &record);
}

event_id observe_join(uint32_t thread, event_id first, event_id second)
{
    if (!first || !second || first == second)
        return first ? first : second;
    return add_moment(RECORD_JOIN,
                      (struct record){.cause = (uint32_t)first, .second_cause = (uint32_t)second, .thread = thread});
}

event_id observe_wait(uint32_t thread, const struct function *function, event_id leaf, uint64_t since)
{
    return add_moment(
        RECORD_WAIT,
        (struct record){.start = since, .cause = (uint32_t)leaf, .thread = thread, .function = function->number});
}

event_id observe_mark(enum mark mark, uint32_t thread, event_id cause, uint64_t number)
{
    return add_moment(
        RECORD_MARK,
        (struct record){.number = number, .cause = (uint32_t)cause, .thread = thread, .role = (uint8_t)mark});
}

void observe_send(int process, uint64_t bytes)
{
    if (!atomic_load(&started))
        return;
    atomic_fetch_add_explicit(&sent[process].tokens, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&sent[process].bytes, bytes, memory_order_relaxed);
}

// Calls

static pthread_mutex_t callers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct callers callers;
static uint64_t in_calls_since;

static THREAD_LOCAL struct {
    uint32_t number; // from 1
    struct claim claim;
    const cap_rt_operation *called;
    uint64_t since; // its last call's start or end
    event_id last_call;
} caller;

event_id observe_call_begin(const cap_rt_operation *operation)
{
    if (!observing)
        return 0;
    pthread_mutex_lock(&callers_lock);
    uint64_t now = clock_ns();
    if (!caller.number) {
        caller.number = ++callers.count;
        caller.since = recording_origin;
    }
    callers.calls++;
    if (callers.unfinished++ == 0)
        in_calls_since = now;
    pthread_mutex_unlock(&callers_lock);

    struct record record = {
        .start = caller.since, .end = now, .cause = (uint32_t)caller.last_call, .thread = caller.number - 1};
    caller.called = operation;
    caller.since = now;
    return add_record(&caller.claim, RECORD_OUTSIDE, &record);
}

void observe_call_end(event_id begin, event_id cause)
{
    if (!observing)
        return;
    pthread_mutex_lock(&callers_lock);
    uint64_t now = clock_ns();
    if (--callers.unfinished == 0)
        callers.in_calls += now - in_calls_since;
    pthread_mutex_unlock(&callers_lock);

    struct record record = {.start = caller.since,
                            .end = now,
                            .called = caller.called,
                            .cause = (uint32_t)cause,
                            .second_cause = (uint32_t)begin,
                            .thread = caller.number - 1};
    caller.since = now;
    caller.last_call = add_record(&caller.claim, RECORD_CALL, &record);
}

void observe_launching(uint64_t since)
{
    if (!observing || layout.process_count < 2)
        return;
    pthread_mutex_lock(&callers_lock);
    callers.launching += clock_ns() - since;
    pthread_mutex_unlock(&callers_lock);
}

// Reading

struct callers callers_snapshot(void)
{
    pthread_mutex_lock(&callers_lock);
    struct callers snapshot = callers;
    snapshot.in_calls += callers.unfinished ? clock_ns() - in_calls_since : 0;
    pthread_mutex_unlock(&callers_lock);
    return snapshot;
}

static void add_tally(struct recording *into, struct tally tally)
{
    uint32_t position = into->head.tally_count++;
    if (!into->tallies || (position & (position - 1)) == 0)
        into->tallies = reallocate(into->tallies, 2 * (size_t)position, sizeof *into->tallies);
    into->tallies[position] = tally;
}

static void copy_track(struct recording *into, uint32_t thread, struct claim *claim)
{
    struct track *track = atomic_load(&tracks[thread]);
    if (!track)
        return;
    for (struct live_tally *live = atomic_load(&track->tallies); live; live = live->next)
        add_tally(into, (struct tally){thread, live->function, live->runs, live->bytes, live->busy, live->computing,
                                       live->blocked});
    struct record cut = {.start = atomic_load(&track->running_since), .thread = thread, .flags = CUT_SHORT};
    if (!cut.start)
        return;
    cut.function = atomic_load(&track->running);
    cut.end = clock_ns();
    cut.computing = (float)(cut.end - cut.start);
    add_tally(into, (struct tally){thread, cut.function, 1, 0, cut.end - cut.start, cut.end - cut.start, 0});
    add_record(claim, RECORD_FUNCTION, &cut);
}

struct recording recording_snapshot(void)
{
    if (!atomic_load(&started))
        return (struct recording){0};
    struct recording snapshot = {.head = head, .records = records};
    struct claim claim = {0};
    for (uint32_t thread = 0; thread < layout.node_count; thread++)
        copy_track(&snapshot, thread, &claim);
    snapshot.head.full_at = full_at;
    snapshot.head.record_count = atomic_load(&records_claimed);
    snapshot.head.record_count = MIN(snapshot.head.record_count, record_room);
    snapshot.sent = allocate_zeroed((size_t)layout.process_count, sizeof *snapshot.sent);
    for (int i = 0; i < layout.process_count; i++)
        snapshot.sent[i] = (struct traffic){sent[i].tokens, sent[i].bytes};
    return snapshot;
}
