// All that the interpreter asks of what surrounds it. None of these waits for another thread's function.
#pragma once

#include "envelope.h"

// Takes the envelope to the thread, or any thread of the array, that it names.
void send_to_thread(struct envelope *envelope);

// Takes a call's output, or its tombstone, to the caller.
void send_to_caller(struct envelope *envelope);

// Bracket each run of the program's own code. From them the executor learns when to use more OS threads.
void pace_begin(struct function *function);
void pace_end(struct function *function);

// A leaf has returned with work outstanding. Sooner or later the executor calls ticket_release.
void adopt_ticket(cap_ticket *ticket);

// Has the executor release the hold that cap_resume gives up.
void resume_ticket(cap_ticket *ticket);

// Sends whatever is held back. For a thread that has advanced an envelope outside the executor.
void send_now(void);

// Records a call's failure, unless it has one, and cancels the call in every process. Frees both texts.
void report_failure(call_id call, char *text, char *where);
