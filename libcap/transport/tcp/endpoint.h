// Where a worker listens, in the form in which the others are told.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_ADDRESSES = 16 };

// IPv4 addresses are in their mapped form. None is a loopback address.
struct addresses {
    uint32_t count;
    struct in6_addr address[MAX_ADDRESSES];
};

struct endpoint {
    uint64_t machine;
    uint32_t port;
    struct addresses proven;     // the one that ssh came in by, if any
    struct addresses interfaces; // some may lead nowhere
};

struct endpoint endpoint_here(void);

// Blocks while it asks the name service.
struct addresses look_up(const char *host);

// Ignores an address that is in the list already, or does not fit.
void addresses_add(struct addresses *addresses, struct in6_addr address);

struct in6_addr loopback_address(void);
struct sockaddr_storage socket_address(struct in6_addr address, uint16_t port);

// "192.0.2.7 port 40123". The caller frees it.
char *describe_address(struct in6_addr address, uint16_t port);
