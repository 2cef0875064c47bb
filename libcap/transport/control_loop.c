#include "transport/control_loop.h"
#include "base/os_thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct request {
    struct request *next;
    void (*function)(void *);
    void *argument;
};

uv_loop_t control_loop;

static struct {
    pthread_mutex_t lock;
    struct request *first, **end;
    uv_async_t arrival;
} requests = {.lock = PTHREAD_MUTEX_INITIALIZER, .end = &requests.first};

static void serve_requests(uv_async_t *arrival)
{
    (void)arrival;
    for (;;) {
        pthread_mutex_lock(&requests.lock);
        struct request *request = requests.first;
        if (request && !(requests.first = request->next))
            requests.end = &requests.first;
        pthread_mutex_unlock(&requests.lock);
        if (!request)
            return;
        request->function(request->argument);
        free(request);
    }
}

void control_call(void (*function)(void *), void *argument)
{
    struct request *request = allocate_zeroed(1, sizeof *request);
    *request = (struct request){.function = function, .argument = argument};
    // Sending under the lock orders it against the loop's last look at the queue.
    pthread_mutex_lock(&requests.lock);
    *requests.end = request;
    requests.end = &request->next;
    uv_async_send(&requests.arrival);
    pthread_mutex_unlock(&requests.lock);
}

// If the program was started with a standard stream closed, no descriptor of ours may take its place.
static void occupy_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void control_open(void)
{
    occupy_standard_descriptors();
    int status = uv_loop_init(&control_loop);
    if (status == 0)
        status = uv_async_init(&control_loop, &requests.arrival, serve_requests);
    if (status < 0)
        die(STATUS_FAILED, "cannot start the event loop: %s", describe_error(-status));
}

void control_allow_descriptors(int count)
{
    struct rlimit limit;
    // The program's own files need room too.
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 4 * (rlim_t)count) {
        limit.rlim_cur = MIN(limit.rlim_max, limit.rlim_cur + (rlim_t)count);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

const char *describe_error(int error)
{
    static THREAD_LOCAL char *text;
    struct rlimit limit;
    if (error != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return strerror(error);
    free(text);
    return text = format_text("%s: raise the limit of %llu (ulimit -n)", strerror(error),
                              (unsigned long long)limit.rlim_cur);
}

static sigset_t broken_pipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

void control_take_thread(void)
{
    sigset_t set = broken_pipe();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

bool control_start_thread(const char *name, void *(*body)(void *), void *argument)
{
    // Starting a thread unblocks SIGPIPE for a moment, and an earlier write may have left one pending.
    sigset_t set = broken_pipe();
    sigtimedwait(&set, NULL, &(struct timespec){0});
    return start_runtime_thread(name, body, argument);
}

void control_run(bool (*done)(void))
{
    while (!done || !done())
        uv_run(&control_loop, UV_RUN_ONCE);
}

void control_after(uv_timer_t *timer, uint64_t milliseconds, uv_timer_cb expire)
{
    if (!timer->loop)
        uv_timer_init(&control_loop, timer);
    uv_update_time(&control_loop);
    uv_timer_start(timer, expire, milliseconds, 0);
}
