// Where this process comes from, as noted before main could change any of it.
#pragma once

#include <stdint.h>

struct origin {
    char *executable; // an absolute path
    char *directory;  // NULL if it has no name
    char **environment;
};

extern struct origin origin;

void origin_note(void);

// A path that runs this very executable, even if its file has been replaced since.
const char *origin_own_image(void);

const char *executable_of(int process);

// Removes a variable from the environment, and returns a copy of its value or NULL.
char *take_variable(const char *name);
