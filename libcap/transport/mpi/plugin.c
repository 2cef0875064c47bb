// The plug-in itself. MPI's default error handler ends the job, so no result needs checking.
#include "plugin.h"

#include <mpi.h>

union request {
    MPI_Request theirs;
    mpi_request ours;
};

_Static_assert(sizeof(MPI_Request) <= sizeof(mpi_request), "a request must fit its handle");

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

static mpi_request start_send(int rank, int tag, const void *bytes, size_t size)
{
    union request request = {.ours = 0};
    MPI_Isend(bytes, (int)size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request.theirs);
    return request.ours;
}

static bool probe(int tag, int *rank, size_t *size)
{
    int found, count;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status);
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
    MPI_Irecv(bytes, (int)size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request.theirs);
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

__attribute__((visibility("default"))) const struct mpi_plugin PLUGIN_SYMBOL = {
    start, stop, abort_job, gather_to_all, start_send, probe, start_receive, is_complete,
};
