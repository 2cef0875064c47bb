// Going on after a process is lost.
//
// Nobody knows which tokens were in it, so every call in progress is abandoned. The user process tells the survivors,
// and each answers twice: at once, that it knows, and later, that it has swept, so that no function, read or ticket of
// those calls is left. New calls wait for the first answers, lest a token be sent into the void; the abandoned calls'
// `else` blocks wait for the second. Each loss begins a new round.
#pragma once

#include "schedule/envelope.h"

void recovery_prepare(void);

// Why that process is lost, or NULL.
const char *loss_of(int process);

// In every survivor.
void recovery_begin(int lost, uint32_t round, call_id abandoned, const char *text);

// In the user process.
void recovery_note_progress(int process, uint32_t round, bool swept);

// For transport_handlers.
void runtime_process_lost(int process, const char *text);
