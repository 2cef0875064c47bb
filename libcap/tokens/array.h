// Open arrays. Each is a window on reference-counted storage, which views share.
//
// Storage for tokens owns its elements, and keeps the room past the array's end zeroed, so it can delete them all.
#pragma once

#include "base/support.h"

#include <cap/abi.h>
#include <stdatomic.h>

// The elements follow, on the next cache line that suits them.
struct cap_rt_storage {
    _Alignas(CACHE_LINE) _Atomic size_t holders;
    size_t block_size;
    const cap_rt_type *type; // of the elements, if they hold arrays
    char *data;
    size_t bytes;
    struct cap_rt_storage *next_dead;
    _Atomic uint64_t spell; // the array cache numbers each stretch of time with several holders; 0 until it has
    _Atomic(void (*)(struct cap_rt_storage *)) on_free;
};

// Whether elements are more than their bytes.
static inline bool holds_arrays(const cap_rt_element *element)
{
    return element->cap_type_ && element->cap_type_->field_count;
}

// Gives an empty array `length` elements whose bytes the caller fills. Their own arrays are empty.
void array_create(cap_rt_array *array, const cap_rt_element *element, size_t length);

// A view of all of `from`, in an array that holds nothing yet.
void array_view(cap_rt_array *to, const cap_rt_array *from);

void array_release(cap_rt_array *array);
bool array_is_shared(const cap_rt_array *array);
