// Reads lists of CPUs, and pins a process to its own.
#include "cpus.h"

#include "base/support.h"
#include "layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Returns -1 if there is no CPU's number at `*text`.
static long take_cpu(const char **text)
{
    const char *start = *text + strspn(*text, " \t");
    if (*start < '0' || *start > '9')
        return -1;
    char *end;
    long cpu = strtol(start, &end, 10);
    *text = end + strspn(end, " \t");
    return cpu < MAX_CPUS ? cpu : -1;
}

bool cpus_parse(const char *text, struct cpu_mask *mask)
{
    memset(mask, 0, sizeof *mask);
    for (;; text++) {
        long first = take_cpu(&text), last = first;
        if (*text == '-' || strncmp(text, "..", 2) == 0) {
            text += *text == '-' ? 1 : 2;
            last = take_cpu(&text);
        }
        if (first < 0 || last < first)
            return false;
        for (long cpu = first; cpu <= last; cpu++)
            CPU_SET_S((size_t)cpu, sizeof *mask, mask->sets);
        if (*text != ',')
            return *text == '\0';
    }
}

void layout_pin(void)
{
    const struct process *self = &layout.processes[layout.self];
    struct cpu_mask mask;
    if (self->cpus)
        runtime_thread_cpus.mask = NULL;
    if (self->cpus && cpus_parse(self->cpus, &mask) && sched_setaffinity(0, sizeof mask, mask.sets) != 0)
        die(STATUS_BAD_USAGE, "the map gives process %s cpus = \"%s\", but %s", self->name, self->cpus,
            errno == EINVAL ? "it may use none of those CPUs on its host" : strerror(errno));
}
