// A keeper is this same executable, which starts workers as its children and relays their frames over its standard
// input and output. One runs on each other host: so one login serves all of a host's workers, they share memory, and
// somebody is there to say how one of them died. Some run on the user's host too, if it has many workers.
#pragma once

#include <stdint.h>

// The descriptor of a segment that the keeper has inherited, or -1.
#define KEEPER_VARIABLE "CAP_INTERNAL_KEEPER"

// The keeper's first words, after whatever the login scripts print. A byte with PROTOCOL_VERSION follows, then the
// int32_t CPUs of its host, then frames.
#define KEEPER_GREETING "\001cap-keeper\001"

// The payload of FRAME_ORDER, which starts a worker. Its executable follows, or nothing for the keeper's own.
struct keeper_order {
    double timeout;     // 0 for none
    int32_t neighbours; // that are to share a segment which the keeper makes
    uint16_t has_last_words, is_debugged;
};

_Noreturn void keeper_run(const char *variable);
