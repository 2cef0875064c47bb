// The transport between the ranks of an MPI job, which are the processes of the layout.
#pragma once

#include "transport/link.h"

extern const struct transport mpi_transport;
