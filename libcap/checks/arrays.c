// Storage whose spare room is poisoned, and views that cannot be written.
#include "notes.h"

#include "tokens/array.h"
#include "tokens/token.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct history *history_of(const struct cap_rt_storage *storage)
{
    return (struct history *)((char *)storage - NOTE_ROOM);
}

static void set_open_bytes(const struct cap_rt_storage *storage, size_t bytes)
{
    size_t *open = &history_of(storage)->open_bytes;
    if (bytes > *open)
        __asan_unpoison_memory_region(storage->data + *open, bytes - *open);
    else
        __asan_poison_memory_region(storage->data + bytes, *open - bytes);
    *open = bytes;
}

struct cap_rt_storage *new_noted_storage(size_t bytes, const cap_rt_element *element, bool is_view)
{
    size_t page = (size_t)getpagesize(), alignment = MAX(element->cap_alignment_, is_view ? page : CACHE_LINE);
    size_t head = round_up(NOTE_ROOM + sizeof(struct cap_rt_storage), alignment);
    size_t room = is_view ? round_up(bytes, page) : bytes;
    char *block = memset(allocate_aligned(alignment, head + room), 0, head + bytes);
    *(struct history *)block =
        (struct history){.kind = AN_ARRAY, .element = *element, .open_bytes = room, .size = room, .is_view = is_view};
    struct cap_rt_storage *storage = (struct cap_rt_storage *)(block + NOTE_ROOM);
    *storage = (struct cap_rt_storage){
        .holders = 1, .type = holds_arrays(element) ? element->cap_type_ : NULL, .data = block + head, .bytes = bytes};
    set_open_bytes(storage, bytes);
    return storage;
}

void free_noted_storage(struct cap_rt_storage *storage)
{
    struct history *note = history_of(storage);
    if (note->is_view)
        mprotect(storage->data, note->size, PROT_READ | PROT_WRITE);
    note->fate = ending.fate ? ending.fate : DELETED;
    note->end = ending.place;
    free(note);
}

void note_length(const cap_rt_array *array, size_t length)
{
    if (array->cap_storage_)
        set_open_bytes(array->cap_storage_, length * history_of(array->cap_storage_)->element.cap_size_);
}

bool is_read_only(const struct cap_rt_storage *storage)
{
    return storage && history_of(storage)->is_view;
}

static void replace_by_view(cap_rt_array *array, const cap_rt_element *element, void *unused)
{
    (void)element, (void)unused;
    *array = read_only_view(*array);
}

cap_rt_array read_only_view(cap_rt_array from)
{
    if (!from.cap_count_)
        return (cap_rt_array){0};
    const cap_rt_element *element = &history_of(from.cap_storage_)->element;
    size_t bytes = from.cap_count_ * element->cap_size_;
    if (is_read_only(from.cap_storage_) && bytes == from.cap_storage_->bytes) {
        atomic_fetch_add(&from.cap_storage_->holders, 1);
        return from;
    }
    struct cap_rt_storage *storage = new_noted_storage(bytes, element, true);
    cap_rt_array view = {memcpy(storage->data, from.cap_data_, bytes), from.cap_count_, from.cap_count_, storage};
    token_visit_elements(&view, element, replace_by_view, NULL);
    // The kernel allows some 30,000 of these at once. The rest stay writable.
    mprotect(storage->data, history_of(storage)->size, PROT_READ);
    return view;
}

const char *describe_array_fault(const struct history *note, const char *address)
{
    const struct cap_rt_storage *storage = (const struct cap_rt_storage *)((const char *)note + NOTE_ROOM);
    size_t size = MAX(note->element.cap_size_, 1), length = note->open_bytes / size;
    if (note->fate != ALIVE && note->end.file)
        return format_text("an open array is used after its token's end: %s", describe_fate(note));
    if (note->fate != ALIVE)
        return "an open array is used after its storage has gone: it was resized or replaced, or the runtime deleted "
               "its token";
    if (address < storage->data)
        return format_text("an index is below 0, in %s of %zu elements", note->is_view ? "a view" : "an open array",
                           length);
    size_t index = (size_t)(address - storage->data) / size;
    if (index >= length)
        return format_text("index %zu is past the end of %s of %zu elements", index,
                           note->is_view ? "a view" : "an open array", length);
    return "this writes to a view, or to an array of a const or shared token; for a view, cap_unshare is due first";
}
