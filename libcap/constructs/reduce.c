// The home of a `reduce`. Its takers are the threads that its parts visit, and range.c is what they do.

#include "dealer.h"
#include "kinds.h"
#include "range.h"
#include "reach.h"
#include "schedule/saving.h"

struct reduce {
    struct dealer dealer;
    void *pinned; // keeps the input's arrays shared between ranges, so that the array cache need not hash them again
};

static struct dealer *as_dealer(struct run *run)
{
    return (struct dealer *)run;
}

static void share_input(struct dealer *dealer, struct envelope *commission)
{
    commission->token = token_share(dealer->run.input->token);
}

static void find_takers(struct run *run)
{
    const struct reach *reach = reach_of(run);
    for (uint32_t i = reach->in_arrays ? reach->in_arrays : reach->count; i-- > 0;)
        if (!thread_is_lost(reach->threads[i]))
            dealer_add_taker(as_dealer(run), reach->threads[i], 1, 1);
    if (!as_dealer(run)->taker_count)
        dealer_add_taker(as_dealer(run), run->station->node, 1, 1);
}

static enum run_state conclude(struct run *run, enum run_state state)
{
    if (state == RUN_DONE && !run->has_failed)
        run->result = dealer_collapse(as_dealer(run), run->result);
    return state;
}

static enum run_state start_reduce(struct run *run, struct reader *saved)
{
    struct dealer *dealer = as_dealer(run);
    const cap_rt_construct *construct = construct_of(run);
    dealer->prepare = share_input;
    dealer->tree = reduce_tree(run);
    if (saved) {
        dealer_load(dealer, saved, construct->result_type);
        run_check_loaded(run, saved);
    } else if (!run_read_range(run, &dealer->indices) || !run_make_result(run)) {
        return run_give_up(run);
    } else {
        dealer->parts = dealer->indices.count;
    }
    if (!run_read_retry(run))
        return run_give_up(run);
    ((struct reduce *)run)->pinned = token_share(run->input->token);
    find_takers(run);
    return conclude(run, dealer_state(dealer));
}

static enum run_state deal_range(struct run *run)
{
    return conclude(run, dealer_deal(as_dealer(run)));
}

static enum run_state take_partial_result(struct run *run, struct envelope *report)
{
    return conclude(run, dealer_take_report(as_dealer(run), report));
}

static enum run_state restart_reduce(struct run *run)
{
    dealer_take_back(as_dealer(run));
    find_takers(run);
    return conclude(run, dealer_state(as_dealer(run)));
}

static void save_reduce(struct run *run)
{
    struct writer out;
    save_heading(&out, run);
    put_token(&out, run->input->token);
    dealer_save(as_dealer(run), &out);
    save_ending(&out, run);
}

static void close_reduce(struct run *run)
{
    dealer_close(as_dealer(run));
    cap_delete(((struct reduce *)run)->pinned);
}

const struct construct_kind reduce_kind = {
    .size = sizeof(struct reduce),
    .guest = &range_kind,
    .start = start_reduce,
    .split = deal_range,
    .take = take_partial_result,
    .restart = restart_reduce,
    .save = save_reduce,
    .close = close_reduce,
};
