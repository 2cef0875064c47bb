// Going on after a process is lost. A thread of the user process leads the survivors through these steps:
//
// 1. Each closes its account with the lost process, and reports it (shipping/ledger.h). That shows which calls are
//    damaged, and inside how many `retry` constructs. Envelopes for the lost process are held meanwhile.
// 2. All abandon the damaged envelopes.
// 3. The process is started again if that helps, and its threads get new routes (fates.h).
// 4. All sweep: they answer when no abandoned function, read or ticket is left.
// 5. A call that was damaged outside any `retry` fails. In the others, the constructs send their parts out again.
//
// A further loss spoils only the first step, which is then done again. Otherwise it has the next turn.
#pragma once

// In each process, when it is connected.
void recovery_start(void);

// For transport_handlers.
void recovery_note_loss(int process, const char *text);
