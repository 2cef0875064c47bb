// The transport between the processes of one host: a ring for each direction of each pair, in one nameless segment
// that the processes inherit, so nothing is left behind however they end.
#pragma once

struct segment {
    int memory;     // a memfd
    int *doorbells; // an eventfd for each process
    int count;
};

// Returns NULL with errno set if the system has no room.
struct segment *segment_create(const int *processes, int count);

// Adds a link to each other process of the segment. The descriptors must have the numbers that they had at creation.
void segment_attach(int memory, int self);
