#include "process/interrupt.h"

#include "base/os_thread.h"
#include "map/options.h"
#include "process/control.h"
#include "process/exit_gate.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    ECHO_NS = 1000000000, // a launcher may pass on a signal that this process has had already
    DELAY_MS = 1000,      // between hosts that a launcher signals one by one
};

static struct {
    pid_t process;
    atomic_int number;
    _Atomic uint64_t time;
    void (*last_words)(int signal);
    sem_t came;
    uv_async_t arrival;
    uv_timer_t delay;
    bool is_held;
} interrupt;

bool run_has_last_words(void)
{
    return options.checkpoint || options.stats || options.trace || options.report;
}

static void end_by(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    os_threads_stop_starting();
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
}

static void on_signal(int number)
{
    int error = errno;
    uint64_t now = clock_ns(), first = 0;
    bool is_forked = getpid() != interrupt.process;
    if (!is_forked && atomic_compare_exchange_strong(&interrupt.time, &first, now)) {
        interrupt.number = number;
        if (interrupt.last_words)
            sem_post(&interrupt.came);
        else
            uv_async_send(&interrupt.arrival);
    } else if (is_forked || (interrupt.last_words && now > first + ECHO_NS)) {
        end_by(number);
    }
    errno = error;
}

static void replace_default_actions(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    interrupt.process = getpid();
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

static void end_if_signalled(void)
{
    if (interrupt.number)
        end_by(interrupt.number);
}

static void *await_signal(void *unused)
{
    await_semaphore(&interrupt.came);
    if (exit_gate_claim())
        interrupt.last_words(interrupt.number);
    quick_exit(128 + interrupt.number);
    return unused;
}

void interrupt_catch(void (*last_words)(int signal))
{
    interrupt.last_words = last_words;
    sem_init(&interrupt.came, 0, 0);
    if (start_runtime_thread("cap signals", await_signal, NULL) && at_quick_exit(end_if_signalled) == 0)
        replace_default_actions();
}

static void on_delay_over(uv_timer_t *timer)
{
    (void)timer;
    if (!interrupt.is_held)
        end_if_signalled();
}

static void on_arrival(uv_async_t *arrival)
{
    (void)arrival;
    control_after(&interrupt.delay, DELAY_MS, on_delay_over);
}

void interrupt_delay(void)
{
    if (uv_async_init(&control_loop, &interrupt.arrival, on_arrival) == 0)
        replace_default_actions();
}

void interrupt_hold(void)
{
    interrupt.is_held = true;
}
