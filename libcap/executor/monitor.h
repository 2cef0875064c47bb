// The monitor notices a carrier held up in a function, so that nothing waits behind it for much over a millisecond.
//
// Waking a thread to look would cost 2% of a CPU. So busy carriers look at each other and put off a timer, and the
// monitor's own thread runs only when none of them has come by in time. The timer stops when no carrier is running.
#pragma once

#include <stdint.h>

void monitor_start(int processes_per_cpu);

// After a carrier has begun to count as running.
void monitor_wake(void);

// From a carrier between functions.
void monitor_stand_in(uint64_t now);
