// One parallel region for all steps, with one barrier in each. Threads read their neighbours' cells where they lie.
#include "rod.h"

#include <omp.h>

static uint64_t exchange(uint64_t steps, uint64_t count)
{
    size_t length = (size_t)omp_get_max_threads() * count;
    double *both = malloc(2 * (length + 2) * sizeof *both), *rods[2] = {both, both + length + 2};
    if (!both)
        abort();
    fill(rods[0], length, 0);
    fill(rods[1], length, 0);
#pragma omp parallel
    {
        size_t first = (size_t)omp_get_thread_num() * count;
        for (uint64_t step = 0; step < steps; step++) {
            relax(rods[step % 2] + first, rods[1 - step % 2] + first, count);
#pragma omp barrier
        }
    }
    uint64_t sum = checksum(rods[steps % 2], length);
    free(both);
    return sum;
}

int main(int argc, char **argv)
{
    return run_mode(argc, argv, (struct mode[]){{"exchange", exchange}, {0}}, 1);
}
