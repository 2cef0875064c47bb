// Preloaded, this stands for the network between two hosts. It copies what is sent to the file in TAMPER_LOG, or does
// what TAMPER says to the twentieth record that the user process sends.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static void copy_to_log(const struct iovec *parts, size_t count)
{
    int log = getenv("TAMPER_LOG") ? open(getenv("TAMPER_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    if (log >= 0 && (writev(log, parts, (int)count) < 0 || close(log) != 0))
        abort();
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    ssize_t (*real)(int, const struct msghdr *, int) = dlsym(RTLD_NEXT, "sendmsg");
    copy_to_log(message->msg_iov, message->msg_iovlen);
    return real(socket, message, flags);
}

ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    static atomic_int sends;
    ssize_t (*real)(int, const void *, size_t, int) = dlsym(RTLD_NEXT, "send");
    const char *deed = getenv("TAMPER");
    copy_to_log(&(struct iovec){(void *)bytes, size}, 1);
    if (!deed || ++sends != 20)
        return real(socket, bytes, size, flags);
    if (strcmp(deed, "alter") == 0) {
        ((char *)bytes)[size / 2] ^= 1;
        real(socket, bytes, size, flags);
    } else if (strcmp(deed, "replay") == 0) {
        real(socket, bytes, size, flags);
        real(socket, bytes, size, flags);
    } else if (strcmp(deed, "cut") == 0) {
        real(socket, bytes, size / 2, flags);
        shutdown(socket, SHUT_WR);
    }
    return (ssize_t)size;
}
