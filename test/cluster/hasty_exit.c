// Forks, and then exits or, given an argument, crashes, while another thread is starting a runtime thread. The monitor
// does that when a carrier is held up. Linked with --wrap=pthread_create, so that the start is still under way.
#include "base/os_thread.h"
#include "launch/crash.h"
#include "process/exit_gate.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t is_under_way, child_has_ended;

static void *idle(void *unused)
{
    (void)unused;
    wait_for_ever();
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument)
{
    if (body != idle)
        return __real_pthread_create(thread, attributes, body, argument);
    sem_post(&is_under_way);
    await_semaphore(&child_has_ended);
    usleep(200 * 1000);
    int error = __real_pthread_create(thread, attributes, body, argument);
    dprintf(STDOUT_FILENO, "the thread has started\n");
    return error;
}
// NOLINTEND(bugprone-reserved-identifier)

static void *start_another(void *unused)
{
    require_runtime_thread("idle", idle, NULL);
    return idle(unused);
}

int main(int argc, char **argv)
{
    (void)argv;
    crash_watch(crash_print);
    sem_init(&is_under_way, 0, 0);
    sem_init(&child_has_ended, 0, 0);
    require_runtime_thread("starter", start_another, NULL);
    await_semaphore(&is_under_way);
    if (fork() == 0)
        exit(0);
    int status = 1;
    if (wait(&status) > 0 && status == 0)
        dprintf(STDOUT_FILENO, "the child has ended\n");
    sem_post(&child_has_ended);
    if (argc > 1)
        abort();
    return 0;
}
