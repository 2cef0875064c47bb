#include "tree.h"

#include "tokens/token.h"

#include <stdlib.h>
#include <string.h>

static void fold(const struct tree *tree, struct tree_block *left, const struct tree_block *right)
{
    left->size += right->size;
    if (!left->value) {
        left->value = right->value;
        left->is_writable = right->is_writable;
    } else if (right->value) {
        if (!left->is_writable)
            token_unshare(left->value);
        left->is_writable = true;
        tree->combine(tree->context, left->value, right->value);
        cap_delete(right->value);
    }
}

static bool are_halves(const struct tree_block *left, const struct tree_block *right)
{
    return left->size == right->size && right->first == left->first + left->size && !(left->first & left->size);
}

static OUT_OF_LINE void insert_block(struct tree *tree, struct tree_block block)
{
    if (tree->count == tree->capacity) {
        tree->capacity = 2 * tree->capacity + 4;
        tree->blocks = reallocate(tree->blocks, tree->capacity, sizeof *tree->blocks);
    }
    struct tree_block *blocks = tree->blocks;
    uint32_t left = tree->count;
    while (left > 0 && blocks[left - 1].first > block.first)
        left--;
    uint32_t right = left;
    for (;;) {
        if (left > 0 && are_halves(&blocks[left - 1], &block)) {
            fold(tree, &blocks[--left], &block);
            block = blocks[left];
        } else if (right < tree->count && are_halves(&block, &blocks[right])) {
            fold(tree, &block, &blocks[right++]);
        } else {
            break;
        }
    }
    if (right < tree->count)
        memmove(&blocks[left + 1], &blocks[right], (tree->count - right) * sizeof *blocks);
    blocks[left] = block;
    tree->count = tree->count - (right - left) + 1;
}

void tree_add(struct tree *tree, struct tree_block block)
{
    if (!tree->is_ordered && tree->count)
        fold(tree, tree->blocks, &block);
    else
        insert_block(tree, block);
}

void *tree_collapse(struct tree *tree, void *start)
{
    struct tree_block all = {.value = start};
    for (uint32_t i = 0; i < tree->count; i++)
        fold(tree, &all, &tree->blocks[i]);
    tree->count = 0;
    return all.value;
}

void tree_close(struct tree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++)
        cap_delete(tree->blocks[i].value);
    free(tree->blocks);
    tree->blocks = NULL;
    tree->count = tree->capacity = 0;
}
