// Preloaded, this stands for a kernel that has no close_range.
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>

static long (*real)(long, ...);

__attribute__((constructor)) static void find_real(void)
{
    real = dlsym(RTLD_NEXT, "syscall");
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
    return number == SYS_close_range ? (errno = ENOSYS, -1) : real(number, a, b, c, d, e, f);
}
