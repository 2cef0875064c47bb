// Writes what the workers print to the user's standard output and error, in whole lines. It has a thread of its own,
// so a reader that pauses holds up the printing workers and nothing else. Only the control loop calls these,
// except output_finish.
#pragma once

#include "process/frame.h"

// `tell` gets a FRAME_CREDIT as output is written: in large amounts, or promptly, whenever a process has no more
// waiting.
void output_start(int process_count, frame_handler *tell, bool credits_promptly);

// Takes a FRAME_STDOUT or FRAME_STDERR, or a FRAME_ENDED, which releases a last line that has no newline.
void output_add(const struct frame *frame);

// Whether the process may be blocked because its output is not being read.
bool output_holds_up(int process);

// Waits until everything is written.
void output_finish(void);
