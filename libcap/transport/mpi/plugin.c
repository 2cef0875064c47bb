// The plug-in itself. For a site's own MPI:  mpicc -O2 -shared -fPIC plugin.c -o libcaprt-mpi.so
//
// MPI's default error handler ends the job, so no result needs checking.
#include "plugin.h"

#include <mpi.h>

union request {
    MPI_Request theirs;
    mpi_request ours;
};

_Static_assert(sizeof(MPI_Request) <= sizeof(mpi_request), "a request must fit its handle");

enum { POSTED = 4 };

static MPI_Comm run;

static struct {
    MPI_Request requests[POSTED];
    unsigned started, released;
    bool has_arrived;
    int rank, size; // of the oldest, once it has arrived
    char buffers[POSTED][MAX_POSTED_SIZE];
} posted;

static bool start(int *rank, int *size)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
    return provided >= MPI_THREAD_SERIALIZED;
}

static void stop(void)
{
    for (unsigned i = posted.released + posted.has_arrived; i != posted.started; i++) {
        MPI_Cancel(&posted.requests[i % POSTED]);
        MPI_Request_free(&posted.requests[i % POSTED]);
    }
    MPI_Finalize();
}

static void abort_job(int status)
{
    MPI_Abort(MPI_COMM_WORLD, status);
}

static void gather_to_all(const void *own, void *all, size_t size)
{
    MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD);
}

static void join_group(int group)
{
    MPI_Comm_split(MPI_COMM_WORLD, group, 0, &run);
}

static mpi_request start_send(int rank, int tag, const void *bytes, size_t size)
{
    union request request = {.ours = 0};
    MPI_Isend(bytes, (int)size, MPI_BYTE, rank, tag, run, &request.theirs);
    return request.ours;
}

static bool probe(int tag, int *rank, size_t *size)
{
    int found, count;
    MPI_Status status;
    MPI_Iprobe(*rank < 0 ? MPI_ANY_SOURCE : *rank, tag, run, &found, &status);
    if (!found)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &count);
    *rank = status.MPI_SOURCE;
    *size = (size_t)count;
    return true;
}

static mpi_request start_receive(int rank, int tag, void *bytes, size_t size)
{
    union request request = {.ours = 0};
    MPI_Irecv(bytes, (int)size, MPI_BYTE, rank, tag, run, &request.theirs);
    return request.ours;
}

static bool is_complete(mpi_request *handle)
{
    union request request = {.ours = *handle};
    int complete;
    MPI_Test(&request.theirs, &complete, MPI_STATUS_IGNORE);
    *handle = request.ours;
    return complete;
}

static void post_receives(void)
{
    for (; posted.started - posted.released < POSTED; posted.started++)
        MPI_Irecv(posted.buffers[posted.started % POSTED], MAX_POSTED_SIZE, MPI_BYTE, MPI_ANY_SOURCE, TAG_POSTED, run,
                  &posted.requests[posted.started % POSTED]);
}

// Receives are posted again when nothing waits, so that this does not delay an answer.
static const char *peek(int *rank, size_t *size)
{
    if (posted.started == posted.released)
        post_receives();
    int complete = posted.has_arrived;
    MPI_Status status;
    if (!complete)
        MPI_Test(&posted.requests[posted.released % POSTED], &complete, &status);
    if (!complete) {
        post_receives();
        return NULL;
    }
    if (!posted.has_arrived) {
        posted.has_arrived = true;
        posted.rank = status.MPI_SOURCE;
        MPI_Get_count(&status, MPI_BYTE, &posted.size);
    }
    *rank = posted.rank;
    *size = (size_t)posted.size;
    return posted.buffers[posted.released % POSTED];
}

static void release(void)
{
    posted.has_arrived = false;
    posted.released++;
}

__attribute__((visibility("default"))) const struct mpi_plugin PLUGIN_SYMBOL = {
    start, stop, abort_job, gather_to_all, join_group, start_send, probe, start_receive, is_complete, peek, release,
};
