// The program's tables, linked: every operation, step and function has the same number in each process of one
// executable.
#pragma once

#include <cap/abi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum function_kind { FUNCTION_LEAF, FUNCTION_SPLIT, FUNCTION_MERGE };

// A place where the program's own code runs: a leaf, hook or loop body, or a split or merge of one construct.
struct function {
    uint32_t number; // its position in program.functions
    enum function_kind kind;
    const char *name;                  // "WorkerT::Square", "next_item", "void split"
    const cap_rt_operation *operation; // the leaf itself, or the operation that holds the construct
    int line;
    bool has_no_thread;    // it runs wherever the work is, so cap_self is not for it
    _Atomic uint32_t cost; // how many nanoseconds it has lately taken in this process, 0 until it has run
    atomic_bool blocks;    // it has lately slept
    atomic_bool sets_float_mode;
};

// A branch of a construct, or a source of a collective.
struct branch {
    cap_rt_branch source;
    const struct step *first;
    struct function *split, *merge;
};

// What a thread does with a token that arrives at a step.
enum arrival { ARRIVAL_NONE, ARRIVAL_LEAF, ARRIVAL_CONSTRUCT, ARRIVAL_PART, ARRIVAL_MEMBER };

// The kinds of construct. Each has a table of operations (schedule/run.h).
enum form { FORM_FARM, FORM_APART, FORM_REDUCE, FORM_LOOP, FORM_TEAM, FORM_EVERY_THREAD, FORM_DEEP_CALL, FORM_COUNT };

enum { READ_PLACES = cap_rt_read_in_merge + 1 };

// A step of the generated table, with its references resolved, or one that linking has added.
struct step {
    cap_rt_step source;
    uint32_t number; // its position in program.steps
    uint8_t arrival, form;
    const struct operation *owner;
    const struct operation *callee;
    struct function *leaf; // the callee's, unless it is for every thread of an array
    const struct step *next, *other;
    const struct branch *branches; // of a construct or collective; for a join or drop, the one branch that it ends
    const struct step *team;       // the fork, for a collective or a member's last step
    struct function *whole;        // stands for all that a range does, or is an allreduce's combine
    _Atomic(struct reach *) reach; // of a construct, once it has run (constructs/reach.h)
    _Atomic float iteration_ns;    // of a loop, lately, on one thread; 0 until it has run
    _Atomic int even_runs;         // that it may still be cut evenly, before stealing looks at it again
    _Atomic int lead;              // of a short loop (loop/short_loop.c)
    // An ordinary global that the step reads there, and that the user process has changed.
    _Atomic(const cap_rt_global *) changed[READ_PLACES];
};

struct operation {
    const cap_rt_operation *source;
    struct step *first;         // a leaf has steps too, for direct calls: it invokes itself and returns
    const struct step *to_all;  // a leaf's first step in a call with [..]
    const struct step *as_part; // stands for a call of it from so deep that the frames below stay behind
    struct function *leaf;      // NULL for a parallel operation
    const cap_rt_loop *loop;    // if it stands for a `parallel for`
    uint32_t scope_size;
    bool may_retry; // it has a `retry`, or may come to an operation that has
};

enum hook { HOOK_START, HOOK_STOP, HOOK_RESTART, HOOK_COUNT };

struct program {
    cap_rt_instance **instances; // those declared, sorted by name; then the runtime's own
    uint32_t instance_count;
    struct step *steps;
    uint32_t step_count;
    struct function *functions;
    uint32_t function_count;
    cap_rt_shared **shared;
    uint32_t shared_count;
    cap_rt_global **globals;
    uint32_t global_count;
    cap_rt_instance caller, loops; // the second has no type unless there is a `parallel for`
    bool has_retry, has_teams;
    uint64_t fingerprint; // of the types, threads, schedules and ABI
};

extern struct program program;

// Fills `program` from what the constructors registered.
void program_link(void);

const cap_rt_hook *hook_of(const cap_rt_process *type, enum hook hook);

// NULL if the type has no such section.
struct function *hook_function(const cap_rt_process *type, enum hook hook);
