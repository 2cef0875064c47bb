#include "rod.h"

#include <mpi.h>
#include <stdbool.h>

static int rank, ranks;

static uint64_t warm(uint64_t steps, size_t count, bool adds)
{
    double *both = malloc(2 * (count + 2) * sizeof *both);
    if (!both)
        abort();
    double *cells = both, *next = both + count + 2;
    fill(cells, count, (size_t)rank);
    fill(next, count, (size_t)rank);
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    uint64_t sum = 0;
    for (uint64_t step = 0; step < steps; step++) {
        MPI_Request requests[4];
        MPI_Irecv(&cells[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(&cells[count + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(&cells[1], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
        MPI_Isend(&cells[count], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        relax(cells, next, count);
        double *old = cells;
        cells = next;
        next = old;
        if (adds) {
            uint64_t first = bits_of(cells[1]), total;
            MPI_Allreduce(&first, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
            sum += total;
        }
    }
    sum += checksum(cells, count);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    free(both);
    return sum;
}

static uint64_t exchange(uint64_t steps, uint64_t count)
{
    return warm(steps, count, false);
}

static uint64_t allreduce(uint64_t steps, uint64_t count)
{
    return warm(steps, count, true);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int status =
        run_mode(argc, argv, (struct mode[]){{"exchange", exchange}, {"allreduce", allreduce}, {0}}, rank == 0);
    MPI_Finalize();
    return status;
}
