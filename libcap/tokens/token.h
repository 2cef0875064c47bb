// Tokens. A small header before each one gives its type, from which copying, freeing and packing follow.
#pragma once

#include "block.h"

#include <cap/abi.h>

struct token_header {
    _Alignas(16) const cap_rt_type *type;
    void *block;
};

static inline const cap_rt_type *token_type(const void *token)
{
    return ((const struct token_header *)token)[-1].type;
}

// Tokens in open arrays are copied and packed by recursion, which takes some hundred bytes of stack for each level.
enum { MAX_TOKEN_DEPTH = 10000 };

// These bracket each such level. The first ends the program past the limit.
void token_descend(const cap_rt_type *type);
void token_ascend(void);

// Calls `visit` for each open array that lies in the token's own bytes, in the order of their addresses.
typedef void array_visitor(cap_rt_array *array, const cap_rt_element *element, void *context);
void token_visit_arrays(const cap_rt_type *type, void *token, array_visitor *visit, void *context);

// The same for each element of an array.
void token_visit_elements(cap_rt_array *array, const cap_rt_element *element, array_visitor *visit, void *context);

// These two also take a token that lies in another. The first is for one whose bytes were just copied.
void token_own_arrays(const cap_rt_type *type, void *token);
void token_release_arrays(const cap_rt_type *type, void *token);

static inline void *token_copy(const void *token)
{
    return cap_rt_copy_as(NULL, token);
}

// A token with empty arrays, whose other bytes the caller fills.
void *token_new_blank(const cap_rt_type *type);

// A copy whose open arrays are views.
void *token_share(const void *token);

// A copy that keeps its value whatever the token's owner may do: only what is a view already stays one.
void *token_keep(const void *token);

// Lets the token's owner write to all of it.
void token_unshare(void *token);

// Makes `*copy`, which is NULL or from an earlier call, a copy of `token` with empty arrays.
void token_copy_without_arrays(void **copy, const void *token);

struct token_size {
    size_t bytes; // all that it would take in another process
    size_t owned; // what freeing it would release
};

struct token_size token_measure(const void *token);
