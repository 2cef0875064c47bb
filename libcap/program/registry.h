// What the program's constructors have registered before main.
#pragma once

#include "program.h"

struct table_list {
    void **tables;
    uint32_t count;
};

// Sorts each kind, so that the order of linking does not matter, and refuses later registrations.
void registry_close(void);

// `kind` is cap_rt_an_operation or the like.
struct table_list registered(int kind);

// The last step of linking.
uint64_t take_fingerprint(void);
