/* The C interface of CAP programs. docs/language.md explains each call.
 *
 * capc includes this header before a source's first line, so it pulls in nothing from the C library (the source may
 * still define _GNU_SOURCE) and declares no name but size_t, NULL and those that begin with cap_.
 * Names that begin with cap_rt_ serve the macros and generated code, and are not for programs to use. */
#ifndef cap_rt_cap_h
#define cap_rt_cap_h
#pragma GCC system_header

#define __need_size_t
#define __need_NULL
#include <stddef.h>

#define cap_rt_public __attribute__((__visibility__("default")))

/* Starting. capc writes this call itself when main is in a .pc file. It returns only in the user process. */

cap_rt_public void cap_start(int *, char ***);

/* Tokens */

#define cap_new(T, ...) cap_rt_first(__VA_OPT__(cap_rt_new_with, ) cap_rt_new_zeroed, )(T, __VA_ARGS__)
#define cap_copy(token) ((__typeof__((void)0, *(token)) *)cap_rt_made(cap_rt_copy_as(cap_rt_type_of(token), token)))
cap_rt_public void cap_delete(const void *);

/* Open arrays. Each `array` is the member itself. */

#define cap_length(array) (cap_rt_view(array)->cap_count_ + 0)
#define cap_resize(array, ...) cap_rt_resize_array(cap_rt_edit(array), cap_rt_element_of(array), __VA_ARGS__)
#define cap_append(array, ...) cap_rt_append_as(cap_rt_join(cap_element_, __COUNTER__), array, __VA_ARGS__)
#define cap_extend(array, ...) cap_rt_extend_array(cap_rt_edit(array), cap_rt_element_of(array), __VA_ARGS__)
#define cap_assign(array, ...) cap_rt_assign_array(cap_rt_edit(array), cap_rt_element_of(array), __VA_ARGS__)
#define cap_move(to, from) (cap_rt_alike(to, from), cap_rt_move(cap_rt_edit(to), cap_rt_edit(from)))
#define cap_share(to, from, first, length) \
    (cap_rt_alike(to, from),               \
     cap_rt_share_array(cap_rt_edit(to), cap_rt_view(from), sizeof *(to), first, length, __FILE__, __LINE__))
#define cap_unshare(array) cap_rt_unshare_array(cap_rt_edit(array), cap_rt_element_of(array))

/* Threads */

#define cap_self(T) ((T *)cap_rt_self(#T))
cap_rt_public int cap_index(void);
cap_rt_public const char *cap_thread_name(void);
cap_rt_public const char *cap_process_name(void);

/* In bytes: this host's memory, or the limit of the process's job or container if that is lower. */
cap_rt_public size_t cap_usable_memory(void);

/* Failures */

#define cap_fail(...) cap_rt_fail(__FILE__, __LINE__, __VA_ARGS__)
cap_rt_public const char *cap_error(void);
cap_rt_public const char *cap_error_where(void);

enum { cap_failed = 1, cap_cancelled, cap_lost };
cap_rt_public int cap_error_kind(void);
cap_rt_public void cap_cancel(void);
cap_rt_public int cap_is_cancelled(void);

/* The folder of --cap-checkpoint, or NULL. */
cap_rt_public const char *cap_checkpoint_folder(void);

/* Leaves that finish later */

typedef struct cap_ticket cap_ticket;

cap_rt_public cap_ticket *cap_defer(void);
cap_rt_public void cap_resume(cap_ticket *, const char *);
cap_rt_public void cap_async_read(int, void *, size_t, long long);
cap_rt_public void cap_async_write(int, const void *, size_t, long long);

/* What the macros above stand on */

/* An open array: `float values[];` becomes `union { _Alignas(16) float *values; cap_rt_array cap_values; };`.
 * No ordinary pointer has that alignment, which is how the macros tell the member from a copy of it. */
typedef struct __attribute__((__may_alias__, __aligned__(16))) {
    void *cap_data_;
    size_t cap_count_;
    size_t cap_room_;
    struct cap_rt_storage *cap_storage_;
} cap_rt_array;

struct cap_rt_type;

typedef struct {
    size_t cap_size_, cap_alignment_;
    const struct cap_rt_type *cap_type_; /* NULL for plain data */
} cap_rt_element;

/* A token inside another has no header to give its type, so capc redefines this to know them by their pointers. */
#define cap_rt_type_of(pointer) ((const struct cap_rt_type *)0)
#define cap_rt_element_of(array) \
    (&(const cap_rt_element){sizeof *(array), __alignof__(*(array)), cap_rt_type_of(array)})

/* checked.h redefines these two. */
#define cap_rt_made(token) token
#define cap_rt_touch(array) array

#define cap_rt_first(first, ...) first
#define cap_rt_paste(left, right) left##right
#define cap_rt_join(left, right) cap_rt_paste(left, right)
#define cap_rt_assert(condition, text)   \
    (void)sizeof(struct {                \
        _Static_assert(condition, text); \
        char cap_unused;                 \
    })
#define cap_rt_is_open(array)                                                  \
    cap_rt_assert(__alignof__(array) == 16 && sizeof(array) == sizeof(void *), \
                  "this needs the open array member itself, as in token->values, not a pointer or a fixed array")
#define cap_rt_alike(to, from)                                                          \
    cap_rt_assert(__builtin_types_compatible_p(__typeof__(*(to)), __typeof__(*(from))), \
                  "the two open arrays must have the same element type")
#define cap_rt_view(array) (cap_rt_is_open(array), (const cap_rt_array *)(const void *)&(array))
#define cap_rt_edit(array) (cap_rt_is_open(array), cap_rt_touch((cap_rt_array *)(void *)&(array)))

#define cap_rt_new_zeroed(T, ...) ((T *)cap_rt_made(cap_rt_new(&cap_type_##T)))
/* A token given as a member brings its arrays, which are copied. */
#define cap_rt_new_with(T, ...)        \
    ((T *)cap_rt_settle(&cap_type_##T, \
                        __builtin_memcpy(cap_rt_made(cap_rt_allocate(&cap_type_##T)), &(T){__VA_ARGS__}, sizeof(T))))

/* The element is evaluated first, because it may be read from the array that is about to move. */
#define cap_rt_append_as(element, array, ...)                                                                         \
    __extension__({                                                                                                   \
        __typeof__(*(array)) element = __VA_ARGS__;                                                                   \
        cap_rt_array *cap_rt_join(element, _array) = cap_rt_edit(array);                                              \
        if (cap_rt_type_of(&element))                                                                                 \
            cap_rt_extend_array(cap_rt_join(element, _array), cap_rt_element_of(&element), &element, 1);              \
        else                                                                                                          \
            __builtin_memcpy(                                                                                         \
                cap_rt_append_to_array(cap_rt_join(element, _array), sizeof element, __alignof__(element)), &element, \
                sizeof element);                                                                                      \
        (void)0;                                                                                                      \
    })

cap_rt_public void *cap_rt_new(const struct cap_rt_type *) __attribute__((__returns_nonnull__));
cap_rt_public void *cap_rt_allocate(const struct cap_rt_type *) __attribute__((__returns_nonnull__));
cap_rt_public void *cap_rt_own_arrays(void *) __attribute__((__returns_nonnull__));
cap_rt_public void *cap_rt_copy_as(const struct cap_rt_type *, const void *);
cap_rt_public void cap_rt_resize_array(cap_rt_array *, const cap_rt_element *, size_t);
cap_rt_public void *cap_rt_append_to_array(cap_rt_array *, size_t, size_t);
cap_rt_public void cap_rt_extend_array(cap_rt_array *, const cap_rt_element *, const void *, size_t);
cap_rt_public void cap_rt_assign_array(cap_rt_array *, const cap_rt_element *, const void *, size_t);
cap_rt_public void cap_rt_move(cap_rt_array *, cap_rt_array *);
cap_rt_public void cap_rt_share_array(cap_rt_array *, const cap_rt_array *, size_t, size_t, size_t, const char *, int);
cap_rt_public void cap_rt_unshare_array(cap_rt_array *, const cap_rt_element *);
cap_rt_public void *cap_rt_self(const char *);
cap_rt_public void cap_rt_fail(const char *, int, const char *, ...) __attribute__((__format__(__printf__, 3, 4)));

#if defined cap_rt_checks && !defined cap_rt_abi_h
#include "checked.h"
#endif

#endif
