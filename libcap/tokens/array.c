#include "array.h"

#include "checks.h"
#include "token.h"

#include <string.h>

static size_t bytes_for(size_t length, size_t element_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(length, element_size, &bytes) || bytes > SIZE_MAX / 4)
        die(STATUS_FAILED, "an open array cannot hold %zu elements of %zu bytes; is the length negative?", length,
            element_size);
    return bytes;
}

static cap_rt_array with_room(size_t room, const cap_rt_element *element, bool zeroed)
{
    size_t bytes = bytes_for(room, element->cap_size_), alignment = MAX(element->cap_alignment_, CACHE_LINE);
    if (CHECKING) {
        struct cap_rt_storage *noted = new_noted_storage(bytes, element, false);
        return (cap_rt_array){noted->data, 0, room, noted};
    }
    size_t size = alignment + bytes;
    const cap_rt_type *type = holds_arrays(element) ? element->cap_type_ : NULL;
    struct cap_rt_storage *storage = zeroed || type ? block_allocate_zeroed(size) : block_allocate(size);
    char *data = (char *)(storage + 1);
    data += -(uintptr_t)data & (alignment - 1);
    *storage = (struct cap_rt_storage){.holders = 1, .block_size = size, .type = type, .data = data, .bytes = bytes};
    return (cap_rt_array){data, 0, room, storage};
}

void array_create(cap_rt_array *array, const cap_rt_element *element, size_t length)
{
    *array = length ? with_room(length, element, false) : (cap_rt_array){0};
    array->cap_count_ = length;
}

static bool has_other_holders(const struct cap_rt_storage *storage)
{
    return storage && atomic_load_explicit(&storage->holders, memory_order_acquire) > 1;
}

bool array_is_shared(const cap_rt_array *array)
{
    return has_other_holders(array->cap_storage_) || (CHECKING && is_read_only(array->cap_storage_));
}

// Storage that loses its last holder joins a list, so that a deep token is deleted without recursion.
static void let_go(cap_rt_array *array, const cap_rt_element *element, void *dead)
{
    (void)element;
    struct cap_rt_storage *storage = array->cap_storage_, **list = dead;
    if (storage && (!has_other_holders(storage) || atomic_fetch_sub(&storage->holders, 1) == 1)) {
        storage->next_dead = *list;
        *list = storage;
    }
}

void array_release(cap_rt_array *array)
{
    struct cap_rt_storage *dead = NULL;
    let_go(array, NULL, &dead);
    *array = (cap_rt_array){0};
    while (dead) {
        struct cap_rt_storage *storage = dead;
        dead = storage->next_dead;
        for (size_t at = 0; storage->type && at < storage->bytes; at += storage->type->size)
            token_visit_arrays(storage->type, storage->data + at, let_go, &dead);
        void (*on_free)(struct cap_rt_storage *) = atomic_load_explicit(&storage->on_free, memory_order_relaxed);
        if (UNLIKELY(on_free))
            on_free(storage);
        if (CHECKING)
            free_noted_storage(storage);
        else
            block_free(storage, storage->block_size);
    }
}

static bool can_hold(const cap_rt_array *array, size_t length)
{
    return length <= array->cap_room_ && !array_is_shared(array);
}

static char *element_at(const cap_rt_array *array, const cap_rt_element *element, size_t index)
{
    return (char *)array->cap_data_ + index * element->cap_size_;
}

static void copy_elements(char *to, const cap_rt_element *element, const void *from, size_t length)
{
    if (length)
        memmove(to, from, length * element->cap_size_);
    for (size_t i = 0; holds_arrays(element) && i < length; i++)
        token_own_arrays(element->cap_type_, to + i * element->cap_size_);
}

static void take_hold(cap_rt_array *array, const cap_rt_element *element, void *unused)
{
    (void)element, (void)unused;
    struct cap_rt_storage *storage = array->cap_storage_;
    if (storage && atomic_fetch_add_explicit(&storage->holders, 1, memory_order_relaxed) == 1)
        atomic_store_explicit(&storage->spell, 0, memory_order_relaxed);
}

// Moves the array to storage of its own for `length` elements or more, and returns the old array to be released.
// Until then the old elements stay whole, since they may be what is being added.
static cap_rt_array rehouse(cap_rt_array *array, const cap_rt_element *element, size_t length, bool zeroed)
{
    cap_rt_array old = *array;
    size_t room = length > old.cap_count_ ? MAX(length, old.cap_count_ + old.cap_count_ / 2 + 1) : length;
    *array = room ? with_room(room, element, zeroed) : (cap_rt_array){0};
    array->cap_count_ = MIN(length, old.cap_count_);
    if (!holds_arrays(element) || array_is_shared(&old)) {
        copy_elements(array->cap_data_, element, old.cap_data_, array->cap_count_);
    } else if (array->cap_count_) {
        memcpy(array->cap_data_, old.cap_data_, array->cap_count_ * element->cap_size_);
        for (size_t i = 0; i < array->cap_count_; i++)
            token_visit_arrays(element->cap_type_, element_at(array, element, i), take_hold, NULL);
    }
    return old;
}

void cap_rt_resize_array(cap_rt_array *array, const cap_rt_element *element, size_t length)
{
    size_t count = array->cap_count_;
    if (!can_hold(array, length)) {
        cap_rt_array old = rehouse(array, element, length, true);
        array_release(&old);
    } else if (length > count) {
        if (CHECKING)
            note_length(array, length);
        memset(element_at(array, element, count), 0, (length - count) * element->cap_size_);
    } else {
        for (size_t i = length; holds_arrays(element) && i < count; i++)
            token_release_arrays(element->cap_type_, element_at(array, element, i));
    }
    array->cap_count_ = length;
    if (CHECKING)
        note_length(array, length);
}

void *cap_rt_append_to_array(cap_rt_array *array, size_t size, size_t alignment)
{
    const cap_rt_element element = {size, alignment, NULL};
    if (!can_hold(array, array->cap_count_ + 1)) {
        cap_rt_array old = rehouse(array, &element, array->cap_count_ + 1, false);
        array_release(&old);
    }
    if (CHECKING)
        note_length(array, array->cap_count_ + 1);
    return element_at(array, &element, array->cap_count_++);
}

// Here and in cap_rt_assign_array the elements may lie in the array itself, so the old storage goes last.
void cap_rt_extend_array(cap_rt_array *array, const cap_rt_element *element, const void *elements, size_t length)
{
    if (bytes_for(length, element->cap_size_) == 0) {
        cap_rt_unshare_array(array, element);
        return;
    }
    // An element may be a copy of the token that holds this array, so the array changes last of all.
    cap_rt_array grown = *array, old = {0};
    if (!can_hold(array, array->cap_count_ + length))
        old = rehouse(&grown, element, array->cap_count_ + length, false);
    if (CHECKING)
        note_length(&grown, grown.cap_count_ + length);
    copy_elements(element_at(&grown, element, grown.cap_count_), element, elements, length);
    grown.cap_count_ += length;
    *array = grown;
    array_release(&old);
}

void cap_rt_assign_array(cap_rt_array *array, const cap_rt_element *element, const void *elements, size_t length)
{
    cap_rt_array old = *array, fresh;
    array_create(&fresh, element, length);
    copy_elements(fresh.cap_data_, element, elements, length);
    *array = fresh;
    array_release(&old);
}

// `from` may lie inside `to`.
void cap_rt_move(cap_rt_array *to, cap_rt_array *from)
{
    cap_rt_array moved = *from;
    *from = (cap_rt_array){0};
    cap_rt_array old = *to;
    *to = moved;
    array_release(&old);
}

void array_view(cap_rt_array *to, const cap_rt_array *from)
{
    if (CHECKING) {
        *to = read_only_view(*from);
        return;
    }
    *to = from->cap_count_ ? *from : (cap_rt_array){0};
    to->cap_room_ = to->cap_count_;
    take_hold(to, NULL, NULL);
}

void cap_rt_share_array(cap_rt_array *to, const cap_rt_array *from, size_t element_size, size_t first, size_t length,
                        const char *file, int line)
{
    if (first > from->cap_count_ || length > from->cap_count_ - first)
        die(STATUS_FAILED, "%s:%d: cap_share: %zu elements from element %zu do not lie within an array of %zu", file,
            line, length, first, from->cap_count_);
    cap_rt_array old = *to;
    char *data = length ? (char *)from->cap_data_ + first * element_size : NULL;
    array_view(to, &(cap_rt_array){data, length, length, from->cap_storage_});
    array_release(&old);
}

void cap_rt_unshare_array(cap_rt_array *array, const cap_rt_element *element)
{
    if (array_is_shared(array)) {
        cap_rt_array old = rehouse(array, element, array->cap_count_, false);
        array_release(&old);
    }
}
