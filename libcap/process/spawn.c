#include "process/spawn.h"

#include "process/frame.h"
#include "process/origin.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLOSE_RANGE_ON_EXEC = 1 << 2, STATUS_NOT_RUN = 127, TERMINATION_PATIENCE_MS = 50 };

static char **environment_with(const char *variable)
{
    size_t count = 0;
    while (origin.environment[count])
        count++;
    char **environment = allocate_zeroed(count + 2, sizeof *environment);
    memcpy(environment, origin.environment, count * sizeof *environment);
    environment[count] = (char *)variable;
    return environment;
}

// The program's handlers must not run in the child, which shares its memory until it executes.
static void reset_signals(const struct spawn *spawn)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
    sigset_t blocked;
    sigemptyset(&blocked);
    if (spawn->is_worker) {
        sigaddset(&blocked, SIGINT);
    } else {
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, spawn->outlasts_sigterm ? SIG_IGN : SIG_DFL);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

// Linux before 5.11 cannot do it in one call. Nothing may be allocated here, which rules out opendir.
static void close_all_on_exec(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_ON_EXEC) == 0)
        return;
#endif
    _Alignas(struct dirent64) char entries[4096];
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (char *entry = entries; entry < entries + size; entry += ((struct dirent64 *)entry)->d_reclen) {
            int descriptor = (int)strtol(((struct dirent64 *)entry)->d_name, NULL, 10);
            if (descriptor > STDERR_FILENO)
                fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        }
    }
}

static bool arrange_descriptors(const struct spawn *spawn)
{
    close_all_on_exec();
    for (int i = 0; i < 3; i++)
        if (dup2(spawn->standard[i] >= 0 ? spawn->standard[i] : open("/dev/null", O_RDWR | O_CLOEXEC), i) < 0)
            return false;
    for (int i = 0; i < spawn->inherited_count; i++)
        if (fcntl(spawn->inherited[i], F_SETFD, 0) != 0)
            return false;
    return true;
}

static _Noreturn void become(const struct spawn *spawn, char **environment, pid_t parent, int complaints)
{
    if (prctl(PR_SET_PDEATHSIG, spawn->is_worker || spawn->outlasts_sigterm ? SIGKILL : SIGTERM) != 0 ||
        getppid() != parent)
        _exit(STATUS_NOT_RUN);
    if (spawn->leaves_terminal)
        setsid();
    // If the directory is gone, the current one has to do.
    if (origin.directory && chdir(origin.directory) != 0)
        errno = 0;
    if (arrange_descriptors(spawn)) {
        reset_signals(spawn);
        execvpe(spawn->file, spawn->arguments, environment);
    }
    int error = errno;
    _exit(write(complaints, &error, sizeof error) < 0 ? STATUS_FAILED : STATUS_NOT_RUN);
}

// fork would copy the page tables of a program that may have filled the memory by its first call.
static __attribute__((noinline)) pid_t start(const struct spawn *spawn, char **environment, int complaints)
{
    pid_t parent = getpid();
    pid_t child = vfork();
    if (child == 0)
        become(spawn, environment, parent, complaints); // NOLINT(clang-analyzer-unix.Vfork): it makes system calls only
    return child;
}

pid_t spawn_child(const struct spawn *spawn)
{
    int complaints[2];
    if (pipe2(complaints, O_CLOEXEC) != 0)
        return -1;
    char **environment = environment_with(spawn->variable);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = start(spawn, environment, complaints[1]);
    int error = errno;
    close(complaints[1]);
    if (child > 0 && read(complaints[0], &error, sizeof error) == sizeof error) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(complaints[0]);
    free(environment);
    errno = error;
    return child;
}

pid_t fork_standby(int *end)
{
    int ends[2];
    pid_t child;
    if (pipe2(ends, O_CLOEXEC) != 0 || (child = fork()) < 0)
        die(STATUS_FAILED, "cannot start a process: %s", strerror(errno));
    if (child == 0)
        setsid();
    close(ends[child == 0]);
    *end = ends[child != 0];
    return child;
}

bool child_is_running(pid_t child)
{
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
}

void kill_child(pid_t child)
{
    // If the program has collected it, its number may be another process's by now.
    if (child_is_running(child))
        kill(child, SIGKILL);
}

void terminate_child(pid_t child)
{
    if (child_is_running(child))
        kill(child, SIGTERM);
    for (int waited_ms = 0; waited_ms < TERMINATION_PATIENCE_MS && child_is_running(child); waited_ms++)
        usleep(1000);
    kill_child(child);
}

int collect_child(pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return UNKNOWN_STATUS;
    return status;
}

const char *describe_signal(int number)
{
    static const char *const descriptions[NSIG] = {
        [SIGSEGV] = "SIGSEGV (Segmentation fault)",
        [SIGBUS] = "SIGBUS (Bus error)",
        [SIGFPE] = "SIGFPE (Arithmetic exception)",
        [SIGILL] = "SIGILL (Illegal instruction)",
        [SIGABRT] = "SIGABRT (Aborted)",
        [SIGTRAP] = "SIGTRAP (Trap)",
        [SIGSYS] = "SIGSYS (Bad system call)",
        [SIGKILL] = "SIGKILL (by somebody, or by the kernel when out of memory)",
        [SIGTERM] = "SIGTERM (Terminated)",
        [SIGHUP] = "SIGHUP (Hangup)",
        [SIGINT] = "SIGINT (Interrupt)",
        [SIGQUIT] = "SIGQUIT (Quit)",
        [SIGPIPE] = "SIGPIPE (Broken pipe)",
        [SIGALRM] = "SIGALRM (Alarm clock)",
        [SIGXCPU] = "SIGXCPU (CPU time limit exceeded)",
        [SIGXFSZ] = "SIGXFSZ (File size limit exceeded)",
    };
    return number > 0 && number < NSIG ? descriptions[number] : NULL;
}

char *describe_end(int status)
{
    if (status == UNKNOWN_STATUS)
        return format_text("ended unexpectedly");
    if (WIFEXITED(status))
        return format_text("exited with status %d", WEXITSTATUS(status));
    const char *name = describe_signal(WTERMSIG(status));
    return name ? format_text("was killed by %s", name)
                : format_text("was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
}
