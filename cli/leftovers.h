// Tells what a killed program left behind from what a running one is writing, and removes it.
// Such a name ends in ".partial-" and 16 hexadecimal digits, of which the first 8 stand for the writer's host.
#pragma once

#include <stdbool.h>

#define PARTIAL ".partial-"
enum { PARTIAL_ENDING_SIZE = 17 };

// Removes this user's partial files and folders whose writer is gone.
void remove_leftovers(const char *folder);

bool lies_in_partial_folder(const char *path);

// For temporary.c:
bool choose_partial_ending(char ending[PARTIAL_ENDING_SIZE]);
bool claim_partial(int descriptor);             // until it is closed; false if another run is removing it
void remove_tree(int parent, const char *name); // safe in a signal handler
