// Bytes that travel from and into their own storage.
#pragma once

#include <stddef.h>

struct piece {
    void *data;
    size_t size; // never 0
};
