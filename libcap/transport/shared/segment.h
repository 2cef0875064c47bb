// The memory that the processes of one host share. It has no name and is inherited, so nothing is left behind however
// they end. It is vast but sparse: a process maps its header, and the rings that it writes or reads.
#pragma once

#include "transport/link.h"

enum {
    SEPARATE = 128,       // processors fetch cache lines in pairs
    RING_SIZE = 64 << 10, // a multiple of every page size
};

// What each process has in the header.
struct resident {
    _Alignas(SEPARATE) struct doorbell doorbell;
    _Alignas(SEPARATE) _Atomic uint64_t new_rings; // the place of the first in a list, or 0
    atomic_int large_areas;                        // among those that it reads
};

// ring.c
extern const struct transport ring_transport;

void segment_attach(int memory);
struct resident *segment_resident(int process);

// These give a place in the segment that was never used, or 0 if there is none.
uint64_t segment_reserve_ring(void);
uint64_t segment_reserve_area(size_t size);

// Returns NULL with errno set if it cannot.
void *segment_map(uint64_t place, size_t size);

// Gives the memory back to the system. It then reads as zeros.
void segment_clear(uint64_t place, size_t size);
