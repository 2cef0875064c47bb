// What each process does in the steps of a recovery (recovery.h), and the requests that ask for them.
#pragma once

#include "wire/codec.h"

void survivor_start(void);

// The body of REQUEST_TROUBLE and REQUEST_RESUME: all that the user process knows of calls in trouble.
void put_troubles(struct writer *out);
