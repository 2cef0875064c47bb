// Memory for tokens, arrays and the runtime's short-lived records. Every block is aligned to a cache line.
//
// Small blocks come from per-thread lists, which trade whole batches through a depot, since one thread often makes what
// another frees. Under a sanitizer or valgrind the lists stay empty and malloc does everything.
#pragma once

#include "base/support.h"

enum { SMALL_CLASSES = 16, LARGEST_SMALL_BLOCK = SMALL_CLASSES * CACHE_LINE };

struct free_block {
    struct free_block *next;
    struct free_block *next_batch; // these two: only in the first block of a batch in the depot
    unsigned batch_size;
};

struct block_list {
    struct free_block *first;
    unsigned room; // for this many more; 0 also before the thread's first use
};

extern THREAD_LOCAL struct block_list block_lists[SMALL_CLASSES];

void *block_allocate_slowly(size_t size) __attribute__((returns_nonnull));
void block_free_slowly(void *block, size_t size);

// Leaves the pages of a large block untouched.
void *block_allocate_zeroed(size_t size) __attribute__((returns_nonnull));

static inline void *block_allocate(size_t size)
{
    if (LIKELY(size <= LARGEST_SMALL_BLOCK)) {
        struct block_list *list = &block_lists[(size - 1) / CACHE_LINE];
        struct free_block *block = list->first;
        if (LIKELY(block)) {
            list->first = block->next;
            list->room++;
            return block;
        }
    }
    return block_allocate_slowly(size);
}

// `size` is what was asked for.
static inline void block_free(void *memory, size_t size)
{
    if (LIKELY(size <= LARGEST_SMALL_BLOCK)) {
        struct block_list *list = &block_lists[(size - 1) / CACHE_LINE];
        if (LIKELY(list->room)) {
            struct free_block *block = memory;
            block->next = list->first;
            list->first = block;
            list->room--;
            return;
        }
    }
    block_free_slowly(memory, size);
}
