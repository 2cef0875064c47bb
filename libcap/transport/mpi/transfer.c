#include "transport/mpi/transfer.h"

#include "base/sync.h"

static struct {
    const struct mpi_plugin *plugin;
    spinlock lock;
    bool running;
} mpi;

void transfers_open(const struct mpi_plugin *plugin)
{
    mpi.plugin = plugin;
    mpi.running = true;
}

// Returns false, without the lock, once MPI has been stopped.
static bool enter(void)
{
    spin_lock(&mpi.lock);
    if (mpi.running)
        return true;
    spin_unlock(&mpi.lock);
    return false;
}

bool transfers_close(void)
{
    if (!enter())
        return false;
    mpi.running = false;
    spin_unlock(&mpi.lock);
    return true;
}

void transfer_send(struct transfer *transfer, int rank, enum tag tag, const void *bytes, size_t size)
{
    transfer->under_way = true;
    if (!enter())
        return;
    transfer->request = mpi.plugin->send(rank, tag, bytes, size);
    transfer->under_way = !mpi.plugin->is_complete(&transfer->request);
    spin_unlock(&mpi.lock);
}

void transfer_receive(struct transfer *transfer, int rank, enum tag tag, void *bytes, size_t size)
{
    transfer->under_way = true;
    if (!enter())
        return;
    transfer->request = mpi.plugin->receive(rank, tag, bytes, size);
    transfer->under_way = !mpi.plugin->is_complete(&transfer->request);
    spin_unlock(&mpi.lock);
}

bool transfer_is_over(struct transfer *transfer)
{
    if (transfer->under_way && enter()) {
        transfer->under_way = !mpi.plugin->is_complete(&transfer->request);
        spin_unlock(&mpi.lock);
    }
    return !transfer->under_way;
}

bool transfer_probe(enum tag tag, int *rank, size_t *size)
{
    if (!enter())
        return false;
    bool found = mpi.plugin->probe(tag, rank, size);
    spin_unlock(&mpi.lock);
    return found;
}

const char *transfer_peek(int *rank, size_t *size)
{
    if (!enter())
        return NULL;
    const char *bytes = mpi.plugin->peek(rank, size);
    spin_unlock(&mpi.lock);
    return bytes;
}

void transfer_release(void)
{
    if (!enter())
        return;
    mpi.plugin->release();
    spin_unlock(&mpi.lock);
}
