// The other ranks of an MPI job, as the rest of this floor sees them.
#pragma once

#include "launch/site.h"
#include "launch/worker.h"

// For rank 0. At exit it takes leave of the others, whether or not they were ever needed.
const struct site *ranks_as_site(void);

// For the other ranks.
const struct tether *tether_to_rank_0(void);

// frames.c

// Has the control loop look for frames from now on.
void rank_frames_start(frame_handler *hear);
void rank_frames_send(int rank, const struct frame *frame);

// For use without the control loop: moves frames on, and returns whether some are still being sent.
bool rank_frames_pump(frame_handler *hear);

// output.c

// Before MPI starts, since not every MPI allows a fork. A rank that then turns out to be a user process forgoes it.
void rank_output_prepare(void);
void rank_output_forgo(void);

// On the control loop: sends what the rank prints to rank 0, which credits the bytes that it has written.
void rank_output_capture(void);
void rank_output_credit(size_t size);

// Either ends the capture. The first is safe in a signal handler.
void rank_output_to_launcher(void);
void rank_output_send_rest(void);

// Says that all has been sent, so nothing is quoted when the rank ends.
void rank_output_delivered(void);
