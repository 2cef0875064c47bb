// Turns broken links into lost processes. A link mostly breaks because a process has died, and the news of how it died
// is a moment behind, so a verdict waits for that moment. If both ends still live then, one of them has to go.
#pragma once

#include <stdbool.h>

struct jury {
    bool (*is_alive)(int process);
    void (*lose)(int process, char *cause);
};

// On the control loop. Takes over `cause`.
void blame_broken_link(const struct jury *jury, int reporter, int other, char *cause);
