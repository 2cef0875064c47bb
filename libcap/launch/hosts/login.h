// What runs a keeper on another host: ssh, CAP_REMOTE_SHELL or srun, and a script that finds this build there.
#pragma once

#include "process/spawn.h"

#include <stddef.h>

// What the script prints when the host lacks this build. It then reads the executable from its standard input.
#define EXECUTABLE_WANTED "\001cap-send\001"

// "ssh", for messages.
const char *login_program(void);

// Returns -1 with errno set if it cannot.
pid_t login_spawn(int host, int frames, int errors);

// The bytes of this executable.
const char *own_image(size_t *size);
