// Rank 0's view of the other ranks. The launcher has started them, and only it can kill them.
#include "launch/mpi/job.h"
#include "launch/mpi/ranks.h"
#include "map/layout.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static frame_handler *supervisor;
static atomic_int ended;
static bool *is_dismissed;
static pid_t own_process;

static void hear(const struct frame *frame)
{
    ended += frame->type == FRAME_ENDED;
    if (supervisor)
        supervisor(frame);
}

// The launcher has chosen the hosts, whatever the map says.
static void open_ranks(frame_handler *handler)
{
    supervisor = handler;
    for (int rank = 1; rank < job.size; rank++)
        layout.processes[rank].host = job.hosts[rank] ? job.hosts[rank] : "localhost";
}

static void start(int rank)
{
    if (rank == 1)
        rank_frames_start(hear);
    hear(&(struct frame){.type = FRAME_STARTED, .process = rank});
}

// A dismissed rank reads no more, and MPI may complain of a message that is never received.
static void tell(const struct frame *frame)
{
    if (is_dismissed[frame->process])
        return;
    is_dismissed[frame->process] = frame->type == FRAME_KILL || frame->type == FRAME_DISMISS;
    if (is_dismissed[frame->process])
        rank_frames_send(frame->process, &(struct frame){.type = FRAME_DISMISS, .process = frame->process});
    else
        rank_frames_send(frame->process, frame);
}

static bool all_have_ended(void)
{
    return ended == job.size - 1;
}

static void dismiss_unused_ranks(void)
{
    for (int rank = 1; rank < job.size; rank++)
        tell(&(struct frame){.type = FRAME_DISMISS, .process = rank});
    while (rank_frames_pump(hear) || !all_have_ended())
        usleep(200);
}

static void leave_job(int status, void *unused)
{
    (void)unused;
    if (getpid() != own_process)
        return;
    // The launcher may kill this rank as soon as another has left.
    fflush(stdout);
    if (!supervisor)
        dismiss_unused_ranks();
    if (all_have_ended()) {
        job_stop();
    } else {
        job_let_last_words_out();
        job_abort(status ? status : STATUS_FAILED);
    }
}

static void leave_job_quickly(void)
{
    leave_job(0, NULL);
}

const struct site *ranks_as_site(void)
{
    static const struct site site = {.open = open_ranks, .start = start, .tell = tell, .is_gone = all_have_ended};
    own_process = getpid();
    is_dismissed = allocate_zeroed((size_t)job.size, sizeof *is_dismissed);
    on_exit(leave_job, NULL);
    at_quick_exit(leave_job_quickly);
    return &site;
}
