// Which processes of the layout share a host.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The first process on the same host. That is USER_PROCESS for those on this one.
int host_of(int process);

int processes_on(int host);
bool share_a_host(int one, int other);

// Of two processes, the one that comes first calls. The user's host comes before all, so it needs no open port.
bool calls(int caller, int called);

// A host as ssh takes it: without the brackets of an IPv6 address. The caller frees it.
char *host_destination(int process);

// "process B on node7". The caller frees it.
char *describe_process(int process);

// Equal in processes that share a clock and a loopback interface.
uint64_t this_machine(void);
