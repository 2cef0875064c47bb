// The kernel's accounts cost a system call to read, so they are read only after a long function. What they gained
// since the last reading, less the short functions in between, is put down to it.
#include "cpu_time.h"

#include "base/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONG_FUNCTION = 50000, LONG_ABSENCE = 50000 };

static THREAD_LOCAL uint64_t computed_before, queued_before;

static uint64_t gain(uint64_t *before, uint64_t now)
{
    uint64_t gained = now - MIN(*before, now);
    *before = now;
    return gained;
}

// How long this thread has waited for a CPU since the last reading. A kernel that does not say explains any absence.
static uint64_t time_queued(void)
{
    char text[96] = "";
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return UINT64_MAX;
    const char *second_field = read(file, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(file);
    return second_field ? gain(&queued_before, strtoull(second_field, NULL, 10)) : UINT64_MAX;
}

struct cpu_time cpu_time_of_function(uint64_t duration)
{
    if (duration < LONG_FUNCTION) {
        computed_before += duration;
        return (struct cpu_time){duration, 0};
    }
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    uint64_t computed = gain(&computed_before, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    if (computed + LONG_ABSENCE > duration)
        return (struct cpu_time){MIN(computed, duration), 0};
    uint64_t absent = duration - computed, queued = time_queued();
    return (struct cpu_time){computed, absent - MIN(queued, absent)};
}
