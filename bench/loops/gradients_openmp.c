#include "matrix.h"

int main(int argc, char **argv)
{
    int n = argc == 3 ? atoi(argv[1]) : 0, steps = n ? atoi(argv[2]) : 0;
    int *starts = calloc((size_t)n + 1, sizeof *starts), *columns = calloc((size_t)n * MOST_IN_ROW, sizeof *columns);
    double *values = calloc((size_t)n * MOST_IN_ROW, sizeof *values);
    for (int i = 0; i < n; i++)
        starts[i + 1] = starts[i] + make_row(i, n, columns + starts[i], values + starts[i]);
    double *x = calloc(4 * (size_t)n, sizeof *x), *r = x + n, *p = r + n, *q = p + n, rr = n, start = seconds_now();
    for (int i = 0; i < n; i++)
        r[i] = p[i] = 1;
    for (int step = 0; step < steps; step++) {
        double pq = 0, next = 0;
#pragma omp parallel for schedule(static) reduction(+ : pq)
        for (int i = 0; i < n; i++) {
            double sum = 0;
            for (int k = starts[i]; k < starts[i + 1]; k++)
                sum += values[k] * p[columns[k]];
            q[i] = sum;
            pq += p[i] * sum;
        }
        double alpha = rr / pq;
#pragma omp parallel for schedule(static) reduction(+ : next)
        for (int i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            next += r[i] * r[i];
        }
        double beta = next / rr;
#pragma omp parallel for schedule(static)
        for (int i = 0; i < n; i++) {
            p[i] = r[i] + beta * p[i];
        }
        rr = next;
    }
    printf("%f %.4e\n", seconds_now() - start, rr);
    free(x), free(starts), free(columns), free(values);
}
