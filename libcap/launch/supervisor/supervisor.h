// The user process's side of a run: it starts the workers, watches them, decides when one is lost, and ends them.
// launch_workers and launch_restart are here too.
#pragma once

#include "launch/site.h"

// `ranks` has all the workers. Without it, the layout's hosts decide.
void supervisor_prepare(const struct site *ranks);

// Fills in the CPUs of the layout's hosts, or exits with a message. The logins then serve the launch.
void supervisor_ask_hosts(void);

// The rest do nothing unless a process has been started.

// From now on the program is ending, and the runtime is told of no loss.
void supervisor_ignore_losses(void);

// A signal is ending the program: workers are to outlast it, and will not run their `stop`.
void supervisor_hold_workers(void);

void supervisor_finish(void);
bool supervisor_is_this_thread(void);

// The exit gate of the user process.
bool supervisor_pass_exit(int status);
