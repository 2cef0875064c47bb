// The schedule interpreter. It moves an envelope through the steps that need no thread, and addresses it to the first
// that does. It never blocks; surroundings.h is all that it knows of the floors above.
#pragma once

#include "envelope.h"

// Follows the schedule until a step needs a thread, and sends the envelope there.
void advance(struct envelope *envelope);

// To the construct that waits for it, or to the caller.
void send_home(struct envelope *envelope);

// A thread, or with `to_any` the first of an array.
struct address {
    uint32_t to;
    bool to_any;
};

// The one walker of paths. It starts at the thread that the envelope's operation runs on, and evaluates indices with
// the envelope's scope and token. On a bad index it fails the call, and gives NO_NODE.
struct address walk_path(struct envelope *envelope, const cap_rt_hop *hops, int count);

// Where a leaf's step sends every envelope whose operation runs on `node`. `to` is NO_NODE if the step is no leaf, or
// if that depends on an index.
struct address fixed_address(const struct step *step, uint32_t node);

// Addresses an envelope at a construct's step to its home. Returns false if that has failed the call.
bool address_to_home(struct envelope *envelope);

// Moves `*node` down to one of its members. If the index is outside the array, returns a message to free.
char *descend(uint32_t *node, int member, long long index);

// The array that begins with that thread.
struct group array_at(uint32_t first);

// A lost thread has a negative process.
static inline bool thread_is_lost(uint32_t node)
{
    return atomic_load_explicit(&layout.nodes[node].process, memory_order_relaxed) < 0;
}

static inline cap_rt_membership *membership_of(struct envelope *member, const struct step *team)
{
    return (cap_rt_membership *)((char *)scope_of(member) + team->source.construct->slot_offset);
}
