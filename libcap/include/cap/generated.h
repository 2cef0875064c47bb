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
#define cap_rt_is(value, ...) __builtin_types_compatible_p(__typeof__(value), __VA_ARGS__)
#define cap_rt_value_type(...) __typeof__((void)0, (__VA_ARGS__))

/* Kinds of types. An array decays where it is classified, so it passes for a pointer until its type is compared. */

#define cap_rt_is_integer(value) (__builtin_classify_type(value) <= 4)
#define cap_rt_is_real(value) (__builtin_classify_type(value) == 8)
#if __STDC_VERSION__ >= 202311L
#define cap_rt_is_address(value) (__builtin_classify_type(value) == 5 && !cap_rt_is(value, __typeof__(nullptr)))
#else
#define cap_rt_is_address(value) (__builtin_classify_type(value) == 5)
#endif
#define cap_rt_is_array(value) (cap_rt_is_address(value) && !cap_rt_is(value, cap_rt_value_type(value)))
#define cap_rt_is_pointer(value) (cap_rt_is_address(value) && !cap_rt_is_array(value))
#define cap_rt_peel(value) (*__builtin_choose_expr(cap_rt_is_array(value), value, (char *)0))
#define cap_rt_holds_pointers(value) (cap_rt_is_pointer(value) || cap_rt_is_pointer(cap_rt_peel(value)))
#define cap_rt_check_plain(value, what) \
    _Static_assert(                     \
        !cap_rt_holds_pointers(value),  \
        what " is a pointer, which would mean nothing in another process: send what it points to, in an open array")
#define cap_rt_fits(T, value) ((cap_rt_value_type(value))(T)(value) == (value) && ((T)(value) > 0) == ((value) > 0))
/* A value's type if that is an integer's, and otherwise int, so that arithmetic on it compiles either way. */
#define cap_rt_integer_type(value) __typeof__(__builtin_choose_expr(cap_rt_is_integer(value), value, 0))
#define cap_rt_is_signed(value) ((cap_rt_integer_type(value)) - 1 < 1)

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

/* What -fsanitize=cap adds to generated code */

#ifdef cap_rt_checks
#include "checked.h"
#define cap_rt_at_return __attribute__((__cleanup__(cap_rt_main_returns)))
cap_rt_inline void cap_rt_drop_guard(void **cap_guard)
{
    cap_rt_delete_at(*cap_guard, 0, 0);
}
#define cap_rt_guard(token)                                                                                    \
    static _Atomic unsigned cap_calls;                                                                         \
    __attribute__((__cleanup__(cap_rt_drop_guard))) void *cap_guard = cap_rt_copy_to_guard(token, &cap_calls); \
    token = cap_guard ? cap_guard : token
#define cap_rt_with_const_input(...) \
    cap_rt_guard_input(cap_input);   \
    __VA_ARGS__;                     \
    cap_rt_release_input(cap_input, *cap_output)
#define cap_rt_body(function) function##_checked
#define cap_rt_wrap_body(function, loop)                                               \
    static void function##_checked(cap_rt_loop_parameters)                             \
    {                                                                                  \
        cap_rt_check_body(&loop, function, cap_given, cap_first, cap_step, cap_turns); \
    }
#else
#define cap_rt_at_return
#define cap_rt_guard(token) (void)0
#define cap_rt_with_const_input(...) __VA_ARGS__
#define cap_rt_body(function) function
#define cap_rt_wrap_body(function, loop)
#endif

/* A declaration, so that main may go on with its own. */
#define cap_rt_start(count, vector) \
    cap_rt_unused cap_rt_at_return int cap_started = (cap_start(count, (char ***)(void *)(vector)), 0)

/* The structure lets the object be an array, const or atomic. */
#if __has_builtin(__builtin_clear_padding)
#define cap_rt_clear_padding(address, like) \
    __builtin_clear_padding((struct __attribute__((__may_alias__)) { __typeof__(like) cap_object; } *)(void *)(address))
#else
#define cap_rt_clear_padding(address, like) (void)(address)
#endif
#define cap_rt_define_clearer(function, like)             \
    cap_rt_unused static void function(void *cap_address) \
    {                                                     \
        cap_rt_clear_padding(cap_address, like);          \
    }

/* Tokens and threads */

/* The larger member is first, because C23's {0} clears only that one. */
#define cap_rt_open_array(T, name)                \
    __extension__ union {                         \
        cap_rt_array cap_array_##name;            \
        T *name __attribute__((__aligned__(16))); \
    }
#define cap_rt_token_type(T, digest, field_count, fields)                                   \
    cap_rt_define_clearer(cap_clear_token_##T, T) cap_rt_table cap_rt_type cap_type_##T = { \
        #T, sizeof(T), __alignof__(T), digest, field_count, fields, cap_clear_token_##T}
/* capc lists a file's tokens in cap_rt_tokens. Each entry is empty until the token has been declared. */
#define cap_rt_tokens
#define cap_rt_known(T) T * : &cap_type_##T, const T * : &cap_type_##T,
#undef cap_rt_type_of
#define cap_rt_type_of(pointer) __extension__ _Generic(pointer, cap_rt_tokens default : (const cap_rt_type *)0)

#define cap_rt_declare_hook(T, section)                        \
    static void cap_body_##T##__##section(T *);                \
    static void cap_hook_##T##__##section(void *cap_variables) \
    {                                                          \
        cap_body_##T##__##section(cap_variables);              \
    }
#define cap_rt_define_hook(T, section) static void cap_body_##T##__##section(cap_rt_unused T *self)
#define cap_rt_array_field(T, name, type, clearer)                                                            \
    {                                                                                                         \
        __builtin_offsetof(T, name), 0, {sizeof *((T *)0)->name, __alignof__(*((T *)0)->name), type}, clearer \
    }
#define cap_rt_token_field(T, name, Nested)                                   \
    {                                                                         \
        __builtin_offsetof(T, name), sizeof((T *)0)->name / (sizeof(Nested)), \
            {sizeof(Nested), __alignof__(Nested), &cap_type_##Nested}, 0      \
    }
#define cap_rt_size(...)                                                                                   \
    (int)((__VA_ARGS__) + 0 * sizeof(struct {                                                              \
                              _Static_assert((__VA_ARGS__) > 0, "an array of threads needs at least one"); \
                              char cap_unused;                                                             \
                          }))

#define cap_rt_register(kind, object)                                             \
    __attribute__((__constructor__(101))) static void object##_hook(void)         \
    {                                                                             \
        cap_rt_register_as(cap_rt_abi_version, __FILE__, cap_rt_##kind, &object); \
    }

#define cap_rt_register_file(file)                                        \
    __attribute__((__constructor__(101))) static void cap_file_hook(void) \
    {                                                                     \
        cap_rt_register_as(cap_rt_abi_version, file, cap_rt_a_file, 0);   \
    }

/* Shared values. Each has a type whose size tells its kind, since a type may be declared again. */

enum { cap_rt_is_setting = 1, cap_rt_is_token, cap_rt_is_min, cap_rt_is_max };
#define cap_rt_declare_shared(name, kind) __extension__ typedef char cap_kind_##name[kind]
#define cap_rt_define_shared(storage, name, kind, type, is_better)                                              \
    cap_rt_define_clearer(cap_clear_shared_##name, name) storage cap_rt_shared cap_shared_##name = {            \
        #name, __FILE__, __LINE__, kind, (void *)&name, sizeof name, type, is_better, cap_clear_shared_##name}; \
    cap_rt_register(a_shared, cap_shared_##name)
#define cap_rt_define_setting(storage, name, element)                                                             \
    cap_rt_check_plain(element, "the shared setting " #name);                                                     \
    _Static_assert(sizeof name <= 65536, "a shared setting has 64 KiB at most: put " #name " in a shared token"); \
    cap_rt_define_shared(storage, name, cap_rt_setting, 0, 0)
#define cap_rt_define_token(storage, name, T) cap_rt_define_shared(storage, name, cap_rt_shared_token, &cap_type_##T, 0)
#define cap_rt_define_hint(storage, name, beats)                                            \
    _Static_assert((cap_rt_is_integer(+name) || cap_rt_is_real(+name)) && sizeof name <= 8, \
                   "a hint is one integer, float or double");                               \
    static int cap_better_##name(const void *cap_new_value, const void *cap_held)           \
    {                                                                                       \
        cap_rt_value_type(name) cap_left, cap_right;                                        \
        __builtin_memcpy(&cap_left, cap_new_value, sizeof cap_left);                        \
        __builtin_memcpy(&cap_right, cap_held, sizeof cap_right);                           \
        return cap_left beats cap_right;                                                    \
    }                                                                                       \
    cap_rt_define_shared(storage, name, cap_rt_hint, 0, cap_better_##name)

/* The comparison comes first, so that a value too large for the hint is not cut down to a better one. */
#define cap_improve(name, ...)                                                                \
    __extension__({                                                                           \
        __auto_type cap_offer = +(__VA_ARGS__);                                               \
        if (sizeof(cap_kind_##name) == cap_rt_is_min ? cap_offer < name : cap_offer > name) { \
            cap_rt_value_type(name) cap_value = (cap_rt_value_type(name))cap_offer;           \
            cap_rt_improve(&cap_shared_##name, &cap_value);                                   \
        }                                                                                     \
    })
#define cap_publish(name, ...)                                                                                   \
    __extension__({                                                                                              \
        enum { cap_is_token = sizeof(cap_kind_##name) == cap_rt_is_token };                                      \
        _Static_assert(!cap_is_token || !cap_rt_is_address((__VA_ARGS__)) || cap_rt_is((__VA_ARGS__), void *) || \
                           cap_rt_is(cap_rt_target(__VA_ARGS__), __typeof__(cap_rt_target(name))),               \
                       "this is not the type of token that " #name " was declared with");                        \
        cap_rt_value_type(name) cap_value = (__VA_ARGS__);                                                       \
        cap_rt_publish(&cap_shared_##name, __builtin_choose_expr(cap_is_token, cap_value, &cap_value), __FILE__, \
                       __LINE__);                                                                                \
    })
#define cap_rt_target(...)                                                                                        \
    (*__builtin_choose_expr(cap_rt_is_address((__VA_ARGS__)) && !cap_rt_is((__VA_ARGS__), void *), (__VA_ARGS__), \
                            (char *)0))

#define cap_rt_watch_global(name)                                                                      \
    static cap_rt_global cap_global_##name = {#name,                                                   \
                                              __FILE__,                                                \
                                              __LINE__,                                                \
                                              (const void *)&name,                                     \
                                              sizeof name,                                             \
                                              cap_rt_holds_pointers(name),                             \
                                              sizeof cap_readings_##name / sizeof(cap_rt_reading) - 1, \
                                              cap_readings_##name};                                    \
    cap_rt_register(a_global, cap_global_##name)

/* Parameters. Their padding is zeroed because it may travel. */

#define cap_rt_check_parameters(T)                                                                                 \
    _Static_assert(__alignof__(T) <= 16, "a parameter may be aligned to 16 bytes at most: send this value in the " \
                                         "token")
#define cap_rt_check_parameter(T, what)   \
    _Static_assert(                       \
        !cap_rt_is_address(*(T *)0), what \
        " is a pointer or an array, but parameters are plain data, copied to other processes: send it in the token")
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

#define cap_rt_context cap_rt_unused void *cap_scope, cap_rt_unused void *cap_token
#define cap_rt_split_parameters cap_rt_unused void *cap_previous, void **cap_part
#define cap_rt_let(name, value) cap_rt_unused __typeof__(value) name = value
#define cap_rt_give(part) (*cap_part = (void *)(part))
#define cap_rt_check_integer(T) _Static_assert(cap_rt_is_integer((T)0), "the variable of this loop must be an integer")
#define cap_rt_thread_of(Scope, team) (*(unsigned *)&((Scope *)cap_scope)->team)
#define cap_rt_check_index(T, index, function, result)                                                         \
    _Static_assert(cap_rt_is_integer(*(T *)0), "the index of " function " must be an integer");                \
    if (!cap_rt_fits(T, index)) {                                                                              \
        cap_fail("the index %s%llu does not fit the " #T " that '" function "' takes", (index) < 0 ? "-" : "", \
                 (index) < 0 ? 0 - (unsigned long long)(index) : (unsigned long long)(index));                 \
        return result;                                                                                         \
    }                                                                                                          \
    (void)0

/* A counted loop, from cap_from, cap_bound and cap_stride. They are compared as C would compare them. */

cap_rt_inline void cap_rt_set_range(cap_rt_range *cap_range, long long cap_from, long long cap_stride,
                                    unsigned long long cap_turns)
{
    cap_rt_range cap_all = {cap_from, cap_stride, cap_turns};
    *cap_range = cap_all;
}

#define cap_rt_count_turns(range, fault, T, includes_bound, name)                                           \
    _Static_assert(cap_rt_is_integer((T)0) && cap_rt_is_integer(cap_from + cap_bound + cap_stride) &&       \
                       sizeof((T)0 + cap_bound + cap_stride) <= 8,                                          \
                   name " and its start, bound and stride must be integers, of 64 bits at most");           \
    __typeof__((T)0 + cap_bound) cap_low = (T)cap_from, cap_high = cap_bound;                               \
    unsigned long long cap_turns = 0;                                                                       \
    if (cap_stride > 0 && (includes_bound ? cap_low <= cap_high : cap_low < cap_high)) {                    \
        cap_turns = ((unsigned long long)cap_high - (unsigned long long)cap_low - !includes_bound) /        \
                        (unsigned long long)cap_stride +                                                    \
                    1;                                                                                      \
        if (!cap_turns || !cap_rt_fits(T, cap_from) || !cap_rt_fits(T, cap_high)) {                         \
            fault = "the type of '" name "' cannot hold all the values from the loop's start to its bound"; \
            cap_turns = 0;                                                                                  \
        }                                                                                                   \
    }                                                                                                       \
    cap_rt_set_range(&(range), (long long)(T)cap_from, (long long)cap_stride, cap_turns)

/* `parallel for`, where it stands */

#define cap_rt_holds(T, value)                                                                        \
    (cap_rt_is(value, T) ||                                                                           \
     (cap_rt_is_integer(value) && cap_rt_is_integer(*(T *)0) && !cap_rt_is(*(T *)0, _Bool) &&         \
      (cap_rt_is_signed(value) == cap_rt_is_signed(*(T *)0)                                           \
           ? sizeof(T) >= sizeof(value)                                                               \
           : cap_rt_is(value, _Bool) || (cap_rt_is_signed(*(T *)0) && sizeof(T) > sizeof(value)))) || \
     (cap_rt_is_real(*(T *)0) && (cap_rt_is_real(value) || cap_rt_is_integer(value)) && sizeof(T) > sizeof(value)))
#define cap_rt_take_value(member, T, name)                                              \
    cap_rt_check_parameter(T, #name);                                                   \
    _Static_assert(cap_rt_holds(T, ((void)0, name)),                                    \
                   "the type in this clause, " #T ", cannot hold every value of " #name \
                   ": give the type that it has");                                      \
    {                                                                                   \
        T cap_value = name;                                                             \
        cap_rt_store(cap_values.member, cap_value);                                     \
        cap_rt_clear_padding(&cap_values.member, cap_values.member);                    \
    }                                                                                   \
    (void)0
#define cap_rt_take_total(member, T, name)                                                             \
    _Static_assert(cap_rt_is(&name, T *), #name " is not a variable of the type in this clause, " #T); \
    cap_values.member = &name
#define cap_rt_take_section(member, T, name, is_written, element, ...)                                       \
    cap_rt_check_plain(*(T *)0, "an element of " #name);                                                     \
    _Static_assert(cap_rt_is(&(name)[0], T(*) __VA_ARGS__) || cap_rt_is(&(name)[0], const T(*) __VA_ARGS__), \
                   "the elements of " #name " are not of the type in this clause, " #T #__VA_ARGS__);        \
    _Static_assert(!is_written || !cap_rt_is(&element, const T *),                                           \
                   "the loop writes " #name ", whose elements are const");                                   \
    if (sizeof(name)[0] != sizeof(T __VA_ARGS__)) {                                                          \
        cap_site.fault = "the rows of '" #name "' are not of the size in its clause, " #__VA_ARGS__;         \
        cap_site.range.count = 0;                                                                            \
    }                                                                                                        \
    cap_values.member = (void *)(name)

/* Its body */

#define cap_rt_begin_shadows _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define cap_rt_end_shadows _Pragma("GCC diagnostic pop")
#if __has_attribute(__unavailable__)
#define cap_rt_hide(name) enum { name __attribute__((__unavailable__("no clause of this parallel for names it"))) }
#else
#define cap_rt_hide(name) cap_rt_unused typedef struct cap_named_in_no_clause name
#endif
#define cap_rt_loop_parameters \
    const void *cap_given, long long cap_first, cap_rt_unused long long cap_step, unsigned long long cap_turns
/* So the compiler knows, as in plain C, that an unsigned i - 1 does not wrap. */
#define cap_rt_starts_from(T, start) \
    if ((T)cap_first < (T)(start))   \
    __builtin_unreachable()
#define cap_rt_each_below(T) \
    for (T cap_at = (T)cap_first, cap_end = (T)((unsigned long long)cap_first + cap_turns); cap_at < cap_end; cap_at++)
#define cap_rt_each_turn(T, stride) for (T cap_at = (T)cap_first; cap_turns > 0; cap_at += (T)(stride), cap_turns--)
#define cap_rt_return_span(T, ...)                                                                                   \
    _Static_assert(cap_rt_is_integer(cap_from + cap_many), "the start and the count of a section must be integers"); \
    long long cap_row = (long long)(sizeof(T __VA_ARGS__) / (sizeof(T)));                                            \
    return (cap_rt_span)                                                                                             \
    {                                                                                                                \
        (long long)cap_from *cap_row, (long long)cap_many *cap_row                                                   \
    }

/* Its reductions. Each kind has an identity, and a way to fold. */

#define cap_rt_highest_integer(T) (cap_rt_is_signed((T)0) ? (T)((((T)1 << (8 * sizeof(T) - 2)) - 1) * 2 + 1) : (T)-1)
#define cap_rt_lowest_integer(T) (cap_rt_is_signed((T)0) ? (T)(-cap_rt_highest_integer(T) - 1) : (T)0)
#define cap_rt_limit(T, real, integer) \
    __builtin_choose_expr(cap_rt_is_real((T)0), real, integer(cap_rt_integer_type((T)0)))
#define cap_rt_sum_start(T) 0
#define cap_rt_sum(left, right) left + right
#define cap_rt_product_start(T) 1
#define cap_rt_product(left, right) left *right
#define cap_rt_bit_and_start(T) -1
#define cap_rt_bit_and(left, right) left &right
#define cap_rt_bit_or_start(T) 0
#define cap_rt_bit_or(left, right) left | right
#define cap_rt_bit_xor_start(T) 0
#define cap_rt_bit_xor(left, right) left ^ right
#define cap_rt_and_start(T) 1
#define cap_rt_and(left, right) left &&right
#define cap_rt_or_start(T) 0
#define cap_rt_or(left, right) left || right
#define cap_rt_least_start(T) cap_rt_limit(T, __builtin_inf(), cap_rt_highest_integer)
#define cap_rt_least(left, right) right < left ? right : left
#define cap_rt_greatest_start(T) cap_rt_limit(T, -__builtin_inf(), cap_rt_lowest_integer)
#define cap_rt_greatest(left, right) right > left ? right : left
#define cap_rt_reducer(id, T, kind)                                                                      \
    _Static_assert(__alignof__(T) <= 16, "the type of a reduction may be aligned to 16 bytes at most");  \
    static void cap_reset##id(void *cap_elements, size_t cap_many)                                       \
    {                                                                                                    \
        for (size_t cap_at = 0; cap_at < cap_many; cap_at++)                                             \
            ((T *)cap_elements)[cap_at] = (T)(kind##_start(T));                                          \
    }                                                                                                    \
    static void cap_combine##id(void *cap_into, const void *cap_part, size_t cap_many)                   \
    {                                                                                                    \
        for (size_t cap_at = 0; cap_at < cap_many; cap_at++)                                             \
            ((T *)cap_into)[cap_at] = (T)(kind(((T *)cap_into)[cap_at], ((const T *)cap_part)[cap_at])); \
    }

/* The rows of a schedule's table */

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
#define cap_rt_drop_row(line, type, fork, branch)                          \
    {                                                                      \
        cap_rt_step_drop, line, type, fork, branch, 0, 0, 0, 0, 0, 0, 0, 0 \
    }
#define cap_rt_collective_row(line, type, next, if_false, test, collective)                    \
    {                                                                                          \
        cap_rt_step_collective, line, type, next, if_false, 0, 0, 0, 0, test, 0, 0, collective \
    }
#define cap_rt_return_row(line, type)                                \
    {                                                                \
        cap_rt_step_return, line, type, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 \
    }

#endif
