// A switched network with a real delay and rate, between network namespaces that it makes and that lead nowhere else.
// Host n, from 1, has the address 192.0.2.n. It prints each namespace's path, and runs until it or its parent is ended.
// Many kernels lack netem, so the packets pass through this process.
//
//     wire HOSTS NANOSECONDS BYTES_PER_SECOND
#include <err.h>
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_HOSTS = 16, MTU = 9000, QUEUE = 4096, DESTINATION_BYTE = 19 };

// Each link carries one packet at a time in each direction.
struct host {
    double sending_until;
    struct packet {
        double due;
        ssize_t size;
        unsigned char bytes[MTU];
    } * held; // by the time at which each reaches the switch
    unsigned first, end;
    double receiving_until;
};

static struct host hosts[MOST_HOSTS];
static struct pollfd devices[MOST_HOSTS];
static double latency, bytes_per_ns;
static int count;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void make_host(int number)
{
    struct ifreq request = {.ifr_name = "wire", .ifr_flags = IFF_TUN | IFF_NO_PI};
    int device = unshare(CLONE_NEWNET) == 0 ? open("/dev/net/tun", O_RDWR | O_NONBLOCK) : -1;
    if (device < 0 || ioctl(device, TUNSETIFF, &request) != 0 ||
        !(hosts[number].held = calloc(QUEUE, sizeof(struct packet))))
        err(1, "cannot make a namespace with a tun device");
    char command[160];
    snprintf(command, sizeof command,
             "ip link set lo up && ip address add 192.0.2.%d/24 dev wire && ip link set wire mtu %d up", number + 1,
             MTU);
    if (system(command) != 0) // NOLINT(cert-env33-c)
        errx(1, "%s failed", command);
    devices[number] = (struct pollfd){.fd = device, .events = POLLIN};
    printf("/proc/%d/fd/%d\n", getpid(), open("/proc/self/ns/net", O_RDONLY));
}

static int destination(const struct packet *packet)
{
    int to = packet->size > DESTINATION_BYTE && packet->bytes[0] >> 4 == 4 ? packet->bytes[DESTINATION_BYTE] - 1 : -1;
    return to < count ? to : -1;
}

static void take_packets(int from)
{
    struct host *host = &hosts[from];
    for (struct packet *packet; host->end - host->first < QUEUE; host->end += destination(packet) >= 0) {
        packet = &host->held[host->end % QUEUE];
        if ((packet->size = read(devices[from].fd, packet->bytes, MTU)) <= 0)
            return;
        host->sending_until = MAX(host->sending_until, now()) + (double)packet->size / bytes_per_ns;
        packet->due = host->sending_until + latency;
    }
}

// Returns when the host's next packet is due.
static double deliver_packets(struct host *host)
{
    for (; host->first != host->end; host->first++) {
        const struct packet *packet = &host->held[host->first % QUEUE];
        struct host *to = &hosts[destination(packet)];
        double due = MAX(packet->due, to->receiving_until + (double)packet->size / bytes_per_ns);
        if (due > now())
            return due;
        to->receiving_until = due;
        if (write(devices[to - hosts].fd, packet->bytes, packet->size) < 0)
            warn("a packet is lost");
    }
    return now() + 1e9;
}

int main(int argc, char **argv)
{
    if (argc != 4 || (count = (int)strtol(argv[1], NULL, 10)) < 1 || count > MOST_HOSTS)
        errx(2, "usage: wire HOSTS NANOSECONDS BYTES_PER_SECOND");
    latency = strtod(argv[2], NULL);
    bytes_per_ns = strtod(argv[3], NULL) / 1e9;
    for (int i = 0; i < count; i++)
        make_host(i);
    fflush(stdout);
    prctl(PR_SET_TIMERSLACK, 1);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}); // so that busy hosts do not add to the delay
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (;;) {
        double next = now() + 0.5e9;
        for (int i = 0; i < count; i++) {
            if (devices[i].revents)
                take_packets(i);
            double due = deliver_packets(&hosts[i]);
            next = MIN(next, due);
        }
        double wait = next - now();
        ppoll(devices, count, &(struct timespec){.tv_nsec = (long)MAX(wait, 0)}, NULL);
    }
}
