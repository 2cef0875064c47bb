// The user process's side of a run: it starts the workers, watches them, decides when one is lost, and ends them.
#pragma once

#include "launch/site.h"

// `only_site` has all the workers and links them itself. Without one, the layout's hosts decide.
void supervisor_launch(const struct site *only_site);

// Does nothing unless supervisor_launch has been called.
void supervisor_finish(void);

// The exit gate of the user process.
bool supervisor_pass_exit(int status);
