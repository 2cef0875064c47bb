// `shared` settings and tokens, and the ordinary globals that should have been. Before each call the user process
// compares them with what the others have, sends what differs, and waits until all have it.
#pragma once

#include "program/program.h"

// Before main: notes the values that every process starts with.
void values_prepare(void);

// Of program.globals, since then. It is known with several processes, and with --cap-checkpoint.
bool global_has_changed(uint32_t number);

// In each process, when it is connected.
void values_start(void);

void values_send_changes(void);

// The same for the ordinary globals alone, during a call.
void values_check_globals(void);

// A process that has started again gets all, and nothing changes until values_unlock.
void values_lock(void);
void values_send_all(int process);
void values_unlock(void);

// Takes the token over, and deletes the one before. No call is in progress.
void values_publish_token(const cap_rt_shared *shared, void *token);
