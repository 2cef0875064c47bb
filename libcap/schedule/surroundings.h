// All that the interpreter and the constructs ask of the floors above. None of these waits for another thread's
// function.
#pragma once

#include "envelope.h"
#include "wire/token_codec.h"

struct station;

// Takes the envelope to the thread, or any thread of the array, that it names.
void send_to_thread(struct envelope *envelope);

// Takes a call's output, or its tombstone, to the caller.
void send_to_caller(struct envelope *envelope);

// Takes an envelope that has come from another process.
void accept_envelope(struct envelope *envelope, int from);

// Bracket each run of the program's own code. From them the executor learns when to use more OS threads.
void pace_begin(struct function *function);
void pace_end(struct function *function);

// float_mode_adopt, for less on a carrier, which knows its mode unless a function has changed it.
void pace_adopt_float_mode(uint32_t mode);

// Whether a construct may make another part in the same turn.
bool pace_has_time(void);

// Takes the thread's next mail, if there is time and it is a live part that comes back to that run of that call.
struct envelope *take_waiting_part(uint32_t run, call_id call);

// A leaf has returned with work outstanding. Sooner or later the executor calls ticket_release.
void adopt_ticket(cap_ticket *ticket);

// Has the executor release the hold that cap_resume gives up.
void resume_ticket(cap_ticket *ticket);

// Sends whatever is held back. For a thread that has advanced an envelope outside the executor.
void send_now(void);

// Has each thread of this process that has had a turn call `visit`, then calls `then(context)` unless that is NULL.
// By then each has returned from the function that it was in.
void visit_threads(void (*visit)(struct station *), void (*then)(void *), void *context);

// Has the thread call station_tick in about TICK_PERIOD_NS.
enum { TICK_PERIOD_NS = 250000000 };
void request_tick(struct station *station);

// Under --cap-seed, a number below `bound` drawn from the seed, so that sizes and moments vary. Otherwise `usual`.
uint64_t vary(uint64_t usual, uint64_t bound);

// Records a call's failure, unless it has one, and cancels the call in every process. Frees both texts.
void report_failure(call_id call, int kind, char *text, char *where);

// A run that can be saved has started, with 1, or ended, with -1.
void count_savable_run(call_id call, int change);

// Takes over the saved state of a call, to be written as its checkpoint.
void deliver_checkpoint(call_id call, bytes_token *state);
