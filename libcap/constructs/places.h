// Parts by their `place`, in a table that grows until no two of them fall on one entry.
#pragma once

#include "schedule/envelope.h"

#include <stdlib.h>

struct places {
    struct envelope **parts;
    uint32_t capacity, count;
};

static inline struct envelope **places_at(const struct places *places, uint32_t place)
{
    return &places->parts[place & (places->capacity - 1)];
}

static OUT_OF_LINE __attribute__((unused)) void places_grow(struct places *places)
{
    struct places old = *places;
    places->capacity = MAX(2 * old.capacity, 8);
    places->parts = allocate_zeroed(places->capacity, sizeof *places->parts);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.parts[i])
            *places_at(places, old.parts[i]->place) = old.parts[i];
    free(old.parts);
}

static inline void places_put(struct places *places, struct envelope *part)
{
    while (!places->capacity || *places_at(places, part->place))
        places_grow(places);
    *places_at(places, part->place) = part;
    places->count++;
}

// NULL if none has that place.
static inline struct envelope *places_take(struct places *places, uint32_t place)
{
    struct envelope *part = places->count ? *places_at(places, place) : NULL;
    if (!part || part->place != place)
        return NULL;
    *places_at(places, place) = NULL;
    places->count--;
    return part;
}

// Takes all, as a list in the order of their entries from that of `first` on.
static inline struct envelope *places_take_all(struct places *places, uint32_t first)
{
    struct envelope *list = NULL;
    for (uint32_t i = places->capacity; i-- > 0;) {
        struct envelope *part = *places_at(places, first + i);
        if (part) {
            part->next = list;
            list = part;
        }
    }
    free(places->parts);
    *places = (struct places){0};
    return list;
}

static inline void free_envelopes(struct envelope *list)
{
    for (struct envelope *next; list; list = next) {
        next = list->next;
        envelope_free(list);
    }
}
