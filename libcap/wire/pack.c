#include "pack.h"

#include "schedule/cancel.h"
#include "tokens/array.h"

enum {
    LARGEST_IN_HEAD = 4096, // Copying this much costs less than a piece of its own.
    MOST_IN_HEAD = 16384,
};

enum { IS_TOMBSTONE = 1, TO_ANY = 2, HAS_PLACE = 4, HAS_CAUSE = 8, HAS_LOWER_FRAMES = 16, ALL_FLAGS = 31 };

// One walk over a token serves both directions, so the two cannot disagree on what goes where.
struct walk {
    struct writer *out; // one of these two
    struct reader *in;
    struct piece_list *bulk;
    uint64_t bulk_size; // when reading
    size_t in_head;
    char *plain; // the next bytes of the token itself
};

static void carry(struct walk *walk, void *bytes, size_t size)
{
    struct piece_list *bulk = walk->bulk;
    if (size == 0)
        return;
    if (size <= LARGEST_IN_HEAD && walk->in_head < MOST_IN_HEAD) {
        walk->in_head += size;
        if (walk->out)
            put_bytes(walk->out, bytes, size);
        else
            get_bytes(walk->in, bytes, size);
        return;
    }
    if (bulk->count == bulk->capacity) {
        bulk->capacity = 2 * bulk->capacity + 2;
        bulk->pieces = reallocate(bulk->pieces, bulk->capacity, sizeof *bulk->pieces);
    }
    bulk->pieces[bulk->count++] = (struct piece){bytes, size};
    bulk->bytes += size;
}

static void carry_array(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    size_t element_size = element->cap_size_;
    struct walk *walk = context;
    carry(walk, walk->plain, (size_t)((char *)array - walk->plain));
    walk->plain = (char *)(array + 1);
    if (walk->out) {
        put_number(walk->out, array->cap_count_);
    } else {
        uint64_t length = get_number(walk->in);
        uint64_t left = MAX(unread(walk->in), walk->bulk_size - MIN(walk->bulk_size, walk->bulk->bytes));
        array_create(array, element, length <= left / MAX(element_size, 1) ? length : reject(walk->in));
    }
    carry(walk, array->cap_data_, array->cap_count_ * element_size);
}

static void carry_token(struct walk *walk, const cap_rt_type *type, void *token)
{
    walk->plain = token;
    if (type->field_count)
        token_visit_arrays(type, token, carry_array, walk);
    carry(walk, walk->plain, (size_t)((char *)token + type->size - walk->plain));
}

// Nodes are written plus one, which makes NO_NODE the shortest.
static void put_node(struct writer *head, uint32_t node)
{
    put_number(head, (uint32_t)(node + 1));
}

static uint32_t get_real_thread(struct reader *head)
{
    uint32_t node = get_below(head, layout.node_count + 1ULL) - 1;
    if (node != NO_NODE && layout.nodes[node].type->member_count)
        reject(head);
    return node;
}

// From the top down: each frame's node and scope, and the step at which the one below it resumes.
static void put_frames(struct writer *head, struct envelope *envelope)
{
    const struct operation *operation = envelope->step->owner;
    for (const struct frame *frame = top_frame(envelope);;) {
        put_number(head, frame->node);
        put_bytes(head, frame + 1, operation->scope_size);
        if (!frame->resume)
            return;
        put_number(head, frame->resume->number);
        operation = frame->resume->owner;
        frame = (const struct frame *)(envelope->frames + frame->below);
    }
}

static void get_frames(struct reader *head, struct envelope *envelope)
{
    const struct operation *operation = envelope->step->owner;
    for (uint32_t offset = envelope->top; !head->is_bad;) {
        struct frame *frame = (struct frame *)(envelope->frames + offset);
        *frame = (struct frame){.node = get_below(head, layout.node_count)};
        get_bytes(head, frame + 1, operation->scope_size);
        if (offset == 0)
            return;
        frame->resume = &program.steps[get_below(head, program.step_count)];
        operation = frame->resume->owner;
        if (frame_size(operation) > offset)
            reject(head);
        frame->below = offset -= frame_size(operation);
    }
}

HOT_LOOP void pack_envelope(struct writer *head, struct piece_list *bulk, struct envelope *envelope)
{
    bool is_tombstone = envelope->kind == ENVELOPE_TOMBSTONE;
    put_number(head, (is_tombstone ? IS_TOMBSTONE : 0) | (envelope->to_any ? TO_ANY : 0) |
                         (envelope->place ? HAS_PLACE : 0) | (envelope->cause ? HAS_CAUSE : 0) |
                         (envelope->top ? HAS_LOWER_FRAMES : 0));
    put_number(head, envelope->call % MAX_CALLS);
    put_number(head, envelope->call / MAX_CALLS);
    put_node(head, envelope->to);
    put_node(head, envelope->home);
    put_number(head, envelope->run);
    if (envelope->place)
        put_number(head, envelope->place);
    if (envelope->cause)
        put_number(head, envelope->cause);
    if (envelope->top)
        put_number(head, envelope->top / sizeof(struct frame));
    if (is_tombstone)
        return;
    put_number(head, envelope->step->number);
    put_frames(head, envelope);
    if (envelope->step->source.type)
        carry_token(&(struct walk){.out = head, .bulk = bulk}, envelope->step->source.type, envelope->token);
}

// Whether an envelope at that step, or a tombstone, can be on its way to where this one is going.
static bool can_travel(const struct envelope *envelope)
{
    const struct step *step = envelope->step;
    bool goes_home = envelope->to == envelope->home && !envelope->to_any;
    if (!step)
        return goes_home;
    if (step->source.kind == cap_rt_step_join || step->source.kind == cap_rt_step_return)
        return goes_home && (envelope->to == NO_NODE) == (step->source.kind == cap_rt_step_return);
    return envelope->to != NO_NODE && (step->source.kind == cap_rt_step_fork || step->leaf);
}

static struct envelope get_address(struct reader *head)
{
    uint32_t flags = get_below(head, ALL_FLAGS + 1);
    struct envelope address = {.holder = NO_NODE, .to_any = flags & TO_ANY};
    address.kind = flags & IS_TOMBSTONE ? ENVELOPE_TOMBSTONE : ENVELOPE_TOKEN;
    address.call = get_below(head, MAX_CALLS);
    address.call += get_number(head) * MAX_CALLS;
    address.to = get_real_thread(head);
    address.home = get_real_thread(head);
    address.run = get_32_bits(head);
    if (flags & HAS_PLACE)
        address.place = get_32_bits(head);
    if (flags & HAS_CAUSE)
        address.cause = get_number(head);
    if (flags & HAS_LOWER_FRAMES)
        address.top = get_below(head, MAX_FRAME_BYTES / sizeof(struct frame) + 1) * (uint32_t)sizeof(struct frame);
    if (!(flags & IS_TOMBSTONE))
        address.step = &program.steps[get_below(head, program.step_count)];
    return address;
}

HOT_LOOP struct envelope *unpack_envelope(struct reader *head, struct piece_list *bulk, uint64_t bulk_size)
{
    struct envelope address = get_address(head);
    if (head->is_bad || !can_travel(&address))
        return NULL;
    struct envelope *envelope = envelope_new(address.step ? address.top + frame_size(address.step->owner) : 0);
    address.size = envelope->size;
    *envelope = address;

    if (address.step)
        get_frames(head, envelope);
    const cap_rt_type *type = address.step ? address.step->source.type : NULL;
    if (type && !head->is_bad) {
        envelope->token = token_new_blank(type);
        carry_token(&(struct walk){.in = head, .bulk = bulk, .bulk_size = bulk_size}, type, envelope->token);
    }
    if (read_whole(head) && bulk->bytes == bulk_size)
        return envelope;
    envelope_free(envelope);
    return NULL;
}

struct envelope *pack_and_unpack(struct envelope *envelope)
{
    struct writer head;
    struct piece_list sent = {0}, received = {0};
    writer_open(&head);
    pack_envelope(&head, &sent, envelope);
    struct envelope *copy = unpack_envelope(&(struct reader){head.start, head.at, false}, &received, sent.bytes);
    if (!copy || received.count != sent.count)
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
