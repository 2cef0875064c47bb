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
