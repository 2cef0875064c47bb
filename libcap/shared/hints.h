// `shared min` and `shared max`. News of an improvement goes ahead of every other message that its process sends, and
// otherwise within about a millisecond, by way of the user process. Setting a hint anew begins an epoch, and news from
// an earlier one is ignored.
#pragma once

#include "program/program.h"

// Before main, and then in each process when it is connected.
void hints_prepare(void);
void hints_start(void);

void hint_publish(const cap_rt_shared *hint, const void *value);

// A process that has started again has heard nothing.
void hints_resend_to(int process);

// For `retry`. The first gives NULL if there are no hints.
struct hint_values *hints_note(void);

// Takes the hints back to what was noted, and remembers how good they had become.
void hints_rewind(struct hint_values *noted);

// When the call has ended: brings those improvements back, and frees the note.
void hints_restore(struct hint_values *noted);
