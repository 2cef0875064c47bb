// Libraries that only some runs need are loaded when one does.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

// A static program's dlopen succeeds, but the library then has no thread-local variables.
static inline bool is_linked_statically(void)
{
    return !dlsym(RTLD_DEFAULT, "dlopen");
}
