// What the runtime of one process says to that of another. messages.c also receives it all (runtime_receive).
#pragma once

#include "schedule/envelope.h"

// Takes the envelope over. If the process is lost, fails the envelope's call with the cause.
void message_envelope(int process, struct envelope *envelope);

// To a lender: so many tokens for any thread of the array at `first` are done.
void message_credits(int process, uint32_t first, uint32_t count, uint32_t cost);

// A failure goes to the user process, which has all the others cancel the call.
void message_failure(call_id call, const char *text, const char *where);
void message_cancel(call_id call);

// The user process tells all the others of a loss, and each answers twice (calls/recovery.h).
void message_loss(int lost, uint32_t round, call_id abandoned, const char *text);
void message_progress(uint32_t round, bool swept);

// For transport_handlers.
struct bulk;
bool runtime_receive(int from, const void *head, size_t head_size, uint64_t bulk_size, struct bulk **bulk);
