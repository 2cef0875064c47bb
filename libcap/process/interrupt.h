// SIGINT and SIGTERM in a run that has something to save first. Slurm and `timeout` send them to all its processes.
#pragma once

#include <stdbool.h>

// Whether the options ask for a checkpoint, a report, a trace or statistics.
bool run_has_last_words(void);

// From now on, if one of them would end this process, `last_words` runs first on a thread of its own, and then the
// handlers of at_quick_exit. Another one, a second or more later, ends it at once.
void interrupt_catch(void (*last_words)(int signal));

// In a worker, on the control loop: such a signal ends it only after a moment, in which interrupt_hold may call it off.
void interrupt_delay(void);
void interrupt_hold(void);
