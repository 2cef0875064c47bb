// Finds the name that a misspelt one was meant to be. capc compiles this too, so it uses only the C library.
#pragma once

#include <stddef.h>

// Start with {.wanted = name}, offer each candidate, then read `best`, which is NULL only if none was offered.
struct nearest {
    const char *wanted, *best;
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
