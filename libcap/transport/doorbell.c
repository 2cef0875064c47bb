#include "transport/doorbell.h"

#include "base/sync.h"
#include "transport/control_loop.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

static struct doorbell private_doorbell;
static int sockets = -1, event = -1;

struct doorbell *own_doorbell = &private_doorbell;

// In this order, a ringer that is killed halfway does not keep the others from ringing.
void doorbell_wake(struct doorbell *doorbell, uint32_t sleep)
{
    if (doorbell == own_doorbell && event >= 0) {
        eventfd_write(event, 1);
    } else {
        atomic_fetch_add(&doorbell->rings, 1);
        syscall(SYS_futex, &doorbell->rings, FUTEX_WAKE, 1, NULL, NULL, 0);
    }
    atomic_compare_exchange_strong(&doorbell->sleep, &sleep, 0);
}

// One thread cannot wait for a futex and for sockets, so a process that has both kinds of link needs a second.
static void *pass_rings_on(void *unused)
{
    for (;;) {
        uint32_t rings = atomic_load(&own_doorbell->rings);
        eventfd_write(event, 1);
        syscall(SYS_futex, &own_doorbell->rings, FUTEX_WAIT, rings, NULL, NULL, 0);
    }
    return unused;
}

void doorbell_join(int epoll)
{
    sockets = epoll;
    event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, event, &(struct epoll_event){.events = EPOLLIN}) != 0)
        die(STATUS_FAILED, "cannot create an eventfd: %s", describe_error(errno));
    if (own_doorbell != &private_doorbell && !control_start_thread("cap doorbell", pass_rings_on, NULL))
        die(STATUS_FAILED, "cannot start a thread");
}

uint32_t doorbell_arm(void)
{
    static uint32_t sleeps;
    uint32_t rings = atomic_load(&own_doorbell->rings);
    atomic_store(&own_doorbell->sleep, (sleeps += 2) | 1);
    return rings;
}

void doorbell_disarm(void)
{
    atomic_store(&own_doorbell->sleep, 0);
}

bool doorbell_sleep(uint32_t rings, uint64_t nap)
{
    if (sockets < 0) {
        struct timespec time = {0, (long)nap};
        return syscall(SYS_futex, &own_doorbell->rings, FUTEX_WAIT, rings, nap ? &time : NULL, NULL, 0) == 0 ||
               errno != ETIMEDOUT;
    }
    struct epoll_event ready;
    if (epoll_wait(sockets, &ready, 1, -1) == 1 && !ready.data.ptr)
        eventfd_read(event, &(eventfd_t){0});
    return true;
}
