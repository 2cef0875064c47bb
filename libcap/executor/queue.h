// A queue of envelopes as an array, which can be read without following a pointer from each to the next.
#pragma once

#include "base/invariant.h"
#include "schedule/envelope.h"

struct envelope_queue {
    struct envelope **tokens;
    uint32_t first, count, capacity;
};

static inline struct envelope **queue_at(const struct envelope_queue *queue, uint32_t position)
{
    return &queue->tokens[(queue->first + position) & (queue->capacity - 1)];
}

static inline void queue_make_room(struct envelope_queue *queue)
{
    if (LIKELY(queue->count < queue->capacity))
        return;
    uint32_t capacity = queue->capacity ? 2 * queue->capacity : 64;
    queue->tokens = reallocate(queue->tokens, capacity, sizeof *queue->tokens);
    memcpy(queue->tokens + queue->capacity, queue->tokens, queue->capacity * sizeof *queue->tokens);
    queue->capacity = capacity;
}

static inline void queue_push(struct envelope_queue *queue, struct envelope *envelope)
{
    queue_make_room(queue);
    *queue_at(queue, queue->count++) = envelope;
}

static inline void queue_put_back(struct envelope_queue *queue, struct envelope *envelope)
{
    queue_make_room(queue);
    queue->first--;
    queue->count++;
    *queue_at(queue, 0) = envelope;
}

static inline struct envelope *queue_pop(struct envelope_queue *queue)
{
    INVARIANT(queue->count > 0, "a queue holds what is taken from it");
    struct envelope *envelope = *queue_at(queue, 0);
    queue->first++;
    queue->count--;
    return envelope;
}
