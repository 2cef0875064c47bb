// Finds the plug-in for the MPI that fits the launcher, and starts that MPI.
#pragma once

#include "launch/mpi/launcher.h"
#include "transport/mpi/plugin.h"

// Whether the user or the site has one for its own MPI, which may know ways to start that we do not.
bool plugin_is_chosen(void);

// Exits with a message if there is none.
const struct mpi_plugin *plugin_load(struct launcher launcher);

// An MPI that cannot start aborts or waits for ever, with no word that helps. Between these two calls, a child process
// stands by to say what to do, and to end a wait that is longer than the time-out.
void start_guard_begin(struct launcher launcher);
void start_guard_end(void);
