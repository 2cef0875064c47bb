// Tells how much of a function's time was its own. With more threads than CPUs, much of it is waiting for a CPU.
#pragma once

#include <stdint.h>

struct cpu_time {
    uint64_t computing;
    uint64_t blocked; // asleep, or in input and output
};

// Call it on the OS thread that ran the function, straight after each one.
struct cpu_time cpu_time_of_function(uint64_t duration);
