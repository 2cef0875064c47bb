#include "interpreter.h"

#include "function.h"
#include "map/options.h"

#include <stdlib.h>

// Frames past this size stay behind as a run (constructs/deep_call.c), or recursion would send them again at each step.
enum { MOST_CARRIED_FRAME_BYTES = 512 };

static OUT_OF_LINE char *describe_bad_index(const struct node *parent, int member, long long index)
{
    const char *name = parent->type->members[member].name;
    uint32_t count = parent->groups[member].count;
    return format_text("there is no thread %s[%lld]: the index of %s runs from 0 to %u", name, index, name, count - 1);
}

char *descend(uint32_t *node, int member, long long index)
{
    const struct node *parent = &layout.nodes[*node];
    struct group group = parent->groups[member];
    if (UNLIKELY(index < 0 || index >= group.count))
        return describe_bad_index(parent, member, index);
    *node = group.first + (uint32_t)index;
    return NULL;
}

struct group array_at(uint32_t first)
{
    const struct group *group = layout.nodes[layout.nodes[first].parent].groups;
    while (group->first != first || group->count == 0)
        group++;
    return *group;
}

struct address walk_path(struct envelope *envelope, const cap_rt_hop *hops, int count)
{
    struct address address = {top_frame(envelope)->node, false};
    for (int i = 0; i < count; i++) {
        const cap_rt_hop *hop = &hops[i];
        if (UNLIKELY(hop->member < 0)) {
            address.to = hop->member == cap_rt_hop_caller ? program.caller.root
                                                          : (uint32_t)hop->index(scope_of(envelope), envelope->token);
            break;
        }
        long long index = hop->indexing == cap_rt_index ? hop->index(scope_of(envelope), envelope->token) : 0;
        if (UNLIKELY(hop->indexing == cap_rt_index && expression_has_failed(envelope)))
            return (struct address){.to = NO_NODE};
        char *problem = descend(&address.to, hop->member, index);
        if (UNLIKELY(problem)) {
            fail_call_at(envelope, cap_failed, "%s", problem);
            free(problem);
            return (struct address){.to = NO_NODE};
        }
        address.to_any = hop->indexing == cap_rt_any;
    }
    return address;
}

static bool misreads_en_route(struct envelope *envelope)
{
    return reads_changed_global(envelope, envelope->step, cap_rt_read_en_route, envelope->holder);
}

// Addresses the envelope by its step's path. Returns false if that has failed the call.
static bool follow_path(struct envelope *envelope)
{
    if (misreads_en_route(envelope))
        return false;
    struct address address = walk_path(envelope, envelope->step->source.hops, envelope->step->source.hop_count);
    envelope->to = address.to;
    envelope->to_any = address.to_any;
    return address.to != NO_NODE;
}

struct address fixed_address(const struct step *step, uint32_t node)
{
    struct address address = {step->leaf ? node : NO_NODE, false};
    for (int i = 0; i < step->source.hop_count && address.to != NO_NODE; i++) {
        const cap_rt_hop *hop = &step->source.hops[i];
        if (hop->member < 0 || hop->indexing == cap_rt_index)
            return (struct address){.to = NO_NODE};
        address = (struct address){layout.nodes[address.to].groups[hop->member].first, hop->indexing == cap_rt_any};
    }
    return address;
}

static bool leaves_frames_behind(const struct envelope *envelope)
{
    return envelope->top > MOST_CARRIED_FRAME_BYTES && layout.mapped_process_count > 1 && envelope->holder != NO_NODE &&
           !(options.checkpoint && envelope->home == NO_NODE);
}

// Pushes a frame for the parallel operation that the step invokes. Returns NULL if the call has failed.
static OUT_OF_LINE struct envelope *enter_operation(struct envelope *envelope)
{
    const struct step *step = envelope->step;
    _Alignas(16) unsigned char parameters[step->callee->source->parameters_size + 1];
    if (step->source.arguments && reads_changed_global(envelope, step, cap_rt_read_at_work, envelope->holder)) {
        bury(envelope);
        return NULL;
    }
    if (step->source.arguments)
        step->source.arguments(scope_of(envelope), envelope->token, parameters);
    if (expression_has_failed(envelope)) {
        bury(envelope);
        return NULL;
    }

    // The last step of an operation takes over its frame, so recursion there runs in constant memory.
    struct frame frame = *top_frame(envelope);
    uint32_t top = envelope->top;
    if (step->next->source.kind != cap_rt_step_return) {
        frame = (struct frame){.resume = step->next, .below = top};
        top += frame_size(step->owner);
    }
    frame.node = envelope->to;
    if (UNLIKELY(top + ((struct frame *)envelope->frames)->below > MAX_FRAME_BYTES)) {
        fail_at_step(envelope, "operations are nested too deeply: does %s call itself without end?",
                     step->callee->source->name);
        return NULL;
    }
    envelope = envelope_reserve(envelope, top + frame_size(step->callee));
    envelope->top = top;
    envelope_enter(envelope, step->callee, frame, step->source.arguments ? parameters : NULL);
    if (UNLIKELY(leaves_frames_behind(envelope)))
        envelope->step = step->callee->as_part;
    return envelope;
}

bool address_to_home(struct envelope *envelope)
{
    const struct step *step = envelope->step;
    const cap_rt_construct *construct = step->source.construct;
    if (construct && construct->flags & (cap_rt_home_here | cap_rt_split_here) && envelope->holder == NO_NODE) {
        fail_call_at(envelope, cap_failed, "`here` names no thread, because none has held the token yet");
        return false;
    }
    if (construct && !(construct->flags & cap_rt_home_here))
        return follow_path(envelope);
    bool has_holder = envelope->holder != NO_NODE && step->form != FORM_LOOP && !thread_is_lost(envelope->holder);
    envelope->to = has_holder || construct ? envelope->holder : program.caller.root;
    envelope->to_any = false;
    return true;
}

void send_home(struct envelope *envelope)
{
    envelope->to = envelope->home;
    envelope->to_any = false;
    if (envelope->home == NO_NODE)
        send_to_caller(envelope);
    else
        send_to_thread(envelope);
}

static void send_or_bury(struct envelope *envelope, bool is_addressed)
{
    if (LIKELY(is_addressed))
        send_to_thread(envelope);
    else
        bury(envelope);
}

// Runs a test or an action. Returns false if that has failed the call.
static bool evaluate(struct envelope *envelope)
{
    const struct step *step = envelope->step, *next = step->next;
    if (misreads_en_route(envelope))
        return false;
    if (step->source.kind == cap_rt_step_act)
        step->source.action(scope_of(envelope), envelope->token);
    else if (!step->source.test(scope_of(envelope), envelope->token))
        next = step->other;
    if (expression_has_failed(envelope))
        return false;
    envelope->step = next;
    return true;
}

static OUT_OF_LINE void drop(struct envelope *envelope)
{
    cap_delete(envelope->token);
    envelope->token = NULL;
    if (observing)
        envelope->cause = observe_mark(MARK_DROP, envelope->holder == NO_NODE ? envelope->home : envelope->holder,
                                       envelope->cause, 0);
    send_home(envelope);
}

// Returns false if the envelope has left. Only the lowest frame has nowhere to resume.
static bool leave_operation(struct envelope *envelope)
{
    struct frame *frame = top_frame(envelope);
    if (!frame->resume) {
        send_home(envelope);
        return false;
    }
    envelope->step = frame->resume;
    envelope->top = frame->below;
    return true;
}

static HOT_LOOP void interpret(struct envelope *envelope)
{
    for (;;) {
        const struct step *step = envelope->step;
        if (step->arrival == ARRIVAL_LEAF) {
            send_or_bury(envelope, follow_path(envelope));
            return;
        }
        if (step->arrival == ARRIVAL_CONSTRUCT) {
            send_or_bury(envelope, address_to_home(envelope));
            return;
        }
        switch (step->source.kind) {
        case cap_rt_step_invoke:
            if (!follow_path(envelope)) {
                bury(envelope);
                return;
            }
            if (!(envelope = enter_operation(envelope)))
                return;
            break;
        case cap_rt_step_collective:
            envelope->to = membership_of(envelope, step->team)->thread;
            envelope->to_any = false;
            send_to_thread(envelope);
            return;
        case cap_rt_step_join:
            send_home(envelope);
            return;
        case cap_rt_step_drop:
            drop(envelope);
            return;
        case cap_rt_step_return:
            if (!leave_operation(envelope))
                return;
            break;
        default:
            if (!evaluate(envelope)) {
                bury(envelope);
                return;
            }
        }
    }
}

// Most steps are followed by a merge or a leaf, and those two need no loop.
void advance(struct envelope *envelope)
{
    if (envelope->step->source.kind == cap_rt_step_join)
        send_home(envelope);
    else if (envelope->step->leaf)
        send_or_bury(envelope, follow_path(envelope));
    else
        interpret(envelope);
}

int cap_rt_count_within(void *scope, int pick_count, const cap_rt_pick *picks)
{
    return layout_count(((struct frame *)scope)[-1].node, pick_count, picks);
}
