#include "os_thread.h"

#include "base/support.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <time.h>

enum {
    USUAL_STACK = 8 << 20,     // Linux's default limit, which programs are written to
    LARGEST_STACK = 256 << 20, // for `unlimited`: it costs only addresses, but a host may have a thousand of them
    ARENA_SIZE = 64 << 20,     // what glibc's malloc reserves for each thread, up to eight for each CPU
    // The parts of `ulimit -v` that may go to:
    ONE_STACK_SHARE = 64,
    ALL_STACKS_SHARE = 2,
    ARENAS_SHARE = 8,
};

enum { START_PATIENCE_S = 2 };

static _Atomic size_t chosen_stack_size;

// Held while a thread starts. The thread that ends the process takes it for good, and may itself still start others.
static pthread_mutex_t starting = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static size_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (size_t)MIN(limit.rlim_cur, SIZE_MAX) : SIZE_MAX;
}

// glibc's own choice would be 2 MiB where there is no limit.
size_t os_thread_stack_size(void)
{
    size_t size = chosen_stack_size ? chosen_stack_size : limit_on(RLIMIT_STACK);
    if (size == SIZE_MAX)
        size = MIN(LARGEST_STACK, MAX(USUAL_STACK, limit_on(RLIMIT_AS) / ONE_STACK_SHARE));
    return size;
}

void os_thread_set_stack_size(size_t size)
{
    chosen_stack_size = size;
}

size_t os_threads_that_fit(void)
{
    return limit_on(RLIMIT_AS) / ALL_STACKS_SHARE / os_thread_stack_size();
}

static void limit_arenas(void)
{
    size_t limit = limit_on(RLIMIT_AS);
    if (limit != SIZE_MAX)
        mallopt(M_ARENA_MAX, (int)MIN(1 + limit / ARENAS_SHARE / ARENA_SIZE, 8 * (size_t)get_nprocs()));
}

// The thread that held the lock is not in the child.
static void reset_after_fork(void)
{
    starting = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

// The wait is bounded, because a start may need a lock that a crashed thread holds.
__attribute__((destructor(101))) void os_threads_stop_starting(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += START_PATIENCE_S;
    pthread_mutex_timedlock(&starting, &deadline);
}

static void prepare(void)
{
    limit_arenas();
    pthread_atfork(NULL, NULL, reset_after_fork);
}

sigset_t asynchronous_signals(void)
{
    // SIGPIPE comes from a thread's own printing, and SIGPROF from its own running.
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPIPE, SIGPROF};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&signals, synchronous[i]);
    return signals;
}

// A size of 0 leaves the choice to the C library.
static bool create(pthread_t *thread, size_t stack_size, void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size)
        pthread_attr_setstacksize(&attributes, stack_size);
    if (runtime_thread_cpus.mask)
        pthread_attr_setaffinity_np(&attributes, runtime_thread_cpus.size, runtime_thread_cpus.mask);
    bool started = pthread_create(thread, &attributes, body, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool start_runtime_thread(const char *name, void *(*body)(void *), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);

    pthread_t thread;
    sigset_t blocked = asynchronous_signals(), before;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_mutex_lock(&starting);
    // A limit may be more than the system can map, and thread-local variables more than the limit.
    size_t size = os_thread_stack_size();
    bool started = create(&thread, size, body, argument) ||
                   (size > LARGEST_STACK && create(&thread, LARGEST_STACK, body, argument)) ||
                   create(&thread, 0, body, argument);
    pthread_mutex_unlock(&starting);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

void require_runtime_thread(const char *name, void *(*body)(void *), void *argument)
{
    if (!start_runtime_thread(name, body, argument))
        die(STATUS_FAILED, "cannot start a thread: the system's limit on threads or memory is reached");
}
