// Sends and receives through the MPI plug-in, from any thread.
#pragma once

#include "transport/mpi/plugin.h"

// Once MPI has been started.
void transfers_open(const struct mpi_plugin *plugin);

// Before it is stopped: later calls of the functions below do nothing. Returns false if they were not open.
bool transfers_close(void);

enum tag { TAG_SHORT = TAG_POSTED, TAG_LONG, TAG_FRAME };

// A send or receive that may be under way. Its bytes stay in place meanwhile.
struct transfer {
    mpi_request request;
    bool under_way;
};

void transfer_send(struct transfer *transfer, int rank, enum tag tag, const void *bytes, size_t size);
void transfer_receive(struct transfer *transfer, int rank, enum tag tag, void *bytes, size_t size);
bool transfer_is_over(struct transfer *transfer);

// Whether a message waits to be received, and if so from whom and how large. With `*rank` at -1, from any.
bool transfer_probe(enum tag tag, int *rank, size_t *size);

// As in plugin.h.
const char *transfer_peek(int *rank, size_t *size);
void transfer_release(void);
