// A run as bytes that do not depend on the map: where its input stands, its result, its input, what its kind
// of construct adds, and 8 bytes for the sizes of arrays that it needs. Threads are named, not numbered.
#pragma once

#include "run.h"

// Asks for the call's outermost `retry` construct to be saved at the next station_save.
void wish_to_save(call_id call);
bool take_wish_to_save(call_id call);

// Opens the writer, and writes all that comes before the input's token.
void save_heading(struct writer *out, struct run *run);

// After the kind's own part: closes the writer, and delivers the checkpoint.
void save_ending(struct writer *out, struct run *run);

// False if the work was cut by a cap_count that may now be different.
bool suits_counts(const bytes_token *saved);

// A part with its step, scope and token. The second gives one of `run`, or NULL if the reader has turned bad.
void save_part(struct writer *out, struct envelope *part);
struct envelope *load_part(struct reader *in, struct run *run);

// In the user process: makes the construct's input from the bytes, with the call and mode of `model`.
// Returns NULL if they name a thread that this run does not have.
struct envelope *load_input(const bytes_token *saved, const struct envelope *model);

// On the home: starts a run whose input is an ENVELOPE_RESUMED.
enum run_state start_from_saved(struct run *run);

// After a kind has read its part: reads the ending, and fails the call unless all was sound.
void run_check_loaded(struct run *run, struct reader *in);
