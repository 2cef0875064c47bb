#include "base/support.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *die_place = "";
struct thread_cpus runtime_thread_cpus;

void die(int status, const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, die_place, message);
    exit(status);
}

void die_out_of_memory(size_t size)
{
    die(STATUS_FAILED, "out of memory: cannot allocate %zu bytes", size);
}

void *allocate_zeroed(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), MAX(size, 1));
    if (!memory)
        die_out_of_memory(count * size);
    return memory;
}

void *allocate_aligned(size_t alignment, size_t size)
{
    void *memory;
    if (posix_memalign(&memory, MAX(alignment, sizeof(void *)), MAX(size, 1)) != 0)
        die_out_of_memory(size);
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
    memory = reallocarray(memory, MAX(count, 1), MAX(size, 1));
    if (!memory)
        die_out_of_memory(count * size);
    return memory;
}

char *format_text_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        die_out_of_memory(strlen(format));
    return text;
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_list(format, arguments);
    va_end(arguments);
    return text;
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
