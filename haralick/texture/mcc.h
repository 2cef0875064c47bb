// The maximal correlation coefficient, the one feature that needs a matrix's eigenvalues. Several matrices are solved
// side by side, and none's result depends on the others.
#pragma once

#include "sums.h"

enum { MCC_LANES = 4 };

struct mcc;

// NULL without memory. The caller frees it.
struct mcc *mcc_new(int levels);
size_t mcc_bytes(int levels);

// `*result` is set by the time that mcc_finish returns.
void mcc_add(struct mcc *mcc, const struct cell *cells, size_t count, double *result);
void mcc_finish(struct mcc *mcc);

// In place of mcc_add: room for the lower triangle of pairs among the `order` levels that occur, row by row, with its
// cells MCC_LANES apart and all 0. NULL if the result is known without them.
double *mcc_room(struct mcc *mcc, int order, double *result);
