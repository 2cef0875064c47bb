// The life of the runtime in one process: cap_start, the first call, and exit.
#pragma once

// Starts the threads and processes, the first time. Returns why this thread cannot make a call, or NULL.
const char *start_for_call(void);
