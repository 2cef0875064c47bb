// --cap-checkpoint. A thread of the user process asks for each call's state when that is due, and writes what comes.
#pragma once

#include "identity.h"
#include "schedule/envelope.h"
#include "wire/token_codec.h"

// In each process, when it is connected.
void checkpoints_start(void);

struct checkpoint;

// Ends the identity. Sets `*saved` to the call's state if an earlier run has left it, or `*problem` to a message to
// free if that cannot be used.
struct checkpoint *checkpoint_open(struct call_identity *identity, bytes_token **saved, char **problem);

const char *checkpoint_path(const struct checkpoint *checkpoint);
void checkpoint_watch(struct checkpoint *checkpoint, call_id call);
void checkpoint_close(struct checkpoint *checkpoint, bool has_succeeded);

// Saves every call that can be, and waits for that.
void checkpoints_save_now(void);
