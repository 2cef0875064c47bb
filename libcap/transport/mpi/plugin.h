// What the runtime needs of MPI. The plug-in is the only code that is compiled against an MPI, so programs neither
// link to one nor need one, and a cluster's own MPI takes only a rebuild of plugin.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The number in the name changes whenever this interface does.
#define PLUGIN_SYMBOL cap_mpi_plugin_2

// Receives for messages with this tag are always posted, so they need no probe and land where they are read.
enum { TAG_POSTED = 0, MAX_POSTED_SIZE = 64 << 10 };

// Large enough for any MPI's MPI_Request.
typedef uint64_t mpi_request;

// `start`, `stop` and `abort` are called on one thread, and the rest on any, but never two at once. Sizes fit an int.
struct mpi_plugin {
    // Returns false if this MPI cannot be called from several threads in turn.
    bool (*start)(int *rank, int *size);
    void (*stop)(void);
    void (*abort)(int status);
    void (*gather_to_all)(const void *own, void *all, size_t size);

    // Every rank calls this once. What follows is among the ranks of one group, which keep their order.
    void (*join_group)(int group);
    mpi_request (*send)(int rank, int tag, const void *bytes, size_t size);
    // With `*rank` at -1, from any.
    bool (*probe)(int tag, int *rank, size_t *size);
    mpi_request (*receive)(int rank, int tag, void *bytes, size_t size);
    bool (*is_complete)(mpi_request *request);
    // The oldest message with TAG_POSTED, or NULL. It stays until it is released.
    const char *(*peek)(int *rank, size_t *size);
    void (*release)(void);
};
