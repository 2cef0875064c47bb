// VECTORISED compiles a static function twice on x86-64, and the CPU picks one when the program starts.
// AVX2 alone brings no fused multiply-add, so both give the same bits.
#pragma once

#include <stdlib.h>

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#elif defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#endif

// The choice is made before ThreadSanitizer has started, which it does not survive.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(UNDER_THREAD_SANITIZER)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

// The same pointer, though the compiler cannot tell. Loading through one and storing through the other keeps it from
// spending an instruction on their common address, which is a tenth of the time in the loops that count.
static ALWAYS_INLINE void *disguised(void *pointer)
{
    __asm__("" : "+r"(pointer));
    return pointer;
}
