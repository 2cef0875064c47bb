// The control loop: one libuv loop in each process that starts, watches and ends things, and sleeps otherwise.
// It has a thread of its own in the user process, and runs on the first thread of a worker or keeper.
#pragma once

#include "base/support.h"

#include <stdbool.h>
#include <uv.h>

extern uv_loop_t control_loop;

void control_open(void);

// Raises the limit on open files if this many more would crowd it.
void control_allow_descriptors(int count);

// strerror, but it names the limit on open files. The text lasts until the thread's next call.
const char *describe_error(int error);

// First of all on the loop's thread: there, writing to a child or parent that has gone is to raise no signal.
void control_take_thread(void);

// start_runtime_thread, for the loop's thread.
bool control_start_thread(const char *name, void *(*body)(void *), void *argument);

// Runs the loop until `done`, or for ever if that is NULL.
void control_run(bool (*done)(void));

// From any thread: has the loop call `function`. Calls run in the order of asking.
void control_call(void (*function)(void *), void *argument);

// Starts or restarts a timer, which may be all zeros.
void control_after(uv_timer_t *timer, uint64_t milliseconds, uv_timer_cb expire);
