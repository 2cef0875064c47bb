// What must hold if the runtime is right. Builds for debugging (-O0, -Og) or with a sanitizer check it.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#ifndef CHECK_INVARIANTS
#define CHECK_INVARIANTS 0
#endif

static inline __attribute__((cold)) _Noreturn void invariant_is_broken(const char *file, int line, const char *claim)
{
    fprintf(stderr, "%s:%d: a fault in the CAP runtime: it is not true that %s\n", file, line, claim);
    abort();
}

// `claim` says in words what `condition` means.
#define INVARIANT(condition, claim) \
    (CHECK_INVARIANTS && __builtin_expect(!(condition), 0) ? invariant_is_broken(__FILE__, __LINE__, claim) : (void)0)
