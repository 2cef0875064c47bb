#include "deeds.h"

#include <assert.h>
#include <cap/cap.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void nothing(long number)
{
    (void)number;
}

static void where(long number)
{
    char folder[PATH_MAX], host[HOST_NAME_MAX + 1];
    const char *word = getenv("SUBJECT_WORD");
    (void)number;
    gethostname(host, sizeof host);
    printf("where\t%d\t%d\t%d\t%s\t%s\t%s\n", cap_index(), getpid(), getppid(), host, getcwd(folder, sizeof folder),
           word ? word : "");
}

// Each line takes several calls, and every tenth goes to standard error in one.
static void lines(long count)
{
    for (long line = 0; line < count; line++) {
        printf("%d ", cap_index());
        printf("%ld ", line);
        printf("%0*d\n", (int)(1 + line * 7 % 200), cap_index());
        if (line % 10 == 0)
            fprintf(stderr, "error %d %ld\n", cap_index(), line);
    }
}

static void long_line(long size)
{
    for (long i = 0; i < size; i += 1000)
        printf("%01000d", cap_index());
    putchar('\n');
}

static void unfinished(long number)
{
    printf("unfinished %ld", number);
}

static void flood(long number)
{
    for (;;)
        printf("flood %ld\n", number);
}

static void hang(long number)
{
    printf("hanging %ld\n", number);
    fflush(stdout);
    for (;;)
        pause();
}

static void compute(long milliseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < milliseconds);
}

static void exit_with(long status)
{
    printf("leaving\n");
    exit((int)status);
}

static void vanish(long status)
{
    _exit((int)status);
}

static void give_up(long signal)
{
    fprintf(stderr, "giving up\n");
    raise((int)signal);
    _exit(1);
}

static void signal_self(long number)
{
    kill(getpid(), (int)number);
    hang(number);
}

static void touch(long address)
{
    printf("last words\n");
    *(volatile char *)address = 1;
}

static void insist(long number)
{
    assert(number == 42);
}

static __attribute__((noinline)) void recurse(long depth)
{
    volatile char frame[1000] = {1};
    if (depth < LONG_MAX)
        recurse(depth + frame[0]);
    frame[1] = 0;
}

static void use_stack(long kibibytes)
{
    volatile char frame[kibibytes << 10];
    for (size_t i = sizeof frame; i > 0; i -= 1 << 10)
        frame[i - 1] = 1;
}

static void count_switches(long number)
{
    struct rusage usage;
    (void)number;
    getrusage(RUSAGE_SELF, &usage);
    printf("switches %ld\n", usage.ru_nvcsw + usage.ru_nivcsw);
}

static void limit_memory(long mebibytes)
{
    setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)mebibytes << 20, (rlim_t)mebibytes << 20});
}

// The child lives until its parent's parent has gone.
static void leave_child(long number)
{
    pid_t user = getppid();
    (void)number;
    if (fork() != 0)
        return;
    for (int i = 0; i < 3000 && kill(user, 0) == 0; i++)
        usleep(10000);
    _exit(0);
}

static void child_exits(long status)
{
    pid_t child = fork();
    if (child == 0)
        exit((int)status);
    waitpid(child, NULL, 0);
}

static void run_command(long number)
{
    (void)number;
    if (system(getenv("SUBJECT_COMMAND")) != 0)
        cap_fail("the command failed");
}

static void exit_badly(void)
{
    _exit(9);
}

static void spoil_exit(long number)
{
    (void)number;
    atexit(exit_badly);
}

static const struct {
    const char *name;
    void (*perform)(long number);
} deeds[] = {
    {"nothing", nothing},
    {"where", where},
    {"lines", lines},
    {"long-line", long_line},
    {"unfinished", unfinished},
    {"flood", flood},
    {"hang", hang},
    {"compute", compute},
    {"exit", exit_with},
    {"vanish", vanish},
    {"give-up", give_up},
    {"signal", signal_self},
    {"touch", touch},
    {"insist", insist},
    {"recurse", recurse},
    {"use-stack", use_stack},
    {"switches", count_switches},
    {"limit-memory", limit_memory},
    {"leave-child", leave_child},
    {"child-exits", child_exits},
    {"command", run_command},
    {"spoil-exit", spoil_exit},
};

int find_deed(const char *name)
{
    for (size_t deed = 0; deed < sizeof deeds / sizeof *deeds; deed++)
        if (strcmp(deeds[deed].name, name) == 0)
            return (int)deed;
    fprintf(stderr, "no deed is called %s\n", name);
    exit(2);
}

void perform(int deed, long number)
{
    deeds[deed].perform(number);
}

// ThreadSanitizer would sleep for a second in each exit, and TSAN_OPTIONS does not reach other hosts.
const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}
