#include "transport/tcp/endpoint.h"

#include "base/support.h"
#include "transport/hosts.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAPPED_PREFIX = 12 };

static struct in6_addr mapped(struct in_addr four)
{
    struct in6_addr six = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(six.s6_addr + MAPPED_PREFIX, &four, sizeof four);
    return six;
}

struct in6_addr loopback_address(void)
{
    return mapped((struct in_addr){htonl(INADDR_LOOPBACK)});
}

void addresses_add(struct addresses *addresses, struct in6_addr address)
{
    for (uint32_t i = 0; i < addresses->count; i++)
        if (memcmp(&addresses->address[i], &address, sizeof address) == 0)
            return;
    if (addresses->count < MAX_ADDRESSES)
        addresses->address[addresses->count++] = address;
}

// Leaves out the addresses that mean something else on another host.
static void add_if_global(struct addresses *addresses, const struct sockaddr *candidate)
{
    if (candidate->sa_family == AF_INET) {
        struct in_addr four = ((const struct sockaddr_in *)candidate)->sin_addr;
        if (ntohl(four.s_addr) >> 24 != IN_LOOPBACKNET && four.s_addr != INADDR_ANY)
            addresses_add(addresses, mapped(four));
    } else if (candidate->sa_family == AF_INET6) {
        struct in6_addr six = ((const struct sockaddr_in6 *)candidate)->sin6_addr;
        if (!IN6_IS_ADDR_LOOPBACK(&six) && !IN6_IS_ADDR_LINKLOCAL(&six) && !IN6_IS_ADDR_UNSPECIFIED(&six))
            addresses_add(addresses, six);
    }
}

static struct addresses resolve(const char *host, int flags)
{
    struct addresses addresses = {0};
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = flags, .ai_socktype = SOCK_STREAM}, &found) != 0)
        return addresses;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        add_if_global(&addresses, entry->ai_addr);
    freeaddrinfo(found);
    return addresses;
}

struct addresses look_up(const char *host)
{
    const char *after_user = strrchr(host, '@');
    return resolve(after_user ? after_user + 1 : host, 0);
}

static struct addresses interface_addresses(void)
{
    struct addresses addresses = {0};
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return addresses;
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next)
        if (interface->ifa_addr && (interface->ifa_flags & IFF_RUNNING))
            add_if_global(&addresses, interface->ifa_addr);
    freeifaddrs(interfaces);
    return addresses;
}

struct endpoint endpoint_here(void)
{
    struct endpoint endpoint;
    memset(&endpoint, 0, sizeof endpoint);
    endpoint.machine = this_machine();
    // "CLIENT_ADDRESS CLIENT_PORT SERVER_ADDRESS SERVER_PORT"
    const char *connection = getenv("SSH_CONNECTION");
    char server[128];
    if (connection && sscanf(connection, "%*s %*s %127s", server) == 1)
        endpoint.proven = resolve(server, AI_NUMERICHOST);
    endpoint.interfaces = interface_addresses();
    return endpoint;
}

struct sockaddr_storage socket_address(struct in6_addr address, uint16_t port)
{
    struct sockaddr_storage storage = {0};
    if (IN6_IS_ADDR_V4MAPPED(&address)) {
        struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(port)};
        memcpy(&four.sin_addr, address.s6_addr + MAPPED_PREFIX, sizeof four.sin_addr);
        memcpy(&storage, &four, sizeof four);
    } else {
        struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = address};
        memcpy(&storage, &six, sizeof six);
    }
    return storage;
}

char *describe_address(struct in6_addr address, uint16_t port)
{
    char text[INET6_ADDRSTRLEN];
    bool is_four = IN6_IS_ADDR_V4MAPPED(&address);
    inet_ntop(is_four ? AF_INET : AF_INET6, address.s6_addr + (is_four ? MAPPED_PREFIX : 0), text, sizeof text);
    return format_text("%s port %u", text, port);
}
