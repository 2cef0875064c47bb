#include "token_codec.h"

#include "tokens/array.h"
#include "tokens/checks.h"
#include "tokens/token.h"

enum {
    MOST_IN_HEAD = 16384,
    SMALLEST_PIECE = 256,    // past that, the many short arrays of an array of tokens still go in the head,
    LONGEST_HEAD = 64 << 20, // up to a quarter of what a link accepts
};

const cap_rt_element byte_element = {1, 1, NULL};
const cap_rt_type bytes_type = {
    "bytes",
    sizeof(bytes_token),
    _Alignof(bytes_token),
    0,
    2,
    (const cap_rt_field[]){{0, 0, {1, 1, NULL}, NULL}, {offsetof(bytes_token, more), 0, {1, 1, NULL}, NULL}},
    NULL};

static bool goes_in_head(const struct packing *packing, size_t size)
{
    return (size <= LARGEST_IN_HEAD && packing->in_head < (size < SMALLEST_PIECE ? LONGEST_HEAD : MOST_IN_HEAD)) ||
           !packing->bulk;
}

static void carry(struct packing *packing, void *bytes, size_t size)
{
    struct piece_list *bulk = packing->bulk;
    if (size == 0)
        return;
    if (goes_in_head(packing, size)) {
        packing->in_head += size;
        if (packing->out)
            put_bytes(packing->out, bytes, size);
        else if (packing->in)
            get_bytes(packing->in, bytes, size);
        return;
    }
    if (bulk->count == bulk->capacity) {
        bulk->capacity = 2 * bulk->capacity + 2;
        bulk->pieces = reallocate(bulk->pieces, bulk->capacity, sizeof *bulk->pieces);
    }
    bulk->pieces[bulk->count++] = (struct piece){bytes, size};
    bulk->bytes += size;
}

// A token with arrays takes a byte at least.
bool can_follow(const struct packing *packing, const cap_rt_element *element, uint64_t length)
{
    uint64_t bulk_left = packing->bulk ? packing->bulk_size - MIN(packing->bulk_size, packing->bulk->bytes) : 0;
    return holds_arrays(element) ? length <= unread(packing->in)
                                 : length <= MAX(unread(packing->in), bulk_left) / MAX(element->cap_size_, 1);
}

static void carry_token(struct packing *packing, const cap_rt_type *type, void *token);

static void carry_elements(struct packing *packing, cap_rt_array *array, const cap_rt_element *element)
{
    if (!holds_arrays(element)) {
        carry(packing, array->cap_data_, array->cap_count_ * element->cap_size_);
        return;
    }
    token_descend(element->cap_type_);
    for (size_t i = 0; i < array->cap_count_; i++)
        carry_token(packing, element->cap_type_, (char *)array->cap_data_ + i * element->cap_size_);
    token_ascend();
}

// Under the checks a view arrives as a view. It travels in the head, so that it is whole when it is made read-only.
static inline void carry_checked(struct packing *packing, cap_rt_array *array, const cap_rt_element *element,
                                 size_t length)
{
    struct piece_list *bulk = packing->bulk;
    bool fits = packing->in_head + length * element->cap_size_ < LONGEST_HEAD;
    bool is_view = packing->out ? fits && is_read_only(array->cap_storage_) : get_below(packing->in, 2);
    if (packing->out)
        put_number(packing->out, is_view);
    else
        array_create(array, element, can_follow(packing, element, length) ? length : reject(packing->in));
    packing->bulk = is_view ? NULL : bulk;
    carry_elements(packing, array, element);
    packing->bulk = bulk;
    if (is_view && packing->in) {
        cap_rt_array view = read_only_view(*array);
        cap_rt_move(array, &view);
    }
}

static OUT_OF_LINE void carry_array(cap_rt_array *array, const cap_rt_element *element, void *context)
{
    struct packing *packing = context;
    carry(packing, packing->plain, (size_t)((char *)array - packing->plain));
    uint64_t length = packing->out ? array->cap_count_ : get_number(packing->in);
    if (packing->out)
        put_number(packing->out, length);

    bool has_elements = !CHECKING;
    if (CHECKING)
        carry_checked(packing, array, element, length);
    else if (UNLIKELY(packing->offer && length > LARGEST_IN_HEAD / MAX(element->cap_size_, 1)))
        has_elements = packing->offer(packing, array, element, length);
    else if (packing->in)
        array_create(array, element, can_follow(packing, element, length) ? length : reject(packing->in));

    if (has_elements)
        carry_elements(packing, array, element);
    packing->plain = (char *)(array + 1);
}

static void carry_token(struct packing *packing, const cap_rt_type *type, void *token)
{
    packing->plain = token;
    if (type->field_count)
        token_visit_arrays(type, token, carry_array, packing);
    carry(packing, packing->plain, (size_t)((char *)token + type->size - packing->plain));
}

void pack_token(struct packing *packing, const cap_rt_type *type, const void *token)
{
    carry_token(packing, type, (void *)token);
}

void *unpack_token(struct packing *packing, const cap_rt_type *type)
{
    void *token = token_new_blank(type);
    carry_token(packing, type, token);
    return token;
}

void put_token(struct writer *out, const void *token)
{
    put_number(out, token != NULL);
    if (token)
        pack_token(&(struct packing){.out = out}, token_type(token), token);
}

void *get_token(struct reader *in, const cap_rt_type *type)
{
    return get_below(in, type ? 2 : 1) ? unpack_token(&(struct packing){.in = in}, type) : NULL;
}

bytes_token *bytes_written(struct writer *out)
{
    bytes_token *token = cap_rt_new(&bytes_type);
    cap_rt_assign_array(&token->bytes, &byte_element, out->start, written(out));
    writer_close(out);
    return token;
}
