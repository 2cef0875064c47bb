// Tells, after a process is lost, whether it took any of a call's envelopes along, and inside how many `retry`.
//
// Each process adds a number for each envelope that it sends to another, and subtracts it for each that it receives.
// The number is a hash of the run that the envelope belongs to. When a process is lost, each survivor moves its sums
// for that one to an account for the dead. Added over all survivors, those accounts come to zero at just the depths
// where everything that went in has come out again.
#pragma once

#include "schedule/failure.h"

enum { LEDGER_SENT = 1, LEDGER_RECEIVED = -1 };

// Returns false, and counts nothing, for an envelope on its way to a process that is known to be lost.
bool ledger_count(const struct envelope *envelope, int process, int direction);

// Once the process is no longer alive.
void ledger_close_account(int process);

struct balance {
    call_id call;
    uint64_t sums[RETRY_DEPTHS];
};

// Calls `see` for each call whose account for the dead is not all zero.
void ledger_list_balances(void (*see)(void *context, const struct balance *balance), void *context);

// abandon_before, which also clears the sums of what it abandons.
void ledger_abandon(struct stamp stamp);
