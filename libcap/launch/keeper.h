// The keeper is what the remote shell runs on another host: this same executable, which starts that host's workers as
// its children and relays their frames over its standard input and output. So one login serves all of a host's
// workers, they share memory, and somebody is there to say how one of them died.
#pragma once

#include <stdint.h>

#define KEEPER_VARIABLE "CAP_INTERNAL_KEEPER"

// The keeper's first words, after whatever the login scripts print. A byte with PROTOCOL_VERSION follows, then frames.
#define KEEPER_GREETING "\001cap-keeper\001"

// The payload of FRAME_ORDER. For each worker there follow its int32_t number and its executable, with a NUL.
struct order {
    double timeout;
    int32_t sharing, count;
};

_Noreturn void keeper_run(void);
