// Each bottleneck gets its own sentence. The runs are made up, because a loaded machine cannot fill its CPUs to order.
#include "check.h"
#include "map/options.h"
#include "map/sample.h"
#include "report/verdict.h"

#include <stdlib.h>

enum { SECOND = 1000000000, LEAF = 0, MERGE = 1 };
enum { MAIN = 1, SERVER = 2, BOSS = 9 }; // nodes of the sample program; odd servers are in process B

struct load {
    uint32_t thread, function;
    double busy, blocked; // shares of the run
    uint64_t runs;
};

static double queued;       // each thread's share of the run spent waiting for a CPU
static double balanced = 1; // what a replay with [*] gives

// `path` is the critical path's share of the run. Each of the two processes has one CPU.
static bool is_diagnosed(const char *sentence, double path, const struct load loads[])
{
    struct tally tallies[2][8], all[8], threads[32] = {0}, on_path[2] = {{.busy = 1}};
    struct recording processes[2] = {{.head.cpu_count = 1, .tallies = tallies[0]},
                                     {.head.cpu_count = 1, .tallies = tallies[1]}};
    struct usage usages[2] = {0};
    struct run run = {.usages = usages,
                      .duration = SECOND,
                      .recorded = SECOND,
                      .callers.in_calls = SECOND,
                      .cpus = 2,
                      .process_count = 2,
                      .processes = processes,
                      .tallies = all,
                      .threads = threads};
    for (const struct load *load = loads; load->thread; load++) {
        struct tally tally = {load->thread,
                              load->function,
                              load->runs ? load->runs : 100,
                              0,
                              load->busy * SECOND,
                              (load->busy - load->blocked - queued) * SECOND,
                              load->blocked * SECOND};
        int process = layout.nodes[load->thread].process;
        all[run.tally_count++] = tallies[process][processes[process].head.tally_count++] = threads[load->thread] =
            tally;
        tally_add(&run.total, &tally);
        run.busiest = work_of(&tally) > work_of(&threads[run.busiest]) ? load->thread : run.busiest;
    }
    struct analysis analysis = {.predictions = {{1, 2, 2}, {2, 1, 1}, {4, 1, 0.5}},
                                .prediction_count = 3,
                                .replayed = 1,
                                .balanced = balanced,
                                .crowded = run.busiest,
                                .path_length = path * SECOND,
                                .path_functions = on_path};
    char *found = find_bottleneck(&run, &analysis);
    bool matches = strstr(found, sentence);
    if (!matches)
        fprintf(stderr, "found instead: %s\n", found);
    free(found);
    return matches;
}

#define DIAGNOSED(sentence, path, ...) CHECK(is_diagnosed(sentence, path, (const struct load[]){__VA_ARGS__, {0}}))
#define EVERY_SERVER(...)                                                                          \
    {SERVER, LEAF, __VA_ARGS__}, {SERVER + 1, LEAF, __VA_ARGS__}, {SERVER + 2, LEAF, __VA_ARGS__}, \
    {                                                                                              \
        SERVER + 3, LEAF, __VA_ARGS__                                                              \
    }

static void each_cause_is_named(void)
{
    balanced = 0.5;
    DIAGNOSED("Server[3] was busy 90% of the time and the others 10%", 0.1, {SERVER, LEAF, 0.3, 0, 0},
              {SERVER + 3, LEAF, 0.9, 0, 0});
    balanced = 1;
    DIAGNOSED("Main was busy 95% of the time, mostly in the merge add", 0.1, {MAIN, MERGE, 0.95, 0, 0},
              EVERY_SERVER(0.1, 0, 0));
    DIAGNOSED("The slowest stage was Work on Farm.Boss (busy 95% of the time)", 0.1, {BOSS, LEAF, 0.95, 0, 0},
              EVERY_SERVER(0.1, 0, 0));
    DIAGNOSED("Process B kept its CPU busy 98% of the time and the other 30%", 0.1, {SERVER, LEAF, 0.3, 0, 0},
              {SERVER + 1, LEAF, 0.49, 0, 0}, {SERVER + 3, LEAF, 0.49, 0, 0});
    DIAGNOSED("computing is the limit: 4 CPUs, with threads to match, would be about 2.0 times", 0.1,
              EVERY_SERVER(0.48, 0, 0));
    DIAGNOSED("A function took only 100 ns", 0.1, EVERY_SERVER(0.1, 0, 1000000));
    DIAGNOSED("one another took 90% of the time, most of it in Work", 0.9, EVERY_SERVER(0.23, 0, 0));
    DIAGNOSED("Functions spent 90% of their time blocked", 0.1, EVERY_SERVER(1, 0.9, 0));
    DIAGNOSED("No thread was busy more than 20% of the time", 0.1, EVERY_SERVER(0.2, 0, 0));
    DIAGNOSED("No single cause", 0.1, EVERY_SERVER(0.35, 0, 0));
    queued = 0.75;
    DIAGNOSED("got only 30% of the CPUs' time: other programs", 0.1, EVERY_SERVER(0.9, 0, 0));
}

int main(void)
{
    static struct function functions[] = {{.kind = FUNCTION_LEAF, .name = "Work"},
                                          {.kind = FUNCTION_MERGE, .name = "add"}};
    use_sample_program();
    program.functions = functions;
    program.function_count = 2;
    options.threads = 1;
    options.processes = 2;
    layout_prepare(0, 2);
    layout_freeze();
    RUN(each_cause_is_named);
    return checks_done();
}
