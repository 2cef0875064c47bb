// Tables of names, and the search for the name that a misspelt one was meant to be.
#include "base/names.h"

#include "../../libcap/map/nearest.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_GUESSED_NAME = 64 };

// FNV-1a. The final zero takes part, so that "ab" "c" differs from "a" "bc".
uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

static struct entry *place_of(const struct table *table, const char *name)
{
    size_t at = hash_text(HASH_START, name) % table->room;
    while (table->entries[at].name && !same(table->entries[at].name, name))
        at = (at + 1) % table->room;
    return &table->entries[at];
}

void *table_get(const struct table *table, const char *name)
{
    return table->count ? place_of(table, name)->value : NULL;
}

static void grow(struct table *table, struct arena *arena)
{
    struct table old = *table;
    table->room = 2 * old.room + 7;
    table->entries = arena_allocate(arena, table->room * sizeof *table->entries);
    for (size_t i = 0; i < old.room; i++)
        if (old.entries[i].name)
            *place_of(table, old.entries[i].name) = old.entries[i];
}

void table_set(struct table *table, struct arena *arena, const char *name, void *value)
{
    if (2 * table->count >= table->room)
        grow(table, arena);
    struct entry *entry = place_of(table, name);
    table->count += !entry->name;
    *entry = (struct entry){name, value};
}

void guess_offer(struct guess *guess, const char *candidate)
{
    int wrong_length = (int)strlen(guess->wrong), length = (int)strlen(candidate);
    int furthest = (wrong_length + 2) / 3;
    if (wrong_length > LONGEST_GUESSED_NAME || length > LONGEST_GUESSED_NAME || abs(length - wrong_length) > furthest)
        return;
    struct nearest nearest = {.wanted = guess->wrong};
    nearest_offer(&nearest, candidate);
    int distance = (int)nearest.distance;
    if (distance > furthest || distance >= length)
        return;
    if (!guess->best || distance < guess->distance) {
        guess->best = candidate;
        guess->distance = distance;
    }
}
