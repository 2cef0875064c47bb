// One call's checkpoint on disk.
//
//     "cap-checkpoint 1\n"
//     16 bytes   XXH3-128 of the executable that wrote it
//     16 bytes   XXH3-128 of the state, seeded with the low half of the field before
//     the state, as schedule/saving.h writes it
#pragma once

#include "wire/token_codec.h"

// Creates the folder if need be, or ends the program with a message.
void checkpoint_folder_prepare(void);

// Sets `*state`, to NULL if there is no such file. Returns a message to free if it cannot be used.
char *checkpoint_read(const char *path, bytes_token **state);

// The older file stays whole until the new one is on the disk. Returns an errno, or 0.
int checkpoint_write(const char *path, const bytes_token *state);

void checkpoint_remove(const char *path);
