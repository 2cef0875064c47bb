// The executor of --cap-seed. The calling thread runs everything, one function at a time, in an order drawn from the
// seed, and every token that changes thread is packed and unpacked as if it changed process.
//
// When another OS thread resumes a ticket must not change the order. So only a ticket that one of the program's
// functions has resumed may be drawn. The others are awaited, one at a time, when nothing else can happen.

#include "base/float_mode.h"
#include "kinds.h"
#include "map/options.h"
#include "queue.h"
#include "schedule/function.h"
#include "schedule/leaf.h"
#include "schedule/run.h"
#include "shipping/pack.h"
#include "shipping/shipping.h"

enum {
    OVERTAKING_DEPTH = 32,    // A token may start before this many that reached its thread earlier.
    PATIENCE_NS = 2000000000, // A slower ticket may be waiting for another, so it goes on whenever it is resumed.
    OVERDUE_TURNS = 10000,    // A split that polls for a ticket's outcome leaves no moment when nothing can happen.
    STEPS_PER_TICK = 64,      // on average, beside the ticks that come with time when nothing can happen
};

struct mailbox {
    struct station station;
    struct envelope_queue mail;
    bool is_listed;
    bool has_had_mail;
};

// What can happen next: a thread's turn, or the end of a leaf that finishes later.
struct choice {
    struct mailbox *mailbox;
    cap_ticket *ticket;
};

struct choices {
    struct choice *items;
    size_t count, capacity;
};

// The lock is for programs that call, or resume tickets, from several threads of their own.
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_driven;
    uint64_t random;
    struct mailbox *mailboxes; // by node
    struct choices ready, deferred, ticks;
    uint64_t tick_at;
    uint32_t tickets; // that have been adopted, and not finished
    cap_ticket *awaited;
    uint64_t awaited_until;
    uint32_t turns_deferred;
    bool functions_resume;
} world = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

void (*seeded_interlude)(void);

// SplitMix64
static uint64_t draw(uint64_t bound)
{
    uint64_t bits = world.random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

static void start(void)
{
    world.random = options.seed;
    world.mailboxes = allocate_zeroed(layout.node_count, sizeof *world.mailboxes);
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (layout.nodes[node].type->member_count == 0)
            station_init(&world.mailboxes[node].station, node);
}

static void add_choice(struct choices *choices, struct choice choice)
{
    if (choices->count == choices->capacity) {
        choices->capacity = 2 * choices->capacity + 16;
        choices->items = reallocate(choices->items, choices->capacity, sizeof *choices->items);
    }
    choices->items[choices->count++] = choice;
    pthread_cond_broadcast(&world.changed);
}

static struct choice take_choice(struct choices *choices, size_t position)
{
    struct choice choice = choices->items[position];
    choices->items[position] = choices->items[--choices->count];
    return choice;
}

static void list(struct mailbox *mailbox)
{
    if (!mailbox->is_listed)
        add_choice(&world.ready, (struct choice){.mailbox = mailbox});
    mailbox->is_listed = true;
}

// Any thread of the array that is not lost, or else the last.
static uint32_t draw_thread(uint32_t first)
{
    uint32_t count = array_at(first).count, index = (uint32_t)draw(count);
    for (uint32_t tries = 1; tries < count && thread_is_lost(first + index); tries++)
        index = (index + 1) % count;
    return first + index;
}

static void put_in_mailbox(struct envelope *envelope)
{
    struct mailbox *mailbox = &world.mailboxes[envelope->to];
    mailbox->has_had_mail = true;
    queue_push(&mailbox->mail, envelope);
    list(mailbox);
}

static void post(struct envelope *envelope)
{
    pthread_mutex_lock(&world.lock);
    uint32_t to = envelope->to_any ? draw_thread(envelope->to) : envelope->to;
    if (thread_is_lost(to)) {
        pthread_mutex_unlock(&world.lock);
        fail_for_lost_thread(envelope, layout.nodes[to].process);
        return;
    }
    if (to != envelope->holder)
        envelope = pack_and_unpack(envelope);
    envelope->to = to;
    put_in_mailbox(envelope);
    pthread_mutex_unlock(&world.lock);
}

static void post_errand(struct errand *errand)
{
    pthread_mutex_lock(&world.lock);
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (world.mailboxes[node].has_had_mail)
            put_in_mailbox(errand_envelope(errand, node));
    pthread_mutex_unlock(&world.lock);
}

static void queue_tick(struct station *station)
{
    pthread_mutex_lock(&world.lock);
    world.tick_at = clock_ns() + TICK_PERIOD_NS / 10;
    add_choice(&world.ticks, (struct choice){.mailbox = &world.mailboxes[station->node]});
    pthread_mutex_unlock(&world.lock);
}

static uint64_t draw_instead(uint64_t usual, uint64_t bound)
{
    (void)usual;
    pthread_mutex_lock(&world.lock);
    uint64_t number = draw(bound);
    pthread_mutex_unlock(&world.lock);
    return number;
}

static void defer(cap_ticket *ticket)
{
    pthread_mutex_lock(&world.lock);
    world.tickets++;
    add_choice(&world.deferred, (struct choice){.ticket = ticket});
    pthread_mutex_unlock(&world.lock);
}

static void resume(cap_ticket *ticket)
{
    ticket_release(ticket);
    pthread_mutex_lock(&world.lock);
    for (size_t i = 0; activity.station && i < world.deferred.count; i++) {
        if (world.deferred.items[i].ticket == ticket && !ticket_is_awaited(ticket)) {
            add_choice(&world.ready, take_choice(&world.deferred, i));
            world.functions_resume = true;
            break;
        }
    }
    pthread_cond_broadcast(&world.changed);
    pthread_mutex_unlock(&world.lock);
}

static void raise_signal(signal_word *word)
{
    pthread_mutex_lock(&world.lock);
    atomic_store(word, 1);
    pthread_cond_broadcast(&world.changed);
    pthread_mutex_unlock(&world.lock);
}

// The one order that the language promises, and that of what a run says to its guest, or hears from it.
static bool must_stay_in_order(struct envelope *a, struct envelope *b)
{
    if (a->kind == ENVELOPE_LETTER && a->step->source.collective)
        return false;
    if (a->kind > ENVELOPE_RESUMED && b->kind > ENVELOPE_RESUMED)
        return a->holder == b->holder;
    return !a->to_any && a->holder == b->holder && a->step == b->step && a->home == b->home && a->run == b->run;
}

static struct envelope *draw_mail(struct mailbox *mailbox)
{
    struct envelope_queue *mail = &mailbox->mail;
    uint32_t drawn = (uint32_t)draw(MIN(mail->count, OVERTAKING_DEPTH)), position = 0;
    while (position < drawn && !must_stay_in_order(*queue_at(mail, position), *queue_at(mail, drawn)))
        position++;
    struct envelope *envelope = *queue_at(mail, position);
    for (; position > 0; position--)
        *queue_at(mail, position) = *queue_at(mail, position - 1);
    queue_pop(mail);
    return envelope;
}

static void give_turn(struct mailbox *mailbox)
{
    // Splitting is favoured two to one, or parts would seldom pile up as they do in a real run.
    bool splits = station_can_split(&mailbox->station) && (mailbox->mail.count == 0 || draw(3) > 0);
    struct envelope *envelope = splits || !mailbox->mail.count ? NULL : draw_mail(mailbox);
    pthread_mutex_unlock(&world.lock);

    station_occupy(&mailbox->station);
    if (envelope && envelope->kind == ENVELOPE_ERRAND)
        errand_run(&mailbox->station, envelope);
    else if (envelope)
        station_receive(&mailbox->station, envelope);
    else if (splits)
        station_split(&mailbox->station);
    station_occupy(NULL);

    pthread_mutex_lock(&world.lock);
    mailbox->is_listed = false;
    if (mailbox->mail.count || station_can_split(&mailbox->station))
        list(mailbox);
}

static void finish_ticket(cap_ticket *ticket)
{
    pthread_mutex_unlock(&world.lock);
    ticket_release(ticket);
    pthread_mutex_lock(&world.lock);
    world.tickets--;
}

static void tick_if_due(void)
{
    bool is_idle = !world.ready.count && !world.tickets;
    if (!world.ticks.count || (is_idle ? clock_ns() < world.tick_at : !world.ready.count || draw(STEPS_PER_TICK)))
        return;
    struct errand *errand = errand_new(station_tick, NULL, NULL);
    put_in_mailbox(errand_envelope(errand, take_choice(&world.ticks, 0).mailbox->station.node));
    errand_release(errand);
}

// Returns false if there is nothing to do but wait.
static bool take_step(void)
{
    if (seeded_interlude && !world.tickets && world.ready.count) {
        world.is_driven = true;
        pthread_mutex_unlock(&world.lock);
        seeded_interlude();
        pthread_mutex_lock(&world.lock);
        world.is_driven = false;
    }
    tick_if_due();
    if (!world.awaited && world.deferred.count && (!world.ready.count || ++world.turns_deferred > OVERDUE_TURNS)) {
        world.awaited = take_choice(&world.deferred, draw(world.deferred.count)).ticket;
        world.awaited_until = clock_ns() + (world.ready.count && world.functions_resume ? 0 : PATIENCE_NS);
        world.turns_deferred = 0;
    }
    struct choice choice = {.ticket = world.awaited};
    if (choice.ticket ? ticket_is_awaited(choice.ticket) && clock_ns() < world.awaited_until : !world.ready.count)
        return false;
    if (!choice.ticket)
        choice = take_choice(&world.ready, draw(world.ready.count));
    world.awaited = NULL;
    world.is_driven = true;
    if (choice.mailbox)
        give_turn(choice.mailbox);
    else
        finish_ticket(choice.ticket);
    world.is_driven = false;
    return true;
}

static bool run_until(signal_word *word, uint64_t deadline)
{
    uint32_t callers_mode = float_mode_get();
    pthread_mutex_lock(&world.lock);
    // One step comes first, so that a caller whose deadlines are always past still gets its call done.
    while (!atomic_load(word)) {
        if ((world.is_driven || !take_step()) && !atomic_load(word)) {
            uint64_t until = world.awaited                           ? world.awaited_until
                             : world.ticks.count && !world.is_driven ? world.tick_at
                                                                     : NO_DEADLINE;
            struct timespec end = as_timespec(MIN(until, deadline));
            pthread_cond_clockwait(&world.changed, &world.lock, CLOCK_MONOTONIC, &end);
        }
        if (deadline != NO_DEADLINE && clock_ns() >= deadline)
            break;
    }
    pthread_cond_broadcast(&world.changed);
    pthread_mutex_unlock(&world.lock);
    float_mode_adopt(callers_mode);
    return atomic_load(word);
}

static bool is_in(uint32_t node, int process)
{
    return is_real_thread(&layout.nodes[node]) && (process < 0 || layout.nodes[node].mapped_process == process);
}

void seeded_list_envelopes(int process, void (*see)(struct envelope *envelope))
{
    pthread_mutex_lock(&world.lock);
    for (uint32_t node = 0; node < layout.node_count; node++) {
        struct mailbox *mailbox = &world.mailboxes[node];
        if (!is_in(node, process))
            continue;
        station_list_envelopes(&mailbox->station, see);
        for (uint32_t i = 0; i < mailbox->mail.count; i++)
            see(*queue_at(&mailbox->mail, i));
    }
    pthread_mutex_unlock(&world.lock);
}

void seeded_visit_now(int process, void (*visit)(struct station *station))
{
    for (uint32_t node = 0; node < layout.node_count; node++) {
        struct mailbox *mailbox = &world.mailboxes[node];
        if (!is_in(node, process))
            continue;
        station_occupy(&mailbox->station);
        visit(&mailbox->station);
        station_occupy(NULL);
        pthread_mutex_lock(&world.lock);
        if (station_can_split(&mailbox->station))
            list(mailbox);
        pthread_mutex_unlock(&world.lock);
    }
}

// Nothing runs afterwards: whoever comes next finds the world driven.
static void stop_idle_threads(bool may_wait)
{
    (void)may_wait;
    pthread_mutex_lock(&world.lock);
    bool is_ours = activity.station || !world.is_driven;
    world.is_driven = true;
    pthread_mutex_unlock(&world.lock);
    for (uint32_t node = 0; node < layout.node_count && is_ours; node++)
        if (is_in(node, -1) && &world.mailboxes[node].station != activity.station && !thread_is_lost(node))
            station_stop(&world.mailboxes[node].station);
}

// Every thread is here, whatever the routes say.
static void ignore_routes(int process)
{
    (void)process;
}

const struct executor seeded_executor = {
    .start = start,
    .send = post,
    .adopt_ticket = defer,
    .resume_ticket = resume,
    .visit = post_errand,
    .request_tick = queue_tick,
    .stop_threads = stop_idle_threads,
    .vary = draw_instead,
    .forget_process = ignore_routes,
    .follow_routes = ignore_routes,
    .await = run_until,
    .raise = raise_signal,
};
