#include "identity.h"

#include "shared/values.h"
#include "tokens/array.h"
#include "tokens/token.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct call_identity {
    XXH3_state_t hash;
    const struct operation *operation;
};

void identity_add_bytes(struct call_identity *identity, const void *bytes, size_t size)
{
    if (size)
        XXH3_128bits_update(&identity->hash, bytes, size);
}

// Has a bit set for each of an object's that is no padding. The caller frees it.
static unsigned char *value_mask(size_t size, size_t alignment, cap_rt_clearer *clear_padding)
{
    unsigned char *mask = memset(allocate_aligned(MAX(alignment, CACHE_LINE), size), UCHAR_MAX, size);
    if (clear_padding)
        clear_padding(mask);
    return mask;
}

// Frees the mask.
static void add_masked(struct call_identity *identity, const unsigned char *objects, size_t count, size_t size,
                       unsigned char *mask)
{
    size_t whole = 0, total = count * size;
    while (whole < size && mask[whole] == UCHAR_MAX)
        whole++;
    if (whole == size)
        identity_add_bytes(identity, objects, total);
    for (size_t done = 0, at = 0; whole < size && done < total;) {
        unsigned char batch[1024];
        size_t length = MIN(sizeof batch, total - done);
        for (size_t i = 0; i < length; i++, at = at + 1 < size ? at + 1 : 0)
            batch[i] = objects[done++] & mask[at];
        identity_add_bytes(identity, batch, length);
    }
    free(mask);
}

void identity_add_objects(struct call_identity *identity, const void *objects, size_t count, cap_rt_element element,
                          cap_rt_clearer *clear_padding)
{
    add_masked(identity, objects, count, element.cap_size_,
               value_mask(element.cap_size_, element.cap_alignment_, clear_padding));
}

static void mask_array(cap_rt_array *array, const cap_rt_element *element, void *unused)
{
    (void)element, (void)unused;
    memset(array, 0, sizeof *array);
}

static void add_array(cap_rt_array *array, const cap_rt_element *element, void *identity);

static void add_tokens(struct call_identity *identity, const cap_rt_type *type, const void *tokens, size_t count)
{
    unsigned char *mask = value_mask(type->size, type->alignment, type->clear_padding);
    token_visit_arrays(type, mask, mask_array, NULL);
    add_masked(identity, tokens, count, type->size, mask);
    token_descend(type);
    for (size_t i = 0; i < count; i++)
        token_visit_arrays(type, (char *)tokens + i * type->size, add_array, identity);
    token_ascend();
}

static void add_array(cap_rt_array *array, const cap_rt_element *element, void *identity)
{
    const cap_rt_field *field = (const void *)((const char *)element - offsetof(cap_rt_field, element));
    identity_add_bytes(identity, &array->cap_count_, sizeof array->cap_count_);
    if (array->cap_count_ && holds_arrays(element))
        add_tokens(identity, element->cap_type_, array->cap_data_, array->cap_count_);
    else if (array->cap_count_)
        identity_add_objects(identity, array->cap_data_, array->cap_count_, *element, field->clear_padding);
}

void identity_add_token(struct call_identity *identity, const void *token)
{
    identity_add_bytes(identity, &(bool){token != NULL}, sizeof(bool));
    if (token)
        add_tokens(identity, token_type(token), token, 1);
}

struct call_identity *identity_begin(const struct operation *operation)
{
    struct call_identity *identity =
        memset(allocate_aligned(_Alignof(struct call_identity), sizeof *identity), 0, sizeof *identity);
    identity->operation = operation;
    XXH3_128bits_reset(&identity->hash);
    identity_add_bytes(identity, operation->source->name, strlen(operation->source->name));
    for (uint32_t i = 0; i < program.shared_count; i++) {
        const cap_rt_shared *shared = program.shared[i];
        if (shared->kind == cap_rt_setting)
            identity_add_objects(identity, shared->address, 1, (cap_rt_element){shared->size, CACHE_LINE, NULL},
                                 shared->clear_padding);
        else if (shared->kind == cap_rt_shared_token)
            identity_add_token(identity, *(void **)shared->address);
    }
    for (uint32_t i = 0; i < program.global_count; i++) {
        bool has_changed = global_has_changed(i); // The others may hold addresses, which differ from run to run.
        identity_add_bytes(identity, &has_changed, sizeof has_changed);
        identity_add_bytes(identity, program.globals[i]->address, has_changed ? program.globals[i]->size : 0);
    }
    return identity;
}

char *identity_problem(void)
{
    for (uint32_t i = 0; i < program.global_count; i++) {
        const cap_rt_global *global = program.globals[i];
        if (global->is_pointer && global_has_changed(i))
            return format_text("--cap-checkpoint cannot tell whether the global '%s' (%s:%d) points to the same data "
                               "in the next run: put the data in a `shared` token",
                               global->name, global->file, global->line);
    }
    return NULL;
}

// Calls that are given the same may still differ, through thread variables, so the number of those that have succeeded
// is part of the identity. Others that fall on the same count only raise it, and do so in every run.
static _Atomic uint32_t *add_repetition(struct call_identity *identity)
{
    static _Atomic uint32_t successes[1 << 18];
    _Atomic uint32_t *count =
        &successes[XXH3_128bits_digest(&identity->hash).low64 % (sizeof successes / sizeof *successes)];
    identity_add_bytes(identity, &(uint32_t){atomic_load(count)}, sizeof(uint32_t));
    return count;
}

char *identity_end(struct call_identity *identity, _Atomic uint32_t **successes)
{
    *successes = add_repetition(identity);
    XXH128_hash_t hash = XXH3_128bits_digest(&identity->hash);
    char name[64];
    snprintf(name, sizeof name, "%s", identity->operation->source->name);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    free(identity);
    return format_text("%s-%016" PRIx64 "%016" PRIx64, name, hash.high64, hash.low64);
}
