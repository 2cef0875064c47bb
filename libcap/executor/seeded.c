#include "seeded.h"

#include "map/options.h"
#include "queue.h"
#include "schedule/interpreter.h"
#include "schedule/leaf.h"
#include "wire/pack.h"

#include <time.h>

enum {
    OVERTAKING_DEPTH = 32, // a token may start before this many that reached its thread earlier
    TICKET_POLL_NS = 100000,
    // A ticket is awaited when its turn comes, so that the order does not depend on who resumes it when. One that
    // takes longer than this goes on whenever it is resumed.
    TICKET_POLLS = 20000,
};

struct mailbox {
    struct station station;
    struct envelope_queue mail;
    bool is_listed;
};

// What can happen next: a thread's turn, or the end of a leaf that finishes later.
struct choice {
    struct mailbox *mailbox;
    cap_ticket *ticket;
};

// The lock is for programs that call, or resume tickets, from several threads of their own.
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_driven;
    uint64_t random;
    struct mailbox *mailboxes; // by node
    struct choice *choices;
    size_t choice_count, choice_capacity;
} world = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

// SplitMix64
static uint64_t draw(uint64_t bound)
{
    uint64_t bits = world.random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

void seeded_start(void)
{
    world.random = options.seed;
    world.mailboxes = allocate_zeroed(layout.node_count, sizeof *world.mailboxes);
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (layout.nodes[node].type->member_count == 0)
            station_init(&world.mailboxes[node].station, node);
}

static void add_choice(struct choice choice)
{
    if (world.choice_count == world.choice_capacity) {
        world.choice_capacity = 2 * world.choice_capacity + 16;
        world.choices = reallocate(world.choices, world.choice_capacity, sizeof *world.choices);
    }
    world.choices[world.choice_count++] = choice;
    pthread_cond_broadcast(&world.changed);
}

static void list(struct mailbox *mailbox)
{
    if (!mailbox->is_listed)
        add_choice((struct choice){.mailbox = mailbox});
    mailbox->is_listed = true;
}

static uint32_t array_size(uint32_t first)
{
    const struct group *group = layout.nodes[layout.nodes[first].parent].groups;
    while (group->first != first || group->count == 0)
        group++;
    return group->count;
}

void seeded_post(struct envelope *envelope)
{
    pthread_mutex_lock(&world.lock);
    if (envelope->to_any)
        envelope->to += (uint32_t)draw(array_size(envelope->to));
    if (envelope->to != envelope->holder)
        envelope = pack_and_unpack(envelope);
    struct mailbox *mailbox = &world.mailboxes[envelope->to];
    queue_push(&mailbox->mail, envelope);
    list(mailbox);
    pthread_mutex_unlock(&world.lock);
}

void seeded_adopt(cap_ticket *ticket)
{
    pthread_mutex_lock(&world.lock);
    add_choice((struct choice){.ticket = ticket});
    pthread_mutex_unlock(&world.lock);
}

void seeded_notify(void)
{
    pthread_mutex_lock(&world.lock);
    pthread_cond_broadcast(&world.changed);
    pthread_mutex_unlock(&world.lock);
}

// The one order that the language promises.
static bool must_stay_in_order(const struct envelope *a, const struct envelope *b)
{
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
    struct envelope *envelope = splits ? NULL : draw_mail(mailbox);
    pthread_mutex_unlock(&world.lock);

    station_occupy(&mailbox->station);
    if (envelope)
        station_receive(&mailbox->station, envelope);
    else
        station_split(&mailbox->station);
    station_occupy(NULL);

    pthread_mutex_lock(&world.lock);
    mailbox->is_listed = false;
    if (mailbox->mail.count || station_can_split(&mailbox->station))
        list(mailbox);
}

static void await_ticket(cap_ticket *ticket)
{
    pthread_mutex_unlock(&world.lock);
    for (int polls = 0; polls < TICKET_POLLS && ticket_is_awaited(ticket); polls++)
        nanosleep(&(struct timespec){.tv_nsec = TICKET_POLL_NS}, NULL);
    ticket_release(ticket);
    pthread_mutex_lock(&world.lock);
}

void seeded_run_until(const signal_word *word)
{
    pthread_mutex_lock(&world.lock);
    while (!atomic_load(word)) {
        if (world.is_driven || world.choice_count == 0) {
            pthread_cond_wait(&world.changed, &world.lock);
            continue;
        }
        struct choice *drawn = &world.choices[draw(world.choice_count)], choice = *drawn;
        *drawn = world.choices[--world.choice_count];
        world.is_driven = true;
        if (choice.mailbox)
            give_turn(choice.mailbox);
        else
            await_ticket(choice.ticket);
        world.is_driven = false;
    }
    pthread_cond_broadcast(&world.changed);
    pthread_mutex_unlock(&world.lock);
}
