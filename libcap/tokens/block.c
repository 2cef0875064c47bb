#include "block.h"

#include "base/sync.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    BATCH = 256,
    LIST_CAPACITY = 2 * BATCH,
    // malloc hands big blocks back to the kernel, and faulting them in again costs more than filling them.
    SMALLEST_SPARE = 64 << 10,
    SPARE_COUNT = 16,
    SPARE_BYTES = 16 << 20,
    SMALLEST_WITH_HUGE_PAGES = 4 << 20,
};

THREAD_LOCAL struct block_list block_lists[SMALL_CLASSES];
static THREAD_LOCAL bool lists_are_open;

static struct {
    spinlock lock;
    struct free_block *batches[SMALL_CLASSES];
    struct spare {
        void *block;
        size_t size;
    } spares[SPARE_COUNT]; // the oldest first
    size_t spare_count, spare_bytes;
} depot;

static bool checked_by_a_tool;
static pthread_key_t thread_end;

extern void __asan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));
extern void __lsan_init(void) __attribute__((weak));

static void lock_depot(void)
{
    spin_lock(&depot.lock);
}

static void unlock_depot(void)
{
    spin_unlock(&depot.lock);
}

// Moves the first `count` blocks of a list to the depot.
static void deposit(size_t rank, unsigned count)
{
    struct block_list *list = &block_lists[rank];
    struct free_block *first = list->first, *last = first;
    for (unsigned i = 1; i < count; i++)
        last = last->next;
    list->first = last->next;
    list->room += count;
    last->next = NULL;
    first->batch_size = count;

    lock_depot();
    first->next_batch = depot.batches[rank];
    depot.batches[rank] = first;
    unlock_depot();
}

static void close_lists(void *unused)
{
    (void)unused;
    for (size_t rank = 0; rank < SMALL_CLASSES; rank++) {
        if (block_lists[rank].first)
            deposit(rank, LIST_CAPACITY - block_lists[rank].room);
        block_lists[rank].room = 0;
    }
    lists_are_open = false;
}

static void open_lists(void)
{
    if (lists_are_open)
        return;
    lists_are_open = true;
    pthread_setspecific(thread_end, block_lists);
    for (size_t rank = 0; rank < SMALL_CLASSES; rank++)
        block_lists[rank].room = LIST_CAPACITY;
}

// Before the program's own constructors, which may make tokens.
__attribute__((constructor(101))) static void set_up(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    checked_by_a_tool = __asan_init || __tsan_init || __lsan_init || (preloaded && strstr(preloaded, "vgpreload"));
    pthread_key_create(&thread_end, close_lists);
    pthread_atfork(lock_depot, unlock_depot, unlock_depot);
}

static struct free_block *new_batch(size_t rank)
{
    size_t size = (rank + 1) * CACHE_LINE;
    unsigned count = BATCH / (rank / 2 + 1);
    char *slab = allocate_aligned(CACHE_LINE, count * size);
    for (unsigned i = 0; i < count; i++)
        ((struct free_block *)(slab + i * size))->next = i + 1 < count ? (void *)(slab + (i + 1) * size) : NULL;
    ((struct free_block *)slab)->batch_size = count;
    return (struct free_block *)slab;
}

static void *allocate_small(size_t rank)
{
    open_lists();
    lock_depot();
    struct free_block *batch = depot.batches[rank];
    if (batch)
        depot.batches[rank] = batch->next_batch;
    unlock_depot();
    if (!batch)
        batch = new_batch(rank);
    block_lists[rank] = (struct block_list){batch->next, LIST_CAPACITY - (batch->batch_size - 1)};
    return batch;
}

static void *remove_spare(size_t index)
{
    struct spare spare = depot.spares[index];
    depot.spare_bytes -= spare.size;
    memmove(&depot.spares[index], &depot.spares[index + 1], (--depot.spare_count - index) * sizeof spare);
    return spare.block;
}

static bool may_be_spare(size_t size)
{
    return size >= SMALLEST_SPARE && size <= SPARE_BYTES / 2;
}

static void *take_spare(size_t size)
{
    void *block = NULL;
    if (!may_be_spare(size))
        return NULL;
    lock_depot();
    for (size_t i = depot.spare_count; i-- > 0 && !block;)
        if (depot.spares[i].size == size)
            block = remove_spare(i);
    unlock_depot();
    return block;
}

// calloc cannot align, so a large block lies inside what malloc gave, with that address just before it.
static void *allocate_large(size_t size, bool zeroed)
{
    char *block = take_spare(size);
    if (block)
        return zeroed ? memset(block, 0, size) : block;
    char *whole = size > SIZE_MAX / 2 ? NULL : zeroed ? calloc(1, size + CACHE_LINE) : malloc(size + CACHE_LINE);
    if (!whole)
        die_out_of_memory(size);
    block = whole + CACHE_LINE - (uintptr_t)whole % CACHE_LINE;
    ((void **)block)[-1] = whole;
    if (size >= SMALLEST_WITH_HUGE_PAGES)
        madvise(block - (uintptr_t)block % (uintptr_t)getpagesize(), size, MADV_HUGEPAGE);
    return block;
}

// malloc would keep a huge block's pages in the arena of the OS thread that made it, and a CAP thread moves between
// those. Memory would then grow with the carriers, beyond what the windows allow.
static void release_large(struct spare large)
{
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)large.block % page;
    if (large.size >= SMALLEST_WITH_HUGE_PAGES)
        madvise((char *)large.block + skipped, (large.size - skipped) / page * page, MADV_DONTNEED);
    free(((void **)large.block)[-1]);
}

static void free_large(void *block, size_t size)
{
    if (!may_be_spare(size)) {
        release_large((struct spare){block, size});
        return;
    }
    struct spare unwanted[SPARE_COUNT];
    size_t count = 0;
    lock_depot();
    while (depot.spare_count == SPARE_COUNT || depot.spare_bytes + size > SPARE_BYTES) {
        unwanted[count++] = depot.spares[0];
        remove_spare(0);
    }
    depot.spares[depot.spare_count++] = (struct spare){block, size};
    depot.spare_bytes += size;
    unlock_depot();
    while (count)
        release_large(unwanted[--count]);
}

void *block_allocate_slowly(size_t size)
{
    if (checked_by_a_tool)
        return allocate_aligned(CACHE_LINE, size);
    return size <= LARGEST_SMALL_BLOCK ? allocate_small((size - 1) / CACHE_LINE) : allocate_large(size, false);
}

void *block_allocate_zeroed(size_t size)
{
    if (size <= LARGEST_SMALL_BLOCK || checked_by_a_tool)
        return memset(block_allocate(size), 0, size);
    return allocate_large(size, true);
}

void block_free_slowly(void *block, size_t size)
{
    if (checked_by_a_tool) {
        free(block);
    } else if (size > LARGEST_SMALL_BLOCK) {
        free_large(block, size);
    } else {
        size_t rank = (size - 1) / CACHE_LINE;
        open_lists();
        if (block_lists[rank].room == 0)
            deposit(rank, BATCH);
        struct free_block *freed = block;
        freed->next = block_lists[rank].first;
        block_lists[rank] = (struct block_list){freed, block_lists[rank].room - 1};
    }
}
