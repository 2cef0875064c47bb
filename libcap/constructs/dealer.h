// The home of a `reduce` or `parallel for`. It deals ranges of parts to threads, one commission at a time to each, and
// folds the partial results that they report.
//
// A thread's ranges start at one part and grow fourfold, since nothing is known of their cost. Then each is half of
// that thread's share of what is left. So there are few, and the last are short.
#pragma once

#include "schedule/run.h"
#include "tree.h"

// In the note of a commission, and of its report.
struct range_order {
    long long first_index, step; // of the construct's header, not of this range
    uint64_t first, count;       // in parts
    uint32_t taker;
    uint32_t microseconds; // that the taker needed
};

struct range {
    uint64_t first, count;
    uint16_t losses;
    event_id cause;
};

struct taker {
    uint32_t thread;
    uint32_t weight;    // how many threads work for it
    struct range range; // empty while it is idle
    uint64_t dealt_at;
    uint64_t most, least; // parts in its next range
};

struct dealer {
    struct run run;
    // Fills a commission in, and takes what is not the partial result out of a report. Either may fail the call.
    void (*prepare)(struct dealer *dealer, struct envelope *commission);
    void (*unload)(struct dealer *dealer, struct envelope *report);
    cap_rt_range indices;
    uint64_t parts, next;
    struct tree tree;
    struct taker *takers;
    uint32_t *idle;
    uint32_t taker_count, idle_count;
    uint64_t total_weight;
    struct range *again; // dealt before any new one
    uint32_t again_count;
    event_id last_split, last_merge;
};

// Once the caller has set `prepare`, `indices`, `parts` and the tree's rules. The last one added is dealt to first.
void dealer_add_taker(struct dealer *dealer, uint32_t thread, uint32_t weight, uint64_t first_size);

// RUN_DONE comes when all ranges are in the tree, or the run has failed and all are back.
enum run_state dealer_state(struct dealer *dealer);
enum run_state dealer_deal(struct dealer *dealer);
enum run_state dealer_take_report(struct dealer *dealer, struct envelope *report);

// Puts the ranges under way aside to be dealt again, and forgets the takers.
void dealer_take_back(struct dealer *dealer);

// Folds the tree into `into`, as a function of the call.
void *dealer_collapse(struct dealer *dealer, void *into);

// Calls `see` for each stretch of parts that is in the tree, in order.
void dealer_list_done(const struct dealer *dealer, void (*see)(void *context, uint64_t first, uint64_t count),
                      void *context);

void dealer_save(const struct dealer *dealer, struct writer *out);
void dealer_load(struct dealer *dealer, struct reader *in, const cap_rt_type *partial_type);
void dealer_close(struct dealer *dealer);
