/* What `capc -fsanitize=cap` changes in the other headers, so that the checking runtime learns each place. It defines
 * cap_rt_checks, and cap.h then includes this. Programs do not use it. */
#ifndef cap_rt_checked_h
#define cap_rt_checked_h
#pragma GCC system_header

#include "abi.h"

typedef void cap_rt_loop_body(const void *, long long, long long, unsigned long long);

cap_rt_public void *cap_rt_made_at(void *, const char *, int);
cap_rt_public void cap_rt_delete_at(const void *, const char *, int);
cap_rt_public int cap_rt_checked_call(const cap_rt_call_site *, void *, void **);
cap_rt_public cap_rt_watch *cap_rt_checked_begin(const cap_rt_call_site *, void *, double);
cap_rt_public int cap_rt_checked_end(cap_rt_watch *, void **);
cap_rt_public void cap_rt_checked_publish(cap_rt_shared *, const void *, const char *, int);
cap_rt_public void cap_rt_main_returns(const int *);

/* A const token's arrays are read-only: in a copy for a split or merge, which may be NULL, and in place for a leaf. */
cap_rt_public void *cap_rt_copy_to_guard(const void *, _Atomic unsigned *);
cap_rt_public void cap_rt_guard_input(void *);
cap_rt_public void cap_rt_release_input(void *, const void *);

cap_rt_public const cap_rt_loop_site *cap_rt_check_sections(const cap_rt_loop_site *);
cap_rt_public void cap_rt_check_body(const cap_rt_loop *, cap_rt_loop_body *, const void *, long long, long long,
                                     unsigned long long);

#ifdef cap_rt_checks

#undef cap_rt_made
#define cap_rt_made(token) cap_rt_made_at(token, __FILE__, __LINE__)
#define cap_delete(...) cap_rt_delete_at(__VA_ARGS__, __FILE__, __LINE__)

/* The runtime's own code is not instrumented, so the program touches an array before it hands it over. */
#undef cap_rt_touch
#define cap_rt_touch(array)                                 \
    __extension__({                                         \
        cap_rt_array *cap_touched = (array);                \
        (void)*(volatile size_t *)&cap_touched->cap_count_; \
        cap_touched;                                        \
    })

#define cap_rt_call(...) cap_rt_checked_call(__VA_ARGS__)
#define cap_rt_begin_call(...) cap_rt_checked_begin(__VA_ARGS__)
#define cap_rt_end(...) cap_rt_checked_end(__VA_ARGS__)
#define cap_rt_publish(...) cap_rt_checked_publish(__VA_ARGS__)
#define cap_rt_run_loop(site) cap_rt_run_loop(cap_rt_check_sections(site))
#define cap_rt_begin_loop(site, ...) cap_rt_begin_loop(cap_rt_check_sections(site), __VA_ARGS__)

#endif
#endif
