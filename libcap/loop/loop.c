#include "loop.h"

#include "base/sync.h"
#include "constructs/dealer.h"
#include "map/options.h"
#include "schedule/saving.h"
#include "sections.h"
#include "tokens/array.h"

// A loop that has run before starts with ranges of about this long.
enum { FIRST_RANGE_NS = 1000000 };

struct loop_run {
    struct dealer dealer;
    const struct loop_work *work;
    bytes_token *constants;
    bool always_copies;
    uint64_t busy_ns, parts_timed;
};

static struct group loop_array(void)
{
    return layout.nodes[program.loops.root].groups[0];
}

// The caller frees the nodes.
static struct loop_threads threads_in(int process)
{
    struct group array = loop_array();
    uint32_t *nodes = allocate_zeroed(array.count, sizeof *nodes), count = 0;
    for (uint32_t node = array.first; node < array.first + array.count; node++)
        if (layout.nodes[node].process == process)
            nodes[count++] = node;
    return (struct loop_threads){nodes, count};
}

static struct loop_threads at_home;

static void find_threads_at_home(void)
{
    at_home = threads_in(USER_PROCESS);
}

struct loop_threads loop_threads_at_home(uint32_t *all)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_threads_at_home);
    *all = loop_array().count;
    return at_home;
}

static struct stretch stretch_of(struct envelope *commission)
{
    const struct range_order *order = NOTE(struct range_order, commission);
    return (struct stretch){order->first, order->first + order->count};
}

// The taker

static struct stolen_run run_on_this_process(struct run *run, const struct loop_work *work)
{
    struct loop_threads threads =
        options.seeded ? (struct loop_threads){&run->station->node, 1} : threads_in(layout.self);
    struct stolen_run done = loop_run_stealing(work, stretch_of(run->input),
                                               (struct loop_threads){threads.nodes, MAX(threads.count, 1)}, run->input);
    if (!options.seeded)
        free((void *)threads.nodes);
    return done;
}

static struct stolen_run run_on_copies(struct run *run)
{
    struct copied_range range;
    struct stolen_run done = {0};
    if (range_open(&range, run->input->step, run->input->token, stretch_of(run->input)))
        done = run_on_this_process(run, &range.work);
    if (done.is_whole) {
        struct writer runs;
        writer_open(&runs);
        range_put_runs(&range, stretch_of(run->input), &runs);
        bytes_token *reply = bytes_written(&runs);
        if (done.partial)
            cap_rt_move(&reply->more, &done.partial->more);
        cap_delete(done.partial);
        done.partial = reply;
    }
    range_close(&range);
    return done;
}

static enum run_state run_range(struct run *run, struct reader *unused)
{
    (void)unused;
    struct envelope *commission = run->input;
    uint64_t start = clock_ns();
    function_begin(commission->step->whole, commission);
    struct stolen_run done = commission->token
                                 ? run_on_copies(run)
                                 : run_on_this_process(run, call_attachments[commission->call % MAX_CALLS]);
    if (observing && !done.end)
        done.end = function_observe((struct event){.role = ROLE_RANGE, .cause = commission->cause});
    run->has_failed = !function_end() || !done.is_whole;
    run->result = done.partial;
    commission->cause = done.end;
    NOTE(struct range_order, commission)->microseconds = (uint32_t)MIN((clock_ns() - start) / 1000, UINT32_MAX);
    // The header's step has served, and the home wants to know what the iterations alone cost.
    NOTE(struct range_order, commission)->step = (long long)done.busy_ns;
    return RUN_DONE;
}

static const struct construct_kind loop_range_kind = {.size = sizeof(struct run), .start = run_range};

// The home

static struct loop_run *as_loop(struct run *run)
{
    return (struct loop_run *)run;
}

static int process_for_copies(uint32_t thread)
{
    return options.seeded ? layout.nodes[thread].mapped_process : layout.nodes[thread].process;
}

static void add_sections(struct dealer *dealer, struct envelope *commission)
{
    struct loop_run *loop = as_loop(&dealer->run);
    note_of(commission)->payload = PAYLOAD_BYTES;
    if (loop->always_copies || process_for_copies(commission->to) != USER_PROCESS)
        commission->token = request_make(loop->work, stretch_of(commission), &loop->constants);
}

static void write_sections(struct dealer *dealer, struct envelope *report)
{
    struct loop_run *loop = as_loop(&dealer->run);
    bytes_token *reply = report->token;
    loop->busy_ns += (uint64_t)NOTE(struct range_order, report)->step;
    loop->parts_timed += NOTE(struct range_order, report)->count;
    if (!reply)
        return;
    struct reader runs = read_bytes(reply);
    runs_apply(loop->work, &runs);
    array_release(&reply->bytes);
    if (!loop->work->partial_size) {
        cap_delete(reply);
        report->token = NULL;
    }
}

// Under a seed each thread takes ranges by itself.
static void find_loop_takers(struct loop_run *loop)
{
    struct group array = loop_array();
    uint32_t *weights = allocate_zeroed((size_t)layout.process_count, sizeof *weights);
    float part_ns = PEEK(loop->work->step->iteration_ns) * (float)loop->work->part_length;
    uint64_t known = part_ns > 0 ? MIN((uint64_t)(FIRST_RANGE_NS / part_ns), loop->dealer.parts / array.count) : 0;
    for (uint32_t node = array.first; node < array.first + array.count; node++)
        if (!thread_is_lost(node))
            weights[layout.nodes[node].process]++;
    uint32_t *firsts = allocate_zeroed((size_t)layout.process_count, sizeof *firsts);
    for (uint32_t node = array.first + array.count; node-- > array.first;) {
        int process = layout.nodes[node].process;
        if (process >= 0 && options.seeded)
            dealer_add_taker(&loop->dealer, node, 1, 1);
        else if (process >= 0)
            firsts[process] = node + 1;
    }
    // The user process is dealt to last, since its range may keep this thread from a CPU.
    for (int process = 0; process < layout.process_count; process++)
        if (firsts[process])
            dealer_add_taker(&loop->dealer, firsts[process] - 1, MAX(weights[process], 1),
                             MAX(known, 1) * MAX(weights[process], 1));
    if (!loop->dealer.taker_count) // This fails the call with the cause.
        dealer_add_taker(&loop->dealer, array.first, 1, 1);
    free(firsts);
    free(weights);
}

static enum run_state conclude_loop(struct run *run, enum run_state state)
{
    struct loop_run *loop = as_loop(run);
    bytes_token *partial = state == RUN_DONE && !run->has_failed ? dealer_collapse(&loop->dealer, NULL) : NULL;
    if (partial)
        partial_apply(loop->work, partial->more.cap_data_);
    cap_delete(partial);
    if (state == RUN_DONE && loop->parts_timed)
        POKE(program.steps[run->input->step->number].iteration_ns,
             (float)(loop->busy_ns + 1) / (float)(loop->parts_timed * loop->work->part_length));
    return state;
}

static enum run_state start_loop(struct run *run, struct reader *saved)
{
    struct loop_run *loop = as_loop(run);
    const struct loop_work *work = loop->work = call_attachments[run->input->call % MAX_CALLS];
    loop->dealer.prepare = add_sections;
    loop->dealer.unload = write_sections;
    loop->dealer.parts = work->parts;
    loop->dealer.tree = partial_tree(work);
    if (work->loop->flags & cap_rt_loop_retries && !run_allow_retries(run, work->retries))
        return run_give_up(run);
    // A range that is run again must find what it reads as it was.
    loop->always_copies =
        run->tries && (layout.mapped_process_count > 1 || options.checkpoint) && work_overwrites_input(work);
    if (saved) {
        dealer_load(&loop->dealer, saved, &bytes_type);
        runs_apply(work, saved);
        run_check_loaded(run, saved);
    }
    find_loop_takers(loop);
    return conclude_loop(run, dealer_state(&loop->dealer));
}

static enum run_state deal_iterations(struct run *run)
{
    return conclude_loop(run, dealer_deal(&as_loop(run)->dealer));
}

static enum run_state take_iterations(struct run *run, struct envelope *report)
{
    return conclude_loop(run, dealer_take_report(&as_loop(run)->dealer, report));
}

static enum run_state restart_loop(struct run *run)
{
    dealer_take_back(&as_loop(run)->dealer);
    find_loop_takers(as_loop(run));
    return conclude_loop(run, dealer_state(&as_loop(run)->dealer));
}

struct outputs_saver {
    const struct loop_work *work;
    struct writer *out;
};

static void save_outputs(void *context, uint64_t first, uint64_t count)
{
    const struct outputs_saver *saver = context;
    runs_put_written(saver->work, (struct stretch){first, first + count}, saver->out);
}

static void save_loop(struct run *run)
{
    struct writer out;
    save_heading(&out, run);
    put_token(&out, NULL);
    dealer_save(&as_loop(run)->dealer, &out);
    dealer_list_done(&as_loop(run)->dealer, save_outputs, &(struct outputs_saver){as_loop(run)->work, &out});
    runs_put_end(&out);
    save_ending(&out, run);
}

static void close_loop(struct run *run)
{
    dealer_close(&as_loop(run)->dealer);
    cap_delete(as_loop(run)->constants);
}

const struct construct_kind loop_kind = {
    .size = sizeof(struct loop_run),
    .guest = &loop_range_kind,
    .start = start_loop,
    .split = deal_iterations,
    .take = take_iterations,
    .restart = restart_loop,
    .save = save_loop,
    .close = close_loop,
};
