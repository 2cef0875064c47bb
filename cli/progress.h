// One progress bar with the time left. It shows only if standard error is a terminal, and only after a second.
// Any thread may advance it; in a process that has not begun it, that does nothing.
#pragma once

#include <stdint.h>

// `label` must last until progress_end.
void progress_begin(const char *label, uint64_t total);
void progress_advance(uint64_t amount);
void progress_reach(uint64_t done); // for the one thread that watches the work
void progress_end(void);

// Takes the bar off the screen, to make room for a message. The next advance draws it again.
void progress_erase(void);
