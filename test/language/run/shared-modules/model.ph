#pragma once

token TableT { long values[]; };
extern shared int scale;
extern shared TableT *table;
extern shared max long most;

// Each file that includes this has the loop.
static inline long scaled_sum(void)
{
    long sum = 0;
    parallel for (size_t i = 0; i < cap_length(table->values); i++) reduce (+: long sum) {
        sum += scale * table->values[i];
        cap_improve(most, table->values[i]);
    }
    return sum;
}

long sum_twice(void);
