// What travels when a range of a loop runs on copies. The request holds the values, and for each section the stretch
// from its first iteration's start to its last one's end. Sections that do not depend on the index are in its `more`,
// one array that all requests share. The reply holds the runs of elements that were written.
#pragma once

#include "local.h"

// On the home. It makes `*constants` if that is NULL. Returns NULL if it has failed the running function.
bytes_token *request_make(const struct loop_work *work, struct stretch parts, bytes_token **constants);

// Writes runs into the work's sections.
void runs_apply(const struct loop_work *work, struct reader *runs);

// The runs of the `out` and `inout` sections of those parts, as they are now.
void runs_put_written(const struct loop_work *work, struct stretch parts, struct writer *runs);
void runs_put_end(struct writer *runs);

// Adds the loop's values, and all that its sections give it to read.
struct call_identity;
void work_identify(const struct loop_work *work, struct call_identity *identity);

// On the taker.
struct copied_range {
    struct loop_work work;
    struct copied_section *sections;
};

// Returns false if it has failed the running function. The range is to be closed even so.
bool range_open(struct copied_range *range, const struct step *step, const bytes_token *request, struct stretch parts);
void range_put_runs(const struct copied_range *range, struct stretch parts, struct writer *runs);
void range_close(struct copied_range *range);

// Through an `inout` section, or an `in` and an `out` one of the same array.
bool work_overwrites_input(const struct loop_work *work);
