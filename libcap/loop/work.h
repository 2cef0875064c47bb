// A `parallel for` as one process runs it: its values, whose pointers are good here, and its partial results.
//
// Iterations are handed out in *parts*. A part is one iteration, except in an ordered loop with reductions, where it is
// a leaf of the tree that combines them. A partial result is a bytes_token whose `more` holds all the reductions.
#pragma once

#include "constructs/tree.h"
#include "program/program.h"
#include "wire/token_codec.h"

struct loop_work {
    const cap_rt_loop *loop;
    const struct step *step;
    const void *values;
    cap_rt_range range;
    long long retries;
    uint64_t part_length, parts;
    size_t partial_size; // 0 without reductions
    bool is_ordered;     // and it has reductions
};

// Fills in what follows from the loop, values and range. Returns a message to free if a reduction is impossible.
char *work_prepare(struct loop_work *work);

static inline long long index_at(const struct loop_work *work, uint64_t iteration)
{
    uint64_t index = (uint64_t)work->range.first + iteration * (uint64_t)work->range.step;
    return (long long)index;
}

// The first iteration of a part, or with `parts` the count.
static inline uint64_t iteration_at(const struct loop_work *work, uint64_t part)
{
    return part < work->parts ? part * work->part_length : work->range.count;
}

// Where element 0 of a section is, or would be.
static inline char *section_base(const cap_rt_section *section, const void *values)
{
    char *base;
    memcpy(&base, (const char *)values + section->pointer_offset, sizeof base);
    return base;
}

static inline char *section_element(const cap_rt_section *section, const void *values, long long element)
{
    return (char *)((uintptr_t)section_base(section, values) + (uintptr_t)element * section->element_size);
}

// Makes `first` the element at `elements`.
static inline void section_redirect(const cap_rt_section *section, void *values, long long first, void *elements)
{
    uintptr_t base = (uintptr_t)elements - (uintptr_t)first * section->element_size;
    memcpy((char *)values + section->pointer_offset, &base, sizeof base);
}

// Sets the reductions at `partial` to their identities, and redirects a copy of the values to them.
void partial_reset(const cap_rt_loop *loop, void *values, long long index, void *partial);

bytes_token *partial_new(const struct loop_work *work, void *values);

// Folds a partial result into what the work's own values lead to.
void partial_apply(const struct loop_work *work, const void *partial);

// An empty tree of partial results.
struct tree partial_tree(const struct loop_work *work);
