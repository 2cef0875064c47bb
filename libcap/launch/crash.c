#include "launch/crash.h"

#include "base/os_thread.h"
#include "base/support.h"
#include "launch/launch.h"
#include "process/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SIGNAL_STACK_SIZE = 128 << 10,
    OVERFLOW_REACH = 64 << 20, // one large local array can jump this far past the stack's end
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
static struct sigaction earlier_actions[NSIG];
static void (*report_crash)(const char *text, size_t size);
static pid_t watched_process;
static pthread_key_t signal_stack_key;
static THREAD_LOCAL uintptr_t stack_end;

struct text {
    char bytes[1024];
    size_t size;
};

static void add(struct text *text, const char *words)
{
    while (*words && text->size < sizeof text->bytes)
        text->bytes[text->size++] = *words++;
}

static bool is_stack_overflow(int number, const siginfo_t *cause)
{
    uintptr_t address = (uintptr_t)cause->si_addr;
    return number == SIGSEGV && cause->si_code > 0 && address < stack_end + 4096 &&
           address + OVERFLOW_REACH > stack_end && stack_end != 0;
}

static void describe_crash(int number, const siginfo_t *cause)
{
    struct text text = {.size = 0};
    const char *thread, *function;
    add(&text, "crashed with ");
    add(&text, is_stack_overflow(number, cause) ? "SIGSEGV (stack overflow)" : describe_signal(number));
    if (launch_handlers.current_work && launch_handlers.current_work(&thread, &function)) {
        add(&text, " in ");
        add(&text, function);
        add(&text, " on thread ");
        add(&text, thread);
    }
    report_crash(text.bytes, text.size);
}

static void on_fatal_signal(int number, siginfo_t *cause, void *context)
{
    static atomic_bool reporting, reported;
    (void)context;
    if (getpid() == watched_process) {
        if (!atomic_exchange(&reporting, true)) {
            describe_crash(number, cause);
            atomic_store(&reported, true);
        }
        // Threads often crash together, and the second must not end the process before the first has spoken.
        for (int i = 0; i < 100 && !atomic_load(&reported); i++)
            nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        if (earlier_actions[number].sa_handler == SIG_DFL)
            os_threads_stop_starting();
    }
    // A fault happens again on return, so that a core dump or a sanitizer shows its true place.
    sigaction(number, &earlier_actions[number], NULL);
    if (cause->si_code <= 0 || number == SIGTRAP || number == SIGSYS)
        raise(number);
}

void crash_print(const char *text, size_t size)
{
    struct iovec line[] = {{program_invocation_short_name, strlen(program_invocation_short_name)},
                           {": ", 2},
                           {(char *)die_place, strlen(die_place)},
                           {(char *)text, size},
                           {"\n", 1}};
    while (writev(STDERR_FILENO, line, sizeof line / sizeof *line) < 0 && errno == EINTR)
        continue;
}

void crash_print_if_at_work(const char *text, size_t size)
{
    const char *thread, *function;
    if (launch_handlers.current_work && launch_handlers.current_work(&thread, &function))
        crash_print(text, size);
}

static void free_signal_stack(void *stack)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(stack, SIGNAL_STACK_SIZE);
}

void crash_watch(void (*report)(const char *text, size_t size))
{
    report_crash = report;
    watched_process = getpid();
    pthread_key_create(&signal_stack_key, free_signal_stack);
    struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[fatal_signals[i]]);
}

static void note_stack_end(void)
{
    pthread_attr_t attributes;
    void *end;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &end, &size) == 0)
        stack_end = (uintptr_t)end;
    pthread_attr_destroy(&attributes);
}

void launch_enter_thread(void)
{
    stack_t current;
    if (stack_end || !report_crash)
        return;
    note_stack_end();
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return;
    void *stack = mmap(NULL, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        return;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    pthread_setspecific(signal_stack_key, stack);
}
