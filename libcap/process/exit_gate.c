#include "process/exit_gate.h"

#include "base/support.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// Each thread that arrives uses up one registration, and takes a moment to replace it.
enum { REGISTRATIONS = 24 };

static bool (*may_pass)(int status);
static pid_t gated_process;
static THREAD_LOCAL bool is_mine, has_passed;

static void at_gate(int status, void *unused)
{
    if (has_passed || getpid() != gated_process)
        return;
    on_exit(at_gate, unused);
    if (!may_pass(status))
        wait_for_ever();
    has_passed = true;
}

void exit_gate_install(bool (*pass)(int status))
{
    may_pass = pass;
    gated_process = getpid();
    for (int i = 0; i < REGISTRATIONS; i++)
        on_exit(at_gate, NULL);
}

bool exit_gate_claim(void)
{
    static atomic_bool claimed;
    if (!atomic_exchange(&claimed, true))
        is_mine = true;
    return is_mine;
}

bool exit_gate_is_mine(void)
{
    return is_mine;
}

void await_semaphore(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

void wait_for_ever(void)
{
    for (;;)
        pause();
}
