#include "pack.h"

#include "schedule/failure.h"
#include "schedule/frames.h"

// The usual ones fit a byte.
enum {
    TO_ANY = 1 << 0,
    HAS_PLACE = 1 << 1,
    HAS_LOWER_FRAMES = 1 << 2,
    HAS_PEAK = 1 << 3,
    HAS_KIND = 1 << 4,
    HAS_RETRY = 1 << 5,
    LACKS_TOKEN = 1 << 6,
    HAS_CAUSE = 1 << 7,
    HAS_MODE = 1 << 8,
    HAS_HOLDER = 1 << 9,
    LACKS_STEP = 1 << 10,
    FLAG_LIMIT = 1 << 11,
};

// Nodes are written plus one, which makes NO_NODE the shortest.
static void put_node(struct writer *head, uint32_t node)
{
    put_number(head, (uint32_t)(node + 1));
}

static uint32_t get_node(struct reader *head)
{
    return get_below(head, layout.node_count + 1ULL) - 1;
}

static uint32_t get_real_thread(struct reader *head)
{
    uint32_t node = get_node(head);
    if (node != NO_NODE && !is_real_thread(&layout.nodes[node]))
        reject(head);
    return node;
}

// `on here` and the end of a deep call ask who held the token before it came.
static bool needs_holder(const struct envelope *envelope)
{
    // It also picks a lane of the mailbox, so what must stay in order with credits goes without.
    return !has_note(envelope) &&
           (envelope->step->form == FORM_APART || envelope->step->source.kind == cap_rt_step_return);
}

static uint32_t flags_of(const struct envelope *envelope)
{
    return (envelope->to_any ? TO_ANY : 0) | (envelope->place ? HAS_PLACE : 0) |
           (envelope->top ? HAS_LOWER_FRAMES : 0) | (envelope->peak_kib ? HAS_PEAK : 0) |
           (envelope->kind ? HAS_KIND : 0) | (envelope->depth | envelope->round ? HAS_RETRY : 0) |
           (envelope->token ? 0 : LACKS_TOKEN) | (envelope->cause ? HAS_CAUSE : 0) |
           (envelope->float_mode ? HAS_MODE : 0) |
           (!envelope->step          ? LACKS_STEP
            : needs_holder(envelope) ? HAS_HOLDER
                                     : 0);
}

static bool has_frames(const struct envelope *envelope)
{
    return envelope->step && (envelope->top || !has_note(envelope));
}

// NULL if it can have none.
static const cap_rt_type *token_type_of(struct envelope *envelope)
{
    const cap_rt_step *step = envelope->step ? &envelope->step->source : NULL;
    uint32_t payload = has_note(envelope) ? note_of(envelope)->payload : PAYLOAD_STEP;
    if (envelope->kind == ENVELOPE_RESUMED || payload == PAYLOAD_BYTES)
        return &bytes_type;
    if (!step || payload == PAYLOAD_STEP)
        return step ? step->type : NULL;
    if (payload == PAYLOAD_RESULT)
        return step->construct ? step->construct->result_type : NULL;
    uint32_t source = payload - PAYLOAD_SOURCE;
    return step->collective && source < (uint32_t)step->collective->source_count
               ? step->collective->sources[source].part_type
               : NULL;
}

static void put_if(struct writer *head, bool is_present, uint64_t number)
{
    if (is_present)
        put_number(head, number);
}

void pack_envelope(struct packing *packing, struct envelope *envelope)
{
    struct writer *head = packing->out;
    uint32_t flags = flags_of(envelope);
    put_number(head, flags);
    put_number(head, envelope->call % MAX_CALLS);
    put_number(head, envelope->call / MAX_CALLS);
    put_node(head, envelope->to);
    put_node(head, envelope->home);
    put_number(head, envelope->run);
    put_if(head, flags & HAS_PLACE, envelope->place);
    put_if(head, flags & HAS_LOWER_FRAMES, envelope->top / sizeof(struct frame));
    put_if(head, flags & HAS_PEAK, envelope->peak_kib);
    put_if(head, flags & HAS_KIND, envelope->kind);
    put_if(head, flags & HAS_RETRY, (uint32_t)envelope->round * RETRY_DEPTHS + envelope->depth);
    put_if(head, flags & HAS_CAUSE, envelope->cause);
    put_if(head, flags & HAS_MODE, envelope->float_mode);
    put_if(head, flags & HAS_HOLDER, (uint32_t)(envelope->holder + 1));
    if (envelope->step)
        put_number(head, envelope->step->number);
    if (has_note(envelope))
        put_bytes(head, note_of(envelope), sizeof(struct note));
    if (has_frames(envelope))
        put_frames(head, envelope, put_node);
    if (envelope->token)
        pack_token(packing, token_type(envelope->token), envelope->token);
}

// Whether an envelope of that kind at that step can be on its way to where this one is going.
static bool can_travel(const struct envelope *envelope, uint32_t flags)
{
    const struct step *step = envelope->step;
    bool goes_home = envelope->to == envelope->home && !envelope->to_any, has_token = !(flags & LACKS_TOKEN);
    if (envelope->kind == ENVELOPE_TOMBSTONE)
        return goes_home && !step;
    if (envelope->kind == ENVELOPE_CREDIT)
        return envelope->to != NO_NODE && !has_token;
    if (!step || step->arrival == ARRIVAL_NONE)
        return step && step->source.kind == cap_rt_step_return && goes_home;
    if (has_note(envelope))
        return envelope->to != NO_NODE && (envelope->top == 0 || envelope->top == sizeof(struct note));
    if (envelope->kind == ENVELOPE_TOKEN && has_token != (step->source.type != NULL))
        return false;
    return step->arrival == ARRIVAL_PART ? goes_home : envelope->to != NO_NODE;
}

static uint32_t get_if(struct reader *head, bool is_present, uint64_t bound)
{
    return is_present ? get_below(head, bound) : 0;
}

static void get_heading(struct reader *head, uint32_t flags, struct envelope *envelope)
{
    envelope->to_any = flags & TO_ANY;
    call_id slot = get_below(head, MAX_CALLS);
    envelope->call = slot + get_number(head) * MAX_CALLS;
    envelope->to = get_real_thread(head);
    envelope->home = get_real_thread(head);
    envelope->run = get_32_bits(head);
    envelope->place = get_if(head, flags & HAS_PLACE, UINT32_MAX + 1ULL);
    if (UNLIKELY(flags & ~(TO_ANY | HAS_PLACE | LACKS_TOKEN))) {
        envelope->top =
            get_if(head, flags & HAS_LOWER_FRAMES, MAX_FRAME_BYTES / sizeof(struct frame) + 1) * sizeof(struct frame);
        envelope->peak_kib = (uint16_t)get_if(head, flags & HAS_PEAK, UINT16_MAX + 1);
        envelope->kind = (uint8_t)get_if(head, flags & HAS_KIND, ENVELOPE_ERRAND);
        uint32_t retry = get_if(head, flags & HAS_RETRY, (MAX_ROUND + 1ULL) * RETRY_DEPTHS);
        envelope->round = retry / RETRY_DEPTHS;
        envelope->depth = retry % RETRY_DEPTHS;
        envelope->cause = flags & HAS_CAUSE ? get_number(head) : 0;
        envelope->float_mode = get_if(head, flags & HAS_MODE, UINT32_MAX + 1ULL);
        envelope->holder = flags & HAS_HOLDER ? get_real_thread(head) : NO_NODE;
    }
    envelope->step = flags & LACKS_STEP ? NULL : &program.steps[get_below(head, program.step_count)];
}

HOT_LOOP struct envelope *unpack_envelope(struct packing *packing)
{
    struct reader *head = packing->in;
    uint32_t flags = get_below(head, FLAG_LIMIT);
    struct envelope *envelope = envelope_new(sizeof(struct note));
    get_heading(head, flags, envelope);
    if (head->is_bad || !can_travel(envelope, flags)) {
        envelope_free(envelope);
        return NULL;
    }
    if (has_frames(envelope))
        envelope = envelope_reserve(envelope, envelope->top + frame_size(envelope->step->owner));

    if (has_note(envelope))
        get_bytes(head, note_of(envelope), sizeof(struct note));
    if (has_frames(envelope))
        get_frames(head, envelope, get_node);
    if (!(flags & LACKS_TOKEN) && !head->is_bad) {
        const cap_rt_type *type = token_type_of(envelope);
        envelope->token = type ? unpack_token(packing, type) : NULL;
        if (!type)
            reject(head);
    }
    if (!head->is_bad)
        return envelope;
    envelope_free(envelope);
    return NULL;
}

struct envelope *pack_and_unpack(struct envelope *envelope)
{
    struct writer head;
    struct piece_list sent = {0}, received = {0};
    writer_open(&head);
    pack_envelope(&(struct packing){.out = &head, .bulk = &sent}, envelope);
    struct reader reader = {head.start, head.at, false};
    struct envelope *copy =
        unpack_envelope(&(struct packing){.in = &reader, .bulk = &received, .bulk_size = sent.bytes});
    if (!copy || !read_whole(&reader) || received.count != sent.count)
        die(STATUS_FAILED, "a token did not survive packing; this is a fault in the CAP runtime");
    for (size_t i = 0; i < sent.count; i++)
        memcpy(received.pieces[i].data, sent.pieces[i].data, sent.pieces[i].size);
    copy->holder = envelope->holder;
    free(sent.pieces);
    free(received.pieces);
    writer_close(&head);
    envelope_free(envelope);
    return copy;
}
