// Says which signal a process died of, and in which function of which thread.
#pragma once

#include <stddef.h>

// `report` runs in the signal handler, with text such as "crashed with SIGSEGV (...) in T::Square on thread Worker[1]".
// The signal then takes its course. A handler that the program installs later replaces this one.
void crash_watch(void (*report)(const char *text, size_t size));

// Two kinds of `report` for standard error. The second is silent outside leaves, splits and merges.
void crash_print(const char *text, size_t size);
void crash_print_if_at_work(const char *text, size_t size);
