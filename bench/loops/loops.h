// The loops that every contender runs. `PROGRAM MODE COUNT AMOUNT` runs one of AMOUNT iterations COUNT times.
#pragma once

#include "../runtime/job.h"

static inline uint64_t *make_words(uint64_t count)
{
    uint64_t *words = malloc(count * sizeof *words);
    for (uint64_t i = 0; words && i < count; i++)
        words[i] = i;
    return words;
}
