#include "transport/hosts.h"

#include "base/support.h"
#include "map/layout.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *host_destination(int process)
{
    const char *host = layout.processes[process].host;
    char *destination = allocate_zeroed(strlen(host) + 1, 1), *end = destination;
    for (; *host; host++)
        if (*host != '[' && *host != ']')
            *end++ = *host;
    return destination;
}

static bool is_local(int process)
{
    if (!layout.processes[process].host)
        return true;
    char *host = host_destination(process);
    struct in_addr four;
    struct in6_addr six;
    bool local = strcasecmp(host, "localhost") == 0 ||
                 (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
                 (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
    free(host);
    return local;
}

static int find_host(int process)
{
    if (is_local(process))
        return USER_PROCESS;
    int first = USER_PROCESS + 1;
    while (strcasecmp(layout.processes[first].host, layout.processes[process].host) != 0)
        first++;
    return first;
}

int host_of(int process)
{
    static int *hosts;
    if (!hosts) {
        hosts = allocate_zeroed((size_t)layout.process_count, sizeof *hosts);
        for (int i = 0; i < layout.process_count; i++)
            hosts[i] = find_host(i);
    }
    return hosts[process];
}

int processes_on(int host)
{
    int count = 0;
    for (int process = host; process < layout.process_count; process++)
        count += host_of(process) == host;
    return count;
}

bool share_a_host(int one, int other)
{
    return host_of(one) == host_of(other);
}

bool calls(int caller, int called)
{
    return share_a_host(caller, called) ? caller < called : host_of(caller) < host_of(called);
}

char *describe_process(int process)
{
    const struct process *described = &layout.processes[process];
    return format_text("process %s on %s", described->name, described->host ? described->host : "localhost");
}

uint64_t this_machine(void)
{
    char identity[64 + HOST_NAME_MAX + 1] = {0};
    struct stat network = {0};
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        if (read(file, identity, 64) < 0)
            identity[0] = '\0';
        close(file);
    }
    gethostname(identity + 64, HOST_NAME_MAX);
    stat("/proc/self/ns/net", &network);
    uint64_t digest;
    crypto_shorthash((unsigned char *)&digest, (const unsigned char *)identity, sizeof identity,
                     (const unsigned char[crypto_shorthash_KEYBYTES]){0});
    return digest + network.st_ino;
}
