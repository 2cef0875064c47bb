// The sparse matrix that every version of conjugate gradients solves with, for a right side of ones.
// `PROGRAM ROWS STEPS` prints the seconds that the steps took, and the square of the residual.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BAND = 300, MOST_IN_ROW = 9 };

// Symmetric, with a dominant diagonal. Writes a row's entries, and returns their number.
static inline int make_row(int row, int rows, int *columns, double *values)
{
    static const int offsets[MOST_IN_ROW] = {-BAND, -71, -13, -1, 0, 1, 13, 71, BAND};
    int count = 0;
    for (int k = 0; k < MOST_IN_ROW; k++) {
        int column = row + offsets[k];
        if (column >= 0 && column < rows && (column == row || (row + column) % 5)) {
            columns[count] = column;
            values[count++] = column == row ? 6.5 + row % 2 : -0.8;
        }
    }
    return count;
}

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
