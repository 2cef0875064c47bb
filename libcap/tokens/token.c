#include "token.h"

#include "array.h"
#include "checks.h"

#include <string.h>

static size_t block_size_for(const cap_rt_type *type)
{
    return NOTE_ROOM + MAX(sizeof(struct token_header), type->alignment) + type->size;
}

static void *place_in(void *block, const cap_rt_type *type)
{
    char *token = (char *)block + NOTE_ROOM + sizeof(struct token_header);
    if (CHECKING)
        note_new_token(block, type);
    if (UNLIKELY(type->alignment > sizeof(struct token_header)))
        token += -(uintptr_t)token & (type->alignment - 1);
    ((struct token_header *)token)[-1] = (struct token_header){type, block};
    return token;
}

void *cap_rt_allocate(const cap_rt_type *type)
{
    return place_in(block_allocate(block_size_for(type)), type);
}

void *cap_rt_new(const cap_rt_type *type)
{
    return place_in(block_allocate_zeroed(block_size_for(type)), type);
}

OUT_OF_LINE void token_visit_arrays(const cap_rt_type *type, void *token, array_visitor *visit, void *context)
{
    for (const cap_rt_field *field = type->fields; type->field_count && field < type->fields + type->field_count;
         field++) {
        char *member = (char *)token + field->offset;
        if (field->count == 0)
            visit((cap_rt_array *)member, &field->element, context);
        for (size_t i = 0; i < field->count && holds_arrays(&field->element); i++)
            token_visit_arrays(field->element.cap_type_, member + i * field->element.cap_size_, visit, context);
    }
}

static THREAD_LOCAL unsigned depth;

void token_descend(const cap_rt_type *type)
{
    if (++depth > MAX_TOKEN_DEPTH)
        die(STATUS_FAILED, "a %s is nested more than %d tokens deep", type->name, MAX_TOKEN_DEPTH);
}

void token_ascend(void)
{
    depth--;
}

void token_visit_elements(cap_rt_array *array, const cap_rt_element *element, array_visitor *visit, void *context)
{
    if (!holds_arrays(element))
        return;
    token_descend(element->cap_type_);
    for (size_t i = 0; i < array->cap_count_; i++)
        token_visit_arrays(element->cap_type_, (char *)array->cap_data_ + i * element->cap_size_, visit, context);
    token_ascend();
}

static void release(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    (void)element, (void)context;
    array_release(array);
}

static void forget(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    (void)element, (void)context;
    *array = (cap_rt_array){0};
}

// These two take an array whose bytes were copied from another, and make it a holder in its own right.
static void duplicate(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    cap_rt_array original = *array;
    forget(array, element, context);
    if (original.cap_count_)
        cap_rt_assign_array(array, element, original.cap_data_, original.cap_count_);
}

static void view(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    (void)element, (void)context;
    array_view(array, array);
}

void token_own_arrays(const cap_rt_type *type, void *token)
{
    token_descend(type);
    token_visit_arrays(type, token, duplicate, NULL);
    token_ascend();
}

void token_release_arrays(const cap_rt_type *type, void *token)
{
    token_visit_arrays(type, token, release, NULL);
}

void *cap_rt_own_arrays(void *token)
{
    token_own_arrays(token_type(token), token);
    return token;
}

void cap_delete(const void *token)
{
    if (!token)
        return;
    if (CHECKING)
        note_deletion(token);
    struct token_header header = ((const struct token_header *)token)[-1];
    if (header.type->field_count)
        token_release_arrays(header.type, (void *)token);
    block_free(header.block, block_size_for(header.type));
}

static OUT_OF_LINE void *copy_with(const cap_rt_type *type, const void *token, array_visitor *adopt)
{
    if (!token)
        return NULL;
    type = type ? type : token_type(token);
    void *copy = memcpy(cap_rt_allocate(type), token, type->size);
    if (type->field_count)
        token_visit_arrays(type, copy, adopt, NULL);
    return copy;
}

void *cap_rt_copy_as(const cap_rt_type *type, const void *token)
{
    return copy_with(type, token, duplicate);
}

void *token_share(const void *token)
{
    return copy_with(NULL, token, view);
}

static void make_writable(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    if (array_is_shared(array))
        cap_rt_unshare_array(array, element);
    else
        token_visit_elements(array, element, make_writable, context);
}

void token_unshare(void *token)
{
    if (token && token_type(token)->field_count)
        token_visit_arrays(token_type(token), token, make_writable, NULL);
}

static void copy_or_view(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    (array_is_shared(array) ? view : duplicate)(array, element, context);
}

void *token_keep(const void *token)
{
    return copy_with(NULL, token, copy_or_view);
}

void *token_new_blank(const cap_rt_type *type)
{
    void *token = cap_rt_allocate(type);
    if (type->field_count)
        token_visit_arrays(type, token, forget, NULL);
    return token;
}

void token_copy_without_arrays(void **copy, const void *token)
{
    const cap_rt_type *type = token_type(token);
    if (*copy && !type->field_count) {
        memcpy(*copy, token, type->size);
    } else {
        cap_delete(*copy);
        *copy = copy_with(type, token, forget);
    }
}

// The rest of a long array of tokens is taken to be like these, so that measuring stays cheap.
enum { MEASURED_ELEMENTS = 256 };

static void measure(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    struct token_size *size = context;
    size->bytes += array->cap_count_ * element->cap_size_;
    struct token_size inner = {0};
    if (holds_arrays(element) && array->cap_count_) {
        cap_rt_array sample = {.cap_data_ = array->cap_data_, .cap_count_ = MIN(array->cap_count_, MEASURED_ELEMENTS)};
        token_visit_elements(&sample, element, measure, &inner);
        inner.bytes = inner.bytes * array->cap_count_ / sample.cap_count_;
        inner.owned = inner.owned * array->cap_count_ / sample.cap_count_;
    }
    size->bytes += inner.bytes;
    size->owned += array_is_shared(array) ? 0 : inner.owned + array->cap_room_ * element->cap_size_;
}

struct token_size token_measure(const void *token)
{
    if (!token)
        return (struct token_size){0};
    const cap_rt_type *type = token_type(token);
    struct token_size size = {type->size, type->size};
    if (type->field_count)
        token_visit_arrays(type, (void *)token, measure, &size);
    return size;
}
