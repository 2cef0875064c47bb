// A run is one execution of a construct. It lives on one thread, its home, so it needs no lock. It may commission other
// threads with some of its work, which they do as guest runs. Each kind of construct gives a table of operations.
#pragma once

#include "function.h"
#include "interpreter.h"

enum run_state { RUN_WAITS, RUN_CAN_SPLIT, RUN_DONE };

// Each kind's own structure begins with this, and is zero at the start.
struct run {
    const struct construct_kind *kind;
    struct station *station;
    struct envelope *input;            // at the construct's step, or the commission. It goes on with the result.
    const cap_rt_construct *construct; // these two: the input's, at hand
    call_id call;
    void *result;
    struct run *next_ready, *next_guest;
    uint32_t number;
    uint32_t tries; // with `retry`, how many times a part may start; otherwise 0
    uint16_t round; // these two: of its parts
    uint8_t depth;
    bool is_ready, has_failed;
    bool depends_on_counts; // its header or split has used cap_count, so its parts suit only arrays of these sizes
};

// Only `start` and `take` are needed. After RUN_DONE a run may still be asked to split once.
struct construct_kind {
    size_t size;
    const struct construct_kind *guest; // what its commissions start
    bool gets_letters;
    enum run_state (*start)(struct run *run, struct reader *saved); // `saved` is what `save` wrote, or NULL
    enum run_state (*split)(struct run *run);
    enum run_state (*take)(struct run *run, struct envelope *envelope); // anything addressed to it
    enum run_state (*restart)(struct run *run); // its parts have been abandoned, and `round` is new
    enum run_state (*cancel)(struct run *run);  // its call has failed, and it may be waiting for what will never come
    enum run_state (*tick)(struct run *run);    // see run_request_tick
    void (*save)(struct run *run);              // calls save_ending, then or later (saving.h)
    void (*close)(struct run *run);             // frees what it holds, which is more if it has been abandoned
};

// By `enum form`. Their owners fill it.
extern const struct construct_kind *construct_kinds[FORM_COUNT];

// What the caller gives a construct that starts in the user process, by the call's slot: a site, or a loop's work.
extern void *call_attachments[MAX_CALLS];

// For the station

void run_start(struct station *station, struct envelope *input);
void run_take(struct station *station, struct envelope *envelope);
void guest_take(struct station *station, struct envelope *envelope);

// For visit_threads

void station_sweep(struct station *station);        // drops the runs that have been abandoned
void station_restart(struct station *station);      // restarts those whose parts have
void station_free_waiters(struct station *station); // of calls that have failed
void station_save(struct station *station);         // saves the runs that are all of their call, if it is wanted

// Calls `see` with the input of each run.
void station_list_envelopes(struct station *station, void (*see)(struct envelope *envelope));

// For the kinds

static inline const cap_rt_construct *construct_of(const struct run *run)
{
    return run->construct;
}

// Whether `split` may go on at once, which is cheaper than being called again.
static inline bool run_may_split_again(const struct run *run)
{
    if (run->next_ready || may_be_troubled(run->call) || !pace_has_time())
        return false;
    pace_adopt_float_mode(run->input->float_mode);
    return true;
}

// The next part for `take`, if it may go on at once, for the same reason.
static inline struct envelope *run_next_part(const struct run *run)
{
    struct envelope *part = may_be_troubled(run->call) ? NULL : take_waiting_part(run->number, run->call);
    if (part)
        pace_adopt_float_mode(part->float_mode);
    return part;
}

// Evaluates the construct's result. Returns false if that has failed the call.
bool run_make_result(struct run *run);

// Evaluates a counted header. Returns false if that has failed the call.
bool run_read_range(struct run *run, cap_rt_range *range);

// Makes the run one that sends its parts out again, up to `retries` times. Returns false if that has failed the call.
bool run_allow_retries(struct run *run, long long retries);

// The same from the construct's own `retry`, if it has one.
bool run_read_retry(struct run *run);

// Counts a loss against a part. If that is one too many, fails the call and returns false.
bool run_count_loss(struct run *run, uint16_t *losses);

// These make an envelope that comes back to the run. A part has the input's scope, and is at `step`.
struct envelope *run_new_part(struct run *run, const struct step *step, void *token);
struct envelope *run_new_commission(struct run *run, uint32_t thread);
struct envelope *run_new_letter(struct run *run, uint32_t thread, int topic);

// Has `tick` called in a while.
void run_request_tick(struct run *run);

// Fails the run's call. Gives the state of a run that has sent nothing out.
#define run_fail(run, ...) (fail_call_at((run)->input, cap_failed, __VA_ARGS__), run_give_up(run))

static inline enum run_state run_give_up(struct run *run)
{
    run->has_failed = true;
    return RUN_DONE;
}
