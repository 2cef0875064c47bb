// A lock for sections a few instructions long, and sleeping on a word.
#pragma once

#include "base/support.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define POKE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

typedef _Atomic uint32_t spinlock;

static inline void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static inline void spin_lock(spinlock *lock)
{
    while (UNLIKELY(atomic_exchange_explicit(lock, 1, memory_order_acquire))) {
        // A holder that takes this long has lost its CPU, perhaps to us.
        for (unsigned tries = 0; PEEK(*lock); tries++)
            if (tries < 200)
                cpu_relax();
            else
                sched_yield();
    }
}

static inline void spin_unlock(spinlock *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}

static inline void sleep_while(_Atomic uint32_t *word, uint32_t value)
{
    while (atomic_load(word) == value)
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static inline void wake_sleeper(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
