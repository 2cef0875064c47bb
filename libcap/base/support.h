// Small services that every part of the runtime uses: fatal errors, memory, the clock and runtime threads.
#pragma once

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
// For a variable that every token reads: code that knows it to be in this library needs no look-up of its address.
#define NEARBY __attribute__((visibility("hidden")))
// A hot loop has all that it calls inlined, apart from rare work that is marked to stay out of line (hot_path.c).
#define OUT_OF_LINE __attribute__((noinline))
#define HOT_LOOP __attribute__((flatten, noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { CACHE_LINE = 64 };
enum { STATUS_FAILED = 1, STATUS_BAD_USAGE = 2 };

// What die() puts before its message: nothing, or in a worker "process B on node7: ".
extern const char *die_place;

// Prints "program: message" and ends the whole program through exit().
_Noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void die_out_of_memory(size_t size);

// These end the program with a message rather than return NULL. free() releases what they give.
void *allocate_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *allocate_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *format_text_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));

// CLOCK_MONOTONIC in nanoseconds.
uint64_t clock_ns(void);

// The CPUs of the runtime's threads. With no mask, each inherits those of the thread that starts it.
extern struct thread_cpus {
    const cpu_set_t *mask;
    size_t size;
} runtime_thread_cpus;

static inline size_t round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}
