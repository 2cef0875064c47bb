// A construct whose split is `on` another thread. The home merges, and its one commission takes the input to a guest
// that splits. Each merged part goes on to the guest as a credit. The home's letters follow those credits in order, so
// the guest always knows exactly which parts the result holds.

#include "kinds.h"
#include "merger.h"
#include "schedule/saving.h"
#include "splitter.h"

enum { LETTER_RESTART, LETTER_SAVE, LETTER_LOAD };

struct splitting_order {
    uint16_t round;
    bool is_resumed; // LETTER_LOAD follows
};

struct merging_half {
    struct run run;
    struct merger merger;
    uint32_t split_thread;
};

struct splitting_half {
    struct run run;
    struct splitter splitter;
    bool awaits_load;
};

// The home

static struct merging_half *as_merging(struct run *run)
{
    return (struct merging_half *)run;
}

// These envelopes outlast the parts, so they have the input's stamp.
static void send_to_splitter(struct run *run, struct envelope *envelope, bool is_resumed)
{
    *NOTE(struct splitting_order, envelope) = (struct splitting_order){run->round, is_resumed};
    envelope->round = run->input->round;
    envelope->depth = run->input->depth;
    send_to_thread(envelope);
}

static void send_letter(struct run *run, int topic, bytes_token *bytes)
{
    struct envelope *letter = run_new_letter(run, as_merging(run)->split_thread, topic);
    letter->token = bytes;
    note_of(letter)->payload = PAYLOAD_BYTES;
    send_to_splitter(run, letter, false);
}

static uint32_t find_split_thread(struct run *run)
{
    const cap_rt_construct *construct = construct_of(run);
    if (construct->flags & cap_rt_split_here)
        return run->station->sender;
    if (reads_changed_global(run->input, run->input->step, cap_rt_read_en_route, run->station->node))
        return NO_NODE;
    struct address address = walk_path(run->input, construct->hops, construct->hop_count);
    if (!address.to_any)
        return address.to;
    // The guest stays for the whole run, so successive runs take the threads of the array in turn.
    static atomic_uint turn;
    struct group array = array_at(address.to);
    uint32_t count = MAX(array.count, 1), index = (uint32_t)vary(atomic_fetch_add(&turn, 1), count);
    for (uint32_t tries = 0; tries < count && thread_is_lost(array.first + index % count); tries++)
        index++;
    return array.first + index % count;
}

static enum run_state start_merging(struct run *run, struct reader *saved)
{
    uint32_t thread = as_merging(run)->split_thread = find_split_thread(run);
    if (thread == NO_NODE || !(saved || run_make_result(run)))
        return run_give_up(run);
    if (construct_of(run)->retry) // The guest does the counting.
        run_allow_retries(run, UINT16_MAX);
    struct envelope *commission = run_new_commission(run, thread);
    commission->token = run->input->token;
    commission->cause = run->input->cause;
    run->input->token = NULL;
    send_to_splitter(run, commission, saved);
    if (saved) {
        bytes_token *rest = cap_rt_new(&bytes_type);
        cap_rt_assign_array(&rest->bytes, &byte_element, saved->at, unread(saved));
        send_letter(run, LETTER_LOAD, rest);
    }
    return RUN_WAITS;
}

static void send_credit(struct run *run, struct envelope *part)
{
    cap_delete(part->token);
    part->token = NULL;
    part->kind = ENVELOPE_CREDIT;
    part->step = run->has_failed ? NULL : part->step;
    part->to = as_merging(run)->split_thread;
    part->to_any = false;
    send_to_thread(part);
}

static enum run_state take_part_or_report(struct run *run, struct envelope *envelope)
{
    if (envelope->kind != ENVELOPE_REPORT) {
        merger_take(&as_merging(run)->merger, run, envelope, send_credit);
        return RUN_WAITS;
    }
    run->input->peak_kib = MAX(run->input->peak_kib, envelope->peak_kib);
    run->input->cause = envelope->cause;
    envelope_free(envelope);
    return RUN_DONE;
}

static enum run_state restart_merging(struct run *run)
{
    merger_forget_early(&as_merging(run)->merger);
    send_letter(run, LETTER_RESTART, NULL);
    return RUN_WAITS;
}

static void save_merging(struct run *run)
{
    struct writer out;
    save_heading(&out, run);
    send_letter(run, LETTER_SAVE, bytes_written(&out));
}

static void close_merging(struct run *run)
{
    merger_close(&as_merging(run)->merger, run);
}

// The guest

static struct splitting_half *as_splitting(struct run *run)
{
    return (struct splitting_half *)run;
}

static enum run_state splitting_state(struct run *run)
{
    return as_splitting(run)->awaits_load && !run->has_failed ? RUN_WAITS
                                                              : splitter_state(&as_splitting(run)->splitter, run);
}

static enum run_state start_splitting(struct run *run, struct reader *unused)
{
    (void)unused;
    struct splitting_half *half = as_splitting(run);
    struct splitting_order order = *NOTE(struct splitting_order, run->input);
    half->awaits_load = order.is_resumed;
    if (!splitter_open(&half->splitter, run, order.is_resumed))
        return run_give_up(run);
    half->splitter.home = run->input->home;
    half->splitter.number = run->input->run;
    run->round = order.round;
    return splitting_state(run);
}

static enum run_state split_apart(struct run *run)
{
    return splitter_split(&as_splitting(run)->splitter, run);
}

static void finish_saving(struct run *run, const bytes_token *heading)
{
    struct writer out;
    writer_open(&out);
    put_bytes(&out, heading->bytes.cap_data_, heading->bytes.cap_count_);
    splitter_save(&as_splitting(run)->splitter, run, &out);
    save_ending(&out, run);
}

static enum run_state take_credit_or_letter(struct run *run, struct envelope *envelope)
{
    struct splitter *splitter = &as_splitting(run)->splitter;
    if (envelope->round < run->input->round) { // A late credit for an abandoned run that had the same number.
        envelope_free(envelope);
        return splitting_state(run);
    }
    if (envelope->kind == ENVELOPE_CREDIT) {
        run->has_failed |= !envelope->step;
        splitter_release(splitter, run, envelope);
        return splitting_state(run);
    }
    if (note_of(envelope)->topic == LETTER_RESTART) {
        run->round = NOTE(struct splitting_order, envelope)->round;
        splitter_restart(splitter, run);
    } else if (note_of(envelope)->topic == LETTER_LOAD) {
        struct reader saved = read_bytes(envelope->token);
        splitter_load(splitter, run, &saved);
        as_splitting(run)->awaits_load = false;
    } else if (!run->has_failed) {
        finish_saving(run, envelope->token);
    }
    envelope_free(envelope);
    return splitting_state(run);
}

static void close_splitting(struct run *run)
{
    splitter_close(&as_splitting(run)->splitter);
}

static const struct construct_kind splitting_kind = {
    .size = sizeof(struct splitting_half),
    .gets_letters = true,
    .start = start_splitting,
    .split = split_apart,
    .take = take_credit_or_letter,
    .close = close_splitting,
};

const struct construct_kind apart_kind = {
    .size = sizeof(struct merging_half),
    .guest = &splitting_kind,
    .start = start_merging,
    .take = take_part_or_report,
    .restart = restart_merging,
    .save = save_merging,
    .close = close_merging,
};
