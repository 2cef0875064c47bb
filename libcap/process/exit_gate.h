// Lets one thread at a time through exit(). The C library would have a second one skip the handler that the first is
// in, and so end the process while the others' output is still on its way. Leaves that fail alike do exit together.
#pragma once

#include <semaphore.h>
#include <stdbool.h>

// `pass` runs late in each exit() of this process, but not of its forked children. It returns false to stop the
// calling thread there for good.
void exit_gate_install(bool (*pass)(int status));

// Returns whether the calling thread is the one that ends the process, which it becomes if none is yet.
bool exit_gate_claim(void);
bool exit_gate_is_mine(void);

// Signals do not end these waits.
void await_semaphore(sem_t *semaphore);
_Noreturn void wait_for_ever(void);
