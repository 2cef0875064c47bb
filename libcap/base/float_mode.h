// The controls of floating-point arithmetic as one word: rounding, traps, and flushing to zero. 0 is C's default.
//
// A call takes its caller's mode along, and each of its functions starts in it, so no map changes how they round.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

enum { SSE_CONTROLS = 0xffc0, SSE_DEFAULT = 0x1f80, X87_DEFAULT = 0x037f };

static inline uint32_t float_mode_get(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint32_t)(x87 ^ X87_DEFAULT) << 16 | ((__builtin_ia32_stmxcsr() & SSE_CONTROLS) ^ SSE_DEFAULT);
}

// Whether what fesetround and feenableexcept set is as in that mode. This costs a tenth of float_mode_get.
static inline int float_mode_rounds_as(uint32_t mode)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (x87 ^ X87_DEFAULT) == mode >> 16;
}

// An old exception's flag would trap as soon as its trap is enabled, so the flags are cleared.
static inline void float_mode_set(uint32_t mode)
{
    uint16_t x87 = (uint16_t)(mode >> 16 ^ X87_DEFAULT);
    __asm__ volatile("fnclex; fldcw %0" : : "m"(x87));
    __builtin_ia32_ldmxcsr((mode & SSE_CONTROLS) ^ SSE_DEFAULT);
}

#elif defined(__aarch64__)

static inline uint32_t float_mode_get(void)
{
    uint64_t controls;
    __asm__ volatile("mrs %0, fpcr" : "=r"(controls));
    return (uint32_t)controls;
}

static inline void float_mode_set(uint32_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}

#else

#include <fenv.h>

static inline uint32_t float_mode_get(void)
{
    return (uint32_t)(fegetround() ^ FE_TONEAREST);
}

static inline void float_mode_set(uint32_t mode)
{
    fesetround((int)mode ^ FE_TONEAREST);
}

#endif

#if !defined(__x86_64__)
static inline int float_mode_rounds_as(uint32_t mode)
{
    return float_mode_get() == mode;
}
#endif

// Writing stalls the processor.
static inline void float_mode_adopt(uint32_t mode)
{
    if (__builtin_expect(float_mode_get() != mode, 0))
        float_mode_set(mode);
}
