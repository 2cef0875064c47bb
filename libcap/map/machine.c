#include "machine.h"

#include "base/support.h"
#include "cpus.h"

#include <cap/cap.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Control groups

// Reads the one or two numbers of a cgroup's file. "max" and -1, which mean no limit, read as 0.
static void read_numbers(const char *folder, const char *name, uint64_t numbers[2])
{
    char *path = format_text("%s/%s", folder, name), line[64], *rest;
    FILE *file = fopen(path, "re");
    free(path);
    numbers[0] = numbers[1] = 0;
    if (file && fgets(line, sizeof line, file) && *line != '-') {
        numbers[0] = strtoull(line, &rest, 10);
        numbers[1] = strtoull(rest, NULL, 10);
    }
    if (file)
        fclose(file);
}

// The limit that one cgroup sets, or 0.
typedef uint64_t limit_reader(const char *folder, bool is_version_2);

static uint64_t read_cpu_limit(const char *folder, bool is_version_2)
{
    uint64_t quota[2], period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    period[0] = quota[1];
    if (!is_version_2)
        read_numbers(folder, "cpu.cfs_period_us", period);
    return period[0] ? (quota[0] + period[0] - 1) / period[0] : 0;
}

static uint64_t read_memory_limit(const char *folder, bool is_version_2)
{
    uint64_t limit[2];
    read_numbers(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", limit);
    return limit[0];
}

static bool lists(char *names, const char *wanted)
{
    for (const char *name; (name = strsep(&names, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

// Every cgroup from this process's own up to the root may set a limit. A line is "1:cpu,cpuacct:/job", or in version 2
// "0::/job". A container may see only the root.
static uint64_t within_cgroups(uint64_t most, const char *controller, limit_reader *read_limit)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return most;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool is_version_2 = path && !*controllers;
        if (!path || (!is_version_2 && !lists(controllers, controller)))
            continue;
        size_t length = strcspn(path, "\n");
        char *folder = format_text("/sys/fs/cgroup/%s%.*s/", is_version_2 ? "" : controller, (int)length, path);
        for (char *below_root = folder + strlen(folder) - length - 1, *slash; (slash = strrchr(below_root, '/'));) {
            *slash = '\0';
            uint64_t limit = read_limit(folder, is_version_2);
            most = limit ? MIN(most, limit) : most;
        }
        free(folder);
    }
    fclose(groups);
    return most;
}

int usable_cpus(void)
{
    struct cpu_mask mask;
    int cpus = 1;
    if (runtime_thread_cpus.mask)
        cpus = CPU_COUNT_S(runtime_thread_cpus.size, runtime_thread_cpus.mask);
    else if (sched_getaffinity(0, sizeof mask, mask.sets) == 0)
        cpus = CPU_COUNT_S(sizeof mask, mask.sets);
    return (int)within_cgroups((uint64_t)cpus, "cpu", read_cpu_limit);
}

uint64_t usable_memory(void)
{
    return within_cgroups((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(), "memory", read_memory_limit);
}

size_t cap_usable_memory(void)
{
    return (size_t)MIN(usable_memory(), SIZE_MAX);
}

// OpenMP, if the program has it

int omp_get_proc_bind(void) __attribute__((weak));
int omp_get_num_places(void) __attribute__((weak));
int omp_get_place_num_procs(int place) __attribute__((weak));
void omp_get_place_proc_ids(int place, int *cpus) __attribute__((weak));

void machine_undo_openmp_binding(void)
{
    static struct cpu_mask mask;
    if (!omp_get_proc_bind || !omp_get_place_proc_ids || sched_getaffinity(0, sizeof mask, mask.sets) != 0 ||
        !omp_get_proc_bind())
        return;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place), *cpus = allocate_zeroed((size_t)count, sizeof *cpus);
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET_S((size_t)cpus[i], sizeof mask, mask.sets);
        free(cpus);
    }
    runtime_thread_cpus.mask = mask.sets;
    runtime_thread_cpus.size = sizeof mask;
}
