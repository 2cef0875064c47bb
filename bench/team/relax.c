#include "rod.h"

__attribute__((aligned(64))) void relax(const double *restrict cells, double *restrict next, size_t count)
{
    for (size_t k = 1; k <= count; k++)
        next[k] = cells[k] + 0.25 * (cells[k - 1] - 2 * cells[k] + cells[k + 1]);
}
