#include "dealer.h"

enum {
    GROWTH = 4,
    SHORTEST_NS = 200000,     // A shorter range costs more in messages than it gains in balance,
    TRIPS_PER_RANGE = 4,      // as does one of less than this many round trips.
    LONGEST_NS = 1000000000,  // This bounds the work that a loss or a checkpoint leaves to be done again.
    MOST_IN_RANGE = 1U << 30, // A part's `place` counts within its range.
};

void dealer_add_taker(struct dealer *dealer, uint32_t thread, uint32_t weight, uint64_t first_size)
{
    uint32_t count = dealer->taker_count++;
    if ((count & (count - 1)) == 0) {
        dealer->takers = reallocate(dealer->takers, 2 * (size_t)count + 1, sizeof *dealer->takers);
        dealer->idle = reallocate(dealer->idle, 2 * (size_t)count + 1, sizeof *dealer->idle);
    }
    dealer->takers[count] = (struct taker){.thread = thread, .weight = weight, .most = first_size, .least = first_size};
    dealer->idle[dealer->idle_count++] = count;
    dealer->total_weight += weight;
}

static bool has_parts_to_deal(const struct dealer *dealer)
{
    return !dealer->run.has_failed && (dealer->next < dealer->parts || dealer->again_count);
}

enum run_state dealer_state(struct dealer *dealer)
{
    if (has_parts_to_deal(dealer))
        return dealer->idle_count ? RUN_CAN_SPLIT : RUN_WAITS;
    return dealer->idle_count < dealer->taker_count ? RUN_WAITS : RUN_DONE;
}

static uint64_t choose_size(const struct dealer *dealer, const struct taker *taker, uint64_t first, uint64_t available)
{
    uint64_t left = MAX(dealer->parts - dealer->next, available);
    uint64_t share = (left / dealer->total_weight / 2 + 1) * taker->weight;
    uint64_t size = MIN(MAX(share, taker->least), taker->most);
    size = 1 + vary(size - 1, MIN(left / 3, GROWTH * (dealer->next + 1)) + 1);
    size = MIN(MIN(size, available), MOST_IN_RANGE);
    return dealer->tree.is_ordered ? tree_block_size(first, size) : size;
}

static struct range cut_range(struct dealer *dealer, const struct taker *taker)
{
    if (!dealer->again_count) {
        struct range range = {.first = dealer->next};
        range.count = choose_size(dealer, taker, range.first, dealer->parts - range.first);
        dealer->next += range.count;
        return range;
    }
    struct range *again = &dealer->again[dealer->again_count - 1], range = *again;
    range.count = choose_size(dealer, taker, again->first, again->count);
    again->first += range.count;
    again->count -= range.count;
    dealer->again_count -= again->count == 0;
    return range;
}

enum run_state dealer_deal(struct dealer *dealer)
{
    if (dealer_state(dealer) != RUN_CAN_SPLIT)
        return dealer_state(dealer);
    struct run *run = &dealer->run;
    uint32_t number = dealer->idle[--dealer->idle_count];
    struct taker *taker = &dealer->takers[number];
    for (uint32_t i = 0; thread_is_lost(taker->thread) && i < dealer->taker_count; i++) // while it had no range
        taker->thread = dealer->takers[i].thread;
    struct range range = taker->range = cut_range(dealer, taker);
    struct envelope *commission = run_new_commission(run, taker->thread);
    *NOTE(struct range_order, commission) =
        (struct range_order){dealer->indices.first, dealer->indices.step, range.first, range.count, number, 0};

    function_begin(run->input->step->branches->split, run->input);
    dealer->prepare(dealer, commission);
    if (observing)
        commission->cause = taker->range.cause = dealer->last_split =
            function_observe((struct event){.bytes = token_measure(commission->token).bytes,
                                            .cause = dealer->last_split ? dealer->last_split : run->input->cause,
                                            .second_cause = dealer->last_merge});
    bool is_prepared = function_end();
    if (observing && range.losses)
        commission->cause = observe_mark(MARK_RETRY, run->station->node, commission->cause, range.first);
    taker->dealt_at = clock_ns();
    if (is_prepared)
        send_to_thread(commission);
    else
        bury(commission);
    return dealer_state(dealer);
}

static void learn_pace(struct taker *taker, uint64_t working_ns)
{
    uint64_t count = taker->range.count, away_ns = clock_ns() - taker->dealt_at;
    double parts_per_ns = (double)count / (double)MAX(working_ns, 1000);
    uint64_t trip_ns = away_ns > working_ns ? away_ns - working_ns : 0;
    // A taker that had to wait for a CPU has not shown how long a trip takes.
    double shortest_ns = (double)MAX(SHORTEST_NS, MIN(TRIPS_PER_RANGE * trip_ns, 10 * SHORTEST_NS));
    taker->least = (uint64_t)(parts_per_ns * shortest_ns);
    taker->most = MAX(MIN(MAX(taker->most, GROWTH * count), (uint64_t)(parts_per_ns * LONGEST_NS)), taker->weight);
}

enum run_state dealer_take_report(struct dealer *dealer, struct envelope *report)
{
    struct run *run = &dealer->run;
    struct range_order order = *NOTE(struct range_order, report);
    struct taker *taker = &dealer->takers[order.taker];
    if (!run->has_failed) {
        size_t bytes = observing ? token_measure(report->token).bytes : 0;
        function_begin(run->input->step->branches->merge, run->input);
        if (dealer->unload)
            dealer->unload(dealer, report);
        tree_add(&dealer->tree, (struct tree_block){.first = order.first, .size = order.count, .value = report->token});
        report->token = NULL;
        if (observing)
            dealer->last_merge = function_observe((struct event){
                .role = ROLE_COMBINE, .bytes = bytes, .cause = report->cause, .second_cause = dealer->last_merge});
        run->has_failed |= !function_end();
        learn_pace(taker, order.microseconds * 1000ULL);
    }
    taker->range.count = 0;
    dealer->idle[dealer->idle_count++] = order.taker;
    envelope_free(report);
    return dealer_state(dealer);
}

static void deal_again(struct dealer *dealer, struct range range)
{
    dealer->again = reallocate(dealer->again, dealer->again_count + 1, sizeof *dealer->again);
    dealer->again[dealer->again_count++] = range;
}

void dealer_take_back(struct dealer *dealer)
{
    for (uint32_t i = 0; i < dealer->taker_count; i++) {
        struct range range = dealer->takers[i].range;
        if (range.count && run_count_loss(&dealer->run, &range.losses))
            deal_again(dealer, range);
    }
    dealer->taker_count = dealer->idle_count = 0;
    dealer->total_weight = 0;
}

void *dealer_collapse(struct dealer *dealer, void *into)
{
    struct run *run = &dealer->run;
    if (!dealer->tree.count)
        return into;
    function_begin(run->input->step->branches->merge, run->input);
    into = tree_collapse(&dealer->tree, into);
    if (observing)
        run->input->cause = function_observe((struct event){.role = ROLE_COMBINE, .cause = dealer->last_merge});
    run->has_failed |= !function_end();
    return into;
}

static int compare_ranges(const void *a, const void *b)
{
    uint64_t left = ((const struct range *)a)->first, right = ((const struct range *)b)->first;
    return (left > right) - (left < right);
}

// All that is not in the tree, in order. The caller frees it.
static struct range *list_undone(const struct dealer *dealer, size_t *count)
{
    struct range *ranges = allocate_zeroed((size_t)dealer->taker_count + dealer->again_count + 1, sizeof *ranges);
    *count = 0;
    for (uint32_t i = 0; i < dealer->taker_count; i++)
        if (dealer->takers[i].range.count)
            ranges[(*count)++] = dealer->takers[i].range;
    for (uint32_t i = 0; i < dealer->again_count; i++)
        ranges[(*count)++] = dealer->again[i];
    qsort(ranges, *count, sizeof *ranges, compare_ranges);
    return ranges;
}

void dealer_list_done(const struct dealer *dealer, void (*see)(void *context, uint64_t first, uint64_t count),
                      void *context)
{
    size_t count;
    struct range *undone = list_undone(dealer, &count);
    undone[count++] = (struct range){.first = dealer->next};
    for (uint64_t i = 0, first = 0; i < count; first = undone[i].first + undone[i].count, i++)
        if (undone[i].first > first)
            see(context, first, undone[i].first - first);
    free(undone);
}

void dealer_save(const struct dealer *dealer, struct writer *out)
{
    size_t count;
    struct range *undone = list_undone(dealer, &count);
    put_number(out, (uint64_t)dealer->indices.first);
    put_number(out, (uint64_t)dealer->indices.step);
    put_number(out, dealer->parts);
    put_number(out, dealer->next);
    put_number(out, count);
    for (size_t i = 0; i < count; i++) {
        put_number(out, undone[i].first);
        put_number(out, undone[i].count);
    }
    free(undone);
    put_number(out, dealer->tree.count);
    for (const struct tree_block *block = dealer->tree.blocks;
         block && block < dealer->tree.blocks + dealer->tree.count; block++) {
        put_number(out, block->first);
        put_number(out, block->size);
        put_token(out, block->value);
    }
}

void dealer_load(struct dealer *dealer, struct reader *in, const cap_rt_type *partial_type)
{
    dealer->indices.first = (long long)get_number(in);
    dealer->indices.step = (long long)get_number(in);
    dealer->parts = get_number(in);
    dealer->next = get_number(in);
    for (uint64_t count = get_number(in); count > 0 && !in->is_bad; count--) {
        struct range range = {.first = get_number(in)};
        range.count = get_number(in);
        deal_again(dealer, range);
    }
    for (uint64_t count = get_number(in); count > 0 && !in->is_bad; count--) {
        struct tree_block block = {.first = get_number(in)};
        block.size = get_number(in);
        block.value = get_token(in, partial_type);
        tree_add(&dealer->tree, block);
    }
}

void dealer_close(struct dealer *dealer)
{
    tree_close(&dealer->tree);
    free(dealer->takers);
    free(dealer->idle);
    free(dealer->again);
}
