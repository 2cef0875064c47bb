/* The one header that capc's output includes: the runtime's tables, and the macros that keep that output short.
 * Programs do not use it. A program's macros may take any name that does not begin with cap_, so no body here uses one.
 */
#ifndef cap_rt_generated_h
#define cap_rt_generated_h
#pragma GCC system_header

#include "abi.h"

#define cap_rt_unused __attribute__((__unused__))
#define cap_rt_table static const cap_rt_unused
#define cap_rt_inline static __inline__ cap_rt_unused
#define cap_rt_auto __extension__ __auto_type
#define cap_rt_is(value, T) __builtin_types_compatible_p(__typeof__(value), T)

/* capc replaces these two wherever it sees them, so what is left came out of a macro. */
#define cap_count(...) (cap_rt_assert(0, "a macro cannot produce cap_count: write it out where it is used"), 0)
#define cap_set_count(...) cap_rt_assert(0, "a macro cannot produce cap_set_count: write it out where it is used")

/* A .ph header is copied into the file that includes it, where clang would ask why its functions are not used. */
#ifdef __clang__
#define cap_rt_enter_header                                                                    \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wunused-function\"") \
        _Pragma("clang diagnostic ignored \"-Wunused-const-variable\"")
#define cap_rt_leave_header _Pragma("clang diagnostic pop")
#else
#define cap_rt_enter_header
#define cap_rt_leave_header
#endif

/* A declaration, so that main may go on with its own. */
#define cap_rt_start(count, vector) cap_rt_unused int cap_started = (cap_start(count, (char ***)(void *)(vector)), 0)

/* Tokens and threads */

#define cap_rt_open_array(T, name)                \
    __extension__ union {                         \
        T *name __attribute__((__aligned__(16))); \
        cap_rt_array cap_array_##name;            \
    }
#define cap_rt_token_type(T, digest, field_count, fields) \
    cap_rt_table cap_rt_type cap_type_##T = {#T, sizeof(T), __alignof__(T), digest, field_count, fields}
#define cap_rt_real_thread(T) \
    cap_rt_table cap_rt_process cap_process_##T = {#T, sizeof(T), __alignof__(T), 0, 0, {0}, {0}, {0}}
#define cap_rt_array_field(T, name)                                 \
    {                                                               \
        __builtin_offsetof(T, name), 0,                             \
        {                                                           \
            sizeof *((T *)0)->name, __alignof__(*((T *)0)->name), 0 \
        }                                                           \
    }
#define cap_rt_token_field(T, name, Nested)                                   \
    {                                                                         \
        __builtin_offsetof(T, name), sizeof((T *)0)->name / (sizeof(Nested)), \
        {                                                                     \
            sizeof(Nested), __alignof__(Nested), &cap_type_##Nested           \
        }                                                                     \
    }
#define cap_rt_size(...)                                                                                   \
    (int)((__VA_ARGS__) + 0 * sizeof(struct {                                                              \
                              _Static_assert((__VA_ARGS__) > 0, "an array of threads needs at least one"); \
                              char cap_unused;                                                             \
                          }))

#define cap_rt_register(kind, object)                                                \
    __attribute__((__constructor__(101))) static void object##_hook(void)            \
    {                                                                                \
        cap_rt_register_as(cap_rt_abi_version, __FILE__, cap_rt_an_##kind, &object); \
    }

/* Parameters. Their padding is zeroed because it may travel. */

#define cap_rt_check_parameters(T)                                                                                 \
    _Static_assert(__alignof__(T) <= 16, "a parameter may be aligned to 16 bytes at most: send this value in the " \
                                         "token")
#define cap_rt_parameter_is(Parameters, member, T) cap_rt_is(((Parameters *)0)->member, T)
#define cap_rt_store(member, value) __builtin_memcpy(&member, &value, sizeof value)
#define cap_rt_zeroed(T, name) \
    T name;                    \
    __builtin_memset(&name, 0, sizeof name)

/* Calls. As in C, a `void *` passes for any input, so NULL does. */

#define cap_rt_check_input(T, operation)                                    \
    _Static_assert(cap_rt_is(cap_sent, T *) || cap_rt_is(cap_sent, void *), \
                   "the input of " operation " must be " #T " *")
#define cap_rt_receive(T, operation)                                                     \
    _Static_assert(cap_rt_is(*cap_place, T *) || cap_rt_is(*cap_place, const T *),       \
                   "the output of " operation " is " #T " *, and this variable is not"); \
    *cap_place = cap_received

/* Leaves. The output is an ordinary variable, which is handed over however the body is left. */

#define cap_rt_leaf_parameters \
    void *cap_variables, cap_rt_unused const void *cap_parameters, void *cap_input, void **cap_output

typedef struct {
    void *cap_variable, *cap_destination;
} cap_rt_delivery;

cap_rt_inline __attribute__((__always_inline__, __artificial__)) void cap_rt_deliver(cap_rt_delivery *cap_delivery)
{
    __builtin_memcpy(cap_delivery->cap_destination, cap_delivery->cap_variable, sizeof(void *));
}

#define cap_rt_output(T, name) \
    T *name = 0;               \
    cap_rt_unused __attribute__((__cleanup__(cap_rt_deliver))) cap_rt_delivery cap_delivery = {&name, cap_output}
#define cap_rt_no_output(T, name) cap_rt_unused T *name = 0

/* The functions of a schedule */

#define cap_rt_context cap_rt_unused void *cap_scope, void *cap_token
#define cap_rt_split_parameters cap_rt_unused void *cap_previous, void **cap_part
#define cap_rt_let(name, value) cap_rt_unused __typeof__(value) name = value
#define cap_rt_give(part) (*cap_part = (void *)(part))
#define cap_rt_check_integer(T) \
    _Static_assert(__builtin_classify_type((T)0) <= 4, "the variable of a loop in a schedule must be an integer")

/* The rows of its table */

#define cap_rt_invoke_row(line, type, next, hop_count, hops, operation, arguments)                 \
    {                                                                                              \
        cap_rt_step_invoke, line, type, next, 0, hop_count, hops, operation, arguments, 0, 0, 0, 0 \
    }
#define cap_rt_test_row(line, type, if_true, if_false, test)                       \
    {                                                                              \
        cap_rt_step_test, line, type, if_true, if_false, 0, 0, 0, 0, test, 0, 0, 0 \
    }
#define cap_rt_act_row(line, type, next, action)                          \
    {                                                                     \
        cap_rt_step_act, line, type, next, 0, 0, 0, 0, 0, 0, action, 0, 0 \
    }
#define cap_rt_fork_row(line, type, next, hop_count, hops, construct)                    \
    {                                                                                    \
        cap_rt_step_fork, line, type, next, 0, hop_count, hops, 0, 0, 0, 0, construct, 0 \
    }
#define cap_rt_join_row(line, type, fork, branch)                          \
    {                                                                      \
        cap_rt_step_join, line, type, fork, branch, 0, 0, 0, 0, 0, 0, 0, 0 \
    }
#define cap_rt_return_row(line, type)                                \
    {                                                                \
        cap_rt_step_return, line, type, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 \
    }

#endif
