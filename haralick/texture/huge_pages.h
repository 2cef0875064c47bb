// Large arrays are quicker to touch for the first time, and to stream through, in the kernel's huge pages.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

// Only those that lie wholly inside the array, so it takes no more memory than it has.
static inline void prefer_huge_pages(void *array, size_t bytes)
{
    const size_t huge = 2 << 20, before = -(uintptr_t)array % huge;
    if (bytes >= before + huge)
        madvise((char *)array + before, (bytes - before) / huge * huge, MADV_HUGEPAGE);
}
