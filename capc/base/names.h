// Tables of names, and the search for the name that a misspelt one was meant to be.
#pragma once

#include "base/memory.h"

#include <stdint.h>

struct table {
    struct entry {
        const char *name;
        void *value;
    } * entries;
    size_t count, room;
};

void *table_get(const struct table *table, const char *name);
void table_set(struct table *table, struct arena *arena, const char *name, void *value);

#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t hash_text(uint64_t hash, const char *text);

// Start with {.wrong = name} and offer each candidate. `best` stays NULL if none is close.
struct guess {
    const char *wrong, *best;
    int distance;
};

void guess_offer(struct guess *guess, const char *candidate);
