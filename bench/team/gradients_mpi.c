// Conjugate gradients, with the rows kept by the ranks. Each needs BAND values of p from either neighbour.
#include "../loops/matrix.h"

#include <mpi.h>

struct rows {
    int first, count, *starts, *columns;
    double *values, *x, *r, *p, *q;
};

static struct rows make(int first, int end, int n)
{
    size_t count = (size_t)(end - first);
    struct rows own = {.first = first, .count = end - first};
    own.starts = calloc(count + 1, sizeof *own.starts), own.p = calloc(count + 2 * BAND, sizeof *own.p);
    own.columns = calloc(count * MOST_IN_ROW, sizeof(int)), own.values = calloc(count * MOST_IN_ROW, sizeof(double));
    own.x = calloc(count, sizeof *own.x), own.r = calloc(count, sizeof *own.r), own.q = calloc(count, sizeof *own.q);
    if (!own.starts || !own.p || !own.columns || !own.values || !own.x || !own.r || !own.q)
        abort();
    for (int i = 0, *at = own.starts; i < own.count; i++) {
        at[i + 1] = at[i] + make_row(first + i, n, own.columns + at[i], own.values + at[i]);
        own.r[i] = own.p[BAND + i] = 1;
    }
    return own;
}

static void exchange_edges(const struct rows *own, int rank, int size)
{
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[4];
    MPI_Irecv(own->p, BAND, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(own->p + BAND + own->count, BAND, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(own->p + BAND, BAND, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(own->p + own->count, BAND, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static double multiply(const struct rows *own)
{
    double dot = 0;
    for (int i = 0; i < own->count; i++) {
        double sum = 0;
        for (int k = own->starts[i]; k < own->starts[i + 1]; k++)
            sum += own->values[k] * own->p[own->columns[k] - own->first + BAND];
        dot += own->p[BAND + i] * (own->q[i] = sum);
    }
    MPI_Allreduce(MPI_IN_PLACE, &dot, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return dot;
}

static double take_step(const struct rows *own, double alpha)
{
    double dot = 0;
    for (int i = 0; i < own->count; i++) {
        own->x[i] += alpha * own->p[BAND + i];
        own->r[i] -= alpha * own->q[i];
        dot += own->r[i] * own->r[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, &dot, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return dot;
}

static void turn(const struct rows *own, double beta)
{
    for (int i = 0; i < own->count; i++)
        own->p[BAND + i] = own->r[i] + beta * own->p[BAND + i];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int n = argc == 3 ? atoi(argv[1]) : 0, steps = n ? atoi(argv[2]) : 0;
    double start = seconds_now(), rr = n;
    struct rows own = make((int)((long)n * rank / size), (int)((long)n * (rank + 1) / size), n);
    for (int step = 0; step < steps; step++) {
        exchange_edges(&own, rank, size);
        double next = take_step(&own, rr / multiply(&own));
        turn(&own, next / rr);
        rr = next;
    }
    if (rank == 0)
        printf("%f %.4e\n", seconds_now() - start, rr);
    free(own.starts), free(own.p), free(own.columns), free(own.values), free(own.x), free(own.r), free(own.q);
    MPI_Finalize();
}
