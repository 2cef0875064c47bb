// A parallel operation called from deep in a recursion. The frames below it wait as a run on the thread that held the
// token, and the operation is that run's one part, so each step sends a bounded number of bytes.

#include "kinds.h"

static enum run_state start_deep_call(struct run *run, struct reader *unused)
{
    (void)unused;
    struct envelope *input = run->input, *part = run_new_part(run, input->step->owner->first, input->token);
    input->token = NULL;
    top_frame(part)->below = ((struct frame *)input->frames)->below + input->top;
    part->cause = input->cause;
    advance(part);
    return RUN_WAITS;
}

static enum run_state end_deep_call(struct run *run, struct envelope *part)
{
    run->result = part->token;
    part->token = NULL;
    run->input->cause = part->cause;
    run->input->peak_kib = MAX(run->input->peak_kib, part->peak_kib);
    run->input->holder = run->station->sender;
    envelope_free(part);
    return RUN_DONE;
}

const struct construct_kind deep_call_kind = {
    .size = sizeof(struct run), .start = start_deep_call, .take = end_deep_call};
