/* The tables that capc writes and libcap reads. Programs do not use this header.
 *
 * A program's macros may take any name that does not begin with cap_, so generated code fills these structures by
 * position, never by member name. Any change here raises cap_rt_abi_version and the library's soname. */
#ifndef cap_rt_abi_h
#define cap_rt_abi_h
#pragma GCC system_header

#include "cap.h"

enum { cap_rt_abi_version = 2 };

/* Tokens */

/* Zeroes the padding of one object, which must not tell a call from its checkpoint. NULL stands for none. */
typedef void cap_rt_clearer(void *object);

/* An open array in a token, or `count` adjacent nested tokens. */
typedef struct {
    size_t offset;
    size_t count; /* 0 for an open array */
    cap_rt_element element;
    cap_rt_clearer *clear_padding; /* of an open array's element */
} cap_rt_field;

/* `token T` comes with `static const cap_rt_type cap_type_T`. Wherever a type is asked for, NULL means `void *`. */
typedef struct cap_rt_type {
    const char *name;
    size_t size, alignment;
    unsigned long long digest; /* of the declaration's C tokens, to tell different builds apart */
    int field_count;           /* 0 if it holds no open array at any depth */
    const cap_rt_field *fields;
    cap_rt_clearer *clear_padding;
} cap_rt_type;

static __inline__ __attribute__((__unused__)) void *cap_rt_settle(const cap_rt_type *cap_type, void *cap_token)
{
    return cap_type->field_count ? cap_rt_own_arrays(cap_token) : cap_token;
}

/* Threads */

enum { cap_rt_single, cap_rt_fixed, cap_rt_open };

typedef struct {
    const char *name;
    const struct cap_rt_process *type;
    int shape; /* cap_rt_single, cap_rt_fixed or cap_rt_open */
    int count; /* of a fixed array */
} cap_rt_member;

/* on_start, on_stop or on_restart */
typedef struct {
    void (*run)(void *self); /* NULL if the type has no such section */
    const char *file;
    int line;
} cap_rt_hook;

typedef struct cap_rt_process {
    const char *name;
    size_t variables_size, variables_alignment; /* the size is 0 if it declares no variable */
    int member_count;                           /* 0 for a real thread */
    const cap_rt_member *members;
    cap_rt_hook on_start, on_stop, on_restart;
} cap_rt_process;

/* The runtime itself makes the last two: the thread `caller`, and the root of `Loop[]`. */
enum { cap_rt_declared, cap_rt_caller, cap_rt_loops };

typedef struct {
    const char *name;
    const cap_rt_process *type;
    unsigned root; /* set by the runtime */
    int kind;
} cap_rt_instance;

enum { cap_rt_no_index, cap_rt_index, cap_rt_any, cap_rt_all };

/* One member of a path, with its index known: in `call`, cap_count and cap_set_count. */
typedef struct {
    int member;   /* its position among the subprocesses */
    int indexing; /* cap_rt_no_index also for the array that ends a cap_count */
    long long index;
} cap_rt_pick;

/* Schedules
 *
 * Each expression becomes a function of a `scope` and the token at hand. The scope is the operation's own structure:
 * its parameters come first, laid out as in its parameter structure, then its loop variables and flow-control slots.
 * The runtime aligns it to 16 bytes, zeroes all but the parameters, and copies it for each part.
 * Any of these functions may call cap_rt_fail, and the call then fails when it has returned. */

typedef long long cap_rt_expression(void *scope, void *token);
typedef void cap_rt_action(void *scope, void *token);

/* As a path's only hop: `caller`, and `member`, whose `index` gives the `thread` of its team's cap_rt_membership. */
enum { cap_rt_hop_caller = -1, cap_rt_hop_member = -2 };

/* One member of a path in a schedule. */
typedef struct {
    int member;
    int indexing;
    cap_rt_expression *index;
} cap_rt_hop;

/* The values of a counted loop: first + k * step for k below count, wrapping as unsigned numbers do.
 * With a step below 1 the count is 0, and the runtime fails the call. */
typedef struct {
    long long first, step;
    unsigned long long count;
} cap_rt_range;

enum { cap_rt_split_function, cap_rt_split_void, cap_rt_split_copy, cap_rt_split_share };

typedef struct {
    int split_kind;
    const char *split_name, *merge_name; /* of the program's functions, or NULL */
    /* Only a `parallel while` heeds `previous` and the result. */
    int (*split)(void *scope, void *input, void *previous, void **part);
    /* NULL for `void`. With `reduce` or `on`, the input is NULL. */
    void (*merge)(void *scope, void *input, void *result, void *part);
    int first_step;
} cap_rt_branch;

/* Each team has one of these in the scope, which the runtime fills for each member. */
typedef struct {
    unsigned thread;
    unsigned private_words[7];
} cap_rt_membership;

enum { cap_rt_parallel_while, cap_rt_indexed, cap_rt_parallel, cap_rt_reduce, cap_rt_team };
enum {
    cap_rt_ordered = 1,
    cap_rt_home_here = 2,
    cap_rt_wants_previous = 4,
    cap_rt_result_is_copy = 8,
    cap_rt_split_elsewhere = 16, /* `on` */
    cap_rt_split_here = 32       /* with that: `on here` */
};

typedef struct {
    int kind, flags;
    cap_rt_expression *window; /* NULL without flow_control */
    size_t slot_offset;        /* where in the scope its `int` cap_fcindexN is, or a team's cap_rt_membership */
    const cap_rt_type *result_type;
    void *(*make_result)(void *scope, void *input); /* NULL unless members are given */
    cap_rt_action *begin;                           /* these three: the header of cap_rt_indexed */
    cap_rt_expression *more;
    cap_rt_action *advance;
    int branch_count;
    const cap_rt_branch *branches;
    cap_rt_expression *retry;                                     /* NULL without `retry` */
    void (*range)(void *scope, void *input, cap_rt_range *range); /* these two: the header of `reduce` and `team` */
    void (*set_index)(void *scope, long long index);
    int hop_count; /* these two: the path after `on`, or a team's, which sees the member's index and the input */
    const cap_rt_hop *hops;
} cap_rt_construct;

/* One source of an `exchange`, or the split and merge of an `allreduce`. */
typedef struct {
    int split_kind;
    const char *split_name, *merge_name;
    const cap_rt_type *part_type;
    void (*split)(void *scope, void *token, void **part); /* in an exchange, the scope is the reader's */
    void (*merge)(void *scope, void *token, void *part);  /* NULL for `void` */
    cap_rt_expression *from;
    cap_rt_action *begin; /* these three: its `indexed` header, whose variable is in the scope, or NULL */
    cap_rt_expression *more;
    cap_rt_action *advance;
    size_t variable_offset, variable_size; /* where in the scope that variable is, or 0 and 0 */
} cap_rt_source;

enum { cap_rt_exchange, cap_rt_allreduce, cap_rt_vote_any, cap_rt_vote_all };
enum { cap_rt_sources_vary = 2 }; /* beside cap_rt_ordered: who reads whom depends on a loop's variable or a hint */

typedef struct {
    int kind, flags;
    int team_step; /* the fork of its team */
    int source_count;
    const cap_rt_source *sources;
    const char *combine_name;
    void (*combine)(void *scope, void *into, void *part);
} cap_rt_collective;

enum {
    cap_rt_step_invoke, /* run `operation` on the thread at `hops`, or on all of them, then go to `next` */
    cap_rt_step_test,   /* go to `next` if `test` gives non-zero, else to `other` */
    cap_rt_step_act,    /* run `action`, which starts or steps a `for` variable, then go to `next` */
    cap_rt_step_fork,   /* run `construct` on the home at `hops`; its result goes to `next` */
    cap_rt_step_join,   /* the end of branch number `other` of the fork at step `next` */
    cap_rt_step_return,
    cap_rt_step_drop,      /* like a join, with the same `next` and `other`, but the token is deleted */
    cap_rt_step_collective /* meet in `collective`, then go to `next`; a vote on `test` goes on as a test does */
};

/* Steps name each other by their positions in the operation's table, which starts at step 0. */
typedef struct {
    int kind, line;
    const cap_rt_type *type; /* of the token that arrives */
    int next, other;
    int hop_count;
    const cap_rt_hop *hops;
    struct cap_rt_operation *operation;
    void (*arguments)(void *scope, void *token, void *parameters); /* NULL if there are none */
    cap_rt_expression *test;
    cap_rt_action *action;
    const cap_rt_construct *construct;
    const cap_rt_collective *collective;
} cap_rt_step;

typedef struct cap_rt_operation {
    const char *name; /* "FarmT::Run" */
    const char *file;
    int line;
    unsigned long long digest; /* of its signature and schedule, not of a leaf's body */
    const cap_rt_type *input, *output;
    cap_rt_clearer *clear_padding; /* of its parameters */
    size_t parameters_size, scope_size;
    void (*leaf)(void *self, const void *parameters, void *input, void **output); /* NULL for a parallel operation */
    int step_count;
    const cap_rt_step *steps;
    void *linked; /* set by the runtime */
} cap_rt_operation;

/* `parallel for`
 *
 * A loop's `values` are a structure of its own, with zeroed padding: its `in` values, and a pointer for each section
 * and each reduction. The runtime copies it and redirects the pointers. Element 0 of a section need not exist there. */

enum { cap_rt_in, cap_rt_out, cap_rt_inout, cap_rt_reduction };

typedef struct {
    long long first, count; /* in elements, so a row of a matrix counts as its columns */
} cap_rt_span;

/* A reduction of a plain variable is a section of one element, whose pointer is the variable's address. */
typedef struct {
    const char *name;
    int use;
    int varies; /* with the index */
    size_t pointer_offset;
    size_t element_size, element_alignment;
    cap_rt_span (*span)(const void *values, long long index);
    void (*reset)(void *elements, size_t count); /* these two: of a reduction, to its identity */
    void (*combine)(void *into, const void *part, size_t count);
    cap_rt_clearer *clear_padding;
} cap_rt_section;

typedef struct {
    const char *name; /* "parallel for in multiply" */
    const char *file;
    int line;
    unsigned long long digest; /* of its header and clauses; no two loops of a file have the same name and line */
    int flags;                 /* cap_rt_ordered, and cap_rt_loop_retries */
    size_t values_size, values_alignment;
    int section_count;
    const cap_rt_section *sections; /* in the order written */
    /* Runs those iterations, and folds them into what the reductions' pointers lead to. The count is not 0. */
    void (*body)(const void *values, long long first, long long step, unsigned long long count);
    void *linked; /* set by the runtime */
} cap_rt_loop;

enum { cap_rt_loop_retries = 2 };

/* Shared values, and the ordinary globals that should have been */

enum { cap_rt_setting, cap_rt_shared_token, cap_rt_hint };

typedef struct {
    const char *name;
    const char *file;
    int line;
    int kind;
    void *address; /* writable; of a shared token, that of its pointer */
    size_t size;   /* a hint has 1, 2, 4 or 8 bytes, and the runtime stores it atomically */
    const cap_rt_type *type;
    int (*is_better)(const void *candidate, const void *held); /* of a hint */
    cap_rt_clearer *clear_padding;
} cap_rt_shared;

/* Which of a step's functions reads a global. */
enum {
    cap_rt_read_en_route, /* its path, test or action, or the path after `on`: wherever the token happens to be */
    cap_rt_read_at_work,  /* arguments; the body of a leaf or loop; a collective; all of a construct but its merges */
    cap_rt_read_in_merge
};

typedef struct {
    const void *owner; /* a cap_rt_operation, or a cap_rt_loop */
    int step;          /* 0 in a leaf or loop */
    int when;
} cap_rt_reading;

typedef struct {
    const char *name;
    const char *file;
    int line;
    const void *address;
    size_t size;
    int is_pointer; /* or an array of them */
    int reading_count;
    const cap_rt_reading *readings;
} cap_rt_global;

/* Each file, and each definition in it, registers itself from a constructor, before main. This one function never
 * changes, so it can refuse an object from another release by name. */
enum { cap_rt_a_file, cap_rt_an_operation, cap_rt_an_instance, cap_rt_a_loop, cap_rt_a_shared, cap_rt_a_global };
cap_rt_public void cap_rt_register_as(int abi_version, const char *file, int kind, void *table);

/* Statements and expressions */

typedef struct {
    const char *file;
    int line;
    int has_else;
    cap_rt_instance *instance;
    int pick_count;
    const cap_rt_pick *picks;
    cap_rt_operation *operation;
    const void *parameters;
} cap_rt_call_site;

typedef struct {
    cap_rt_loop *loop;
    int has_else;
    cap_rt_range range;
    const void *values;
    long long retry;
    const char *fault; /* if not NULL, the loop fails with this text. Its count is then 0 */
} cap_rt_loop_site;

/* These return non-zero if the `else` block is to run. The first always sets `*output`. */
cap_rt_public int cap_rt_call(const cap_rt_call_site *site, void *input, void **output);
cap_rt_public int cap_rt_run_loop(const cap_rt_loop_site *site);

/* The same with `every`. The site lasts until the end, and a loop's `output` is NULL:
 *     cap_rt_watch *watch = cap_rt_begin_call(&site, input, seconds);
 *     while (cap_rt_wait(watch)) { the every block }
 *     if (cap_rt_end(watch, &output)) { the else block } */
typedef struct cap_rt_watch cap_rt_watch;
cap_rt_public cap_rt_watch *cap_rt_begin_call(const cap_rt_call_site *site, void *input, double seconds);
cap_rt_public cap_rt_watch *cap_rt_begin_loop(const cap_rt_loop_site *site, double seconds);
cap_rt_public int cap_rt_wait(cap_rt_watch *watch);
cap_rt_public int cap_rt_end(cap_rt_watch *watch, void **output);

/* `value` points to a hint's new value, or is the token itself. */
cap_rt_public void cap_rt_publish(cap_rt_shared *shared, const void *value, const char *file, int line);
cap_rt_public void cap_rt_improve(cap_rt_shared *hint, const void *value);

cap_rt_public int cap_rt_count(cap_rt_instance *instance, int pick_count, const cap_rt_pick *picks);
cap_rt_public void cap_rt_set_count(cap_rt_instance *instance, int pick_count, const cap_rt_pick *picks,
                                    long long count);
/* cap_count with a path that starts at the high-level thread whose operation `scope` belongs to. */
cap_rt_public int cap_rt_count_within(void *scope, int pick_count, const cap_rt_pick *picks);

#endif
