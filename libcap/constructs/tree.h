// Folds the values of numbered parts, which may come in any order.
//
// An ordered tree combines two blocks only if they are the halves of one aligned block whose size is a power of two, so
// its shape depends on the number of parts alone. It holds a few blocks for each gap. An unordered one holds one.
#pragma once

#include "record/observe.h"

struct tree_block {
    uint64_t first, size;
    void *value;      // a token, or NULL for nothing
    bool is_writable; // it has been unshared
};

// Folds `right` into `left`.
typedef void tree_combiner(void *context, void *left, const void *right);

struct tree {
    struct tree_block *blocks; // in order
    uint32_t count, capacity;
    bool is_ordered;
    tree_combiner *combine;
    void *context;
};

// Takes the value over. In an ordered tree the block is aligned, and its size is a power of two.
void tree_add(struct tree *tree, struct tree_block block);

// Folds all that the tree holds into `start`, which may be NULL, from the left, and empties it.
void *tree_collapse(struct tree *tree, void *start);

// Deletes what it still holds.
void tree_close(struct tree *tree);

// The size of the largest such block that begins at `first` and has at most `most` parts.
static inline uint64_t tree_block_size(uint64_t first, uint64_t most)
{
    uint64_t size = 1ULL << (63 - __builtin_clzll(most));
    return first && (first & -first) < size ? first & -first : size;
}
