// The tree of a unit's CAP constructs. C text stays in the source's lexemes, and the tree points into them.
// A bracketed piece of C, such as an index or a list of arguments, is held as its opening bracket.
#pragma once

#include "base/names.h"
#include "parse/c_declarations.h"

// Token types are compared by name. NULL stands for one that an error has left unknown, which matches any.
typedef const char *token_type;
#define VOID_TYPE "void"

// Declarations

struct token {
    struct lexeme *name;
    struct declaration *members;
    struct table open_arrays; // its own, by name
    bool has_open_arrays;     // at any depth
};

// `in ItemT *item`. All is NULL if it was left out.
struct port {
    struct lexeme *type, *name;
    bool is_const;
};

struct signature {
    struct span text;
    struct lexeme *name, *parenthesis;
    struct declaration *parameters;
    struct port in, out;
};

struct operation {
    struct operation *next;
    struct signature signature;
    struct process *owner;
    struct lexeme *brace; // if it is defined where it is declared
    struct item *definition;
    struct lexeme *first_use; // outside any conditional
};

struct member {
    struct member *next;
    struct lexeme *type_name, *name, *size;
    struct process *type;
};

// on_start, on_stop or on_restart
struct hook {
    struct hook *next;
    struct lexeme *keyword, *brace;
    struct routine *routine;
};

struct process {
    struct lexeme *name;
    struct member *members; // none in a real thread
    struct declaration *variables;
    struct operation *operations;
    struct hook *hooks;
    struct instance *instances; // those after its closing brace
    struct table members_by_name, operations_by_name;
    struct process *alternative; // of the same name, in a later branch of a conditional
    int order;                   // of its item
    bool is_broken;              // a syntax error may have lost some of its names
    enum { UNVISITED, VISITING, VISITED } visit;
};

struct instance {
    struct instance *next;
    struct lexeme *storage; // `extern`, `static` or NULL
    struct lexeme *type_name, *name;
    struct process *type;
};

// `shared min int best = 0`: one for each name.
struct shared {
    struct shared *next;
    enum shared_kind { SHARED_SETTING, SHARED_TOKEN, SHARED_MIN, SHARED_MAX } kind;
    struct lexeme *storage, *direction; // `extern` or `static`; `min` or `max`
    struct declaration *declaration;
    struct declarator *declarator;
};

// Paths

struct hop {
    struct hop *next;
    struct lexeme *name, *index;
    struct process *owner;
    struct member *member;
};

struct path {
    enum { PATH_OF_HOPS, PATH_HERE, PATH_CALLER, PATH_MEMBER } kind;
    struct span text;
    struct hop *hops;
    struct instance *instance; // where it starts; NULL in a schedule, where it starts at the operation's own thread
    struct process *target;
    const struct path *team; // of `member`: the path after `team`
    int team_number;         // of that path: its construct's row
};

// `Worker[i].Square(2)`
struct invocation {
    struct path path;
    struct lexeme *name, *arguments;
    struct operation *operation;
};

// Schedules

// The header of a `for`, an `indexed` or a `parallel for`.
struct loop {
    struct lexeme *parenthesis, *variable;
    struct span type, start, test, advance;
    struct span bound, stride; // of a counted loop; no stride means 1
    bool includes_bound;
    int number; // tells it from the operation's other loops
};

// A split or a merge: `void`, `cap_copy`, `cap_share`, or a function with its extra arguments.
struct helper {
    struct lexeme *name, *arguments;
    struct function *function;
    bool takes_index, only_reads;    // the latter: a split's input or a merge's part is const
    const struct declaration *index; // that parameter, unless it is among a `...`
};

// A branch of a construct, a source of an exchange, or the split and merge of an allreduce.
struct branch {
    struct branch *next;
    struct loop *loop; // these two: of a source
    struct span from;
    struct helper split, merge;
    struct step *body;
    token_type part_type, output_type;
    bool wants_previous, part_is_const;
    int join_number;
};

enum construct_kind { CONSTRUCT_WHILE, CONSTRUCT_INDEXED, CONSTRUCT_PARALLEL };

struct modifier {
    struct modifier *next;
    struct lexeme *keyword;
    struct path path; // of `team`
};

// The keyword of each modifier that is given. An argument follows its keyword.
struct modifiers {
    struct modifier *list;
    struct lexeme *flow_control, *ordered, *reduce, *retry, *team;
};

struct result {
    struct lexeme *type, *name, *initialiser;
};

struct construct {
    enum construct_kind kind;
    struct modifiers modifiers;
    struct path home;
    struct path *split_thread, *members; // after `on`, and after `team`
    struct result result;
    struct branch *branches;
};

// What the members of a team do together.
struct collective {
    enum { COLLECTIVE_EXCHANGE, COLLECTIVE_ALLREDUCE, COLLECTIVE_VOTE } kind;
    struct lexeme *keyword;
    struct modifiers modifiers;
    struct branch *sources;
    struct helper combine;
    const struct step *team;
    bool sources_vary; // from one turn of a loop to the next
};

enum step_kind { STEP_INVOKE, STEP_IF, STEP_IFELSE, STEP_WHILE, STEP_FOR, STEP_PARALLEL, STEP_DROP, STEP_COLLECTIVE };

struct step {
    struct step *next;
    enum step_kind kind;
    struct span head; // what an error underlines
    struct invocation invocation;
    struct lexeme *condition;
    struct loop *loop;
    struct step *body, *otherwise;
    struct construct *construct;
    struct collective *collective; // of a vote too
    token_type input_type, output_type;
    bool is_reported;           // its test has had an error
    int number, advance_number; // its rows in the generated table
};

struct definition {
    bool is_leaf;
    struct lexeme *owner_name, *brace;
    struct signature signature;
    struct step *schedule;
    struct operation *operation;
    struct routine *routine; // of a leaf
};

// The names that an expression sees beside the parameters, innermost first: a loop's variable or a construct's slot.
struct scope {
    const struct scope *outer;
    const struct step *step;
    const struct loop *loop; // NULL for a slot
    int slot;                // N of cap_fcindexN
};

// Statements and expressions

// The blocks that may follow a `call` or a `parallel for`.
struct ending {
    struct lexeme *interval, *every_block, *else_block;
};

struct call {
    struct invocation invocation;
    struct span input, output;
    struct ending ending;
};

// `in (int m, const double x[0 : m])`
struct clause {
    struct clause *next;
    struct lexeme *keyword, *parenthesis;
};

// One variable that a clause names.
struct capture {
    struct capture *next;
    enum { USE_IN, USE_OUT, USE_INOUT, USE_REDUCE } use;
    struct lexeme *sign; // of a reduction
    struct declaration *declaration;
    struct lexeme *name, *section; // the section's [, or NULL for a value
    struct span first, count;      // no count means 1
    struct span columns;           // any further dimensions, with their brackets
};

struct parallel_for {
    struct modifiers modifiers;
    struct loop *loop;
    struct clause *clauses;
    struct capture *captures;
    struct lexeme *body;
    struct ending ending;
    struct local *unseen; // the function's last name before the loop; the rest follow by `previous`
    int number;
    bool is_whole; // its header and clauses could be read
};

// cap_count or cap_set_count.
struct count {
    struct path path;
    struct span value;
};

enum item_kind {
    ITEM_TOKEN,
    ITEM_PROCESS,
    ITEM_INSTANCES,
    ITEM_DEFINITION,
    ITEM_SHARED,
    ITEM_CALL,
    ITEM_LOOP,
    ITEM_COUNT,
    ITEM_SET_COUNT,
    ITEM_MAIN,        // the brace that opens `main`
    ITEM_QUALIFIER,   // a `const` or `register` that would keep cap_start from changing argc or argv
    ITEM_LOOP_BODIES, // the brace that closes a function with a `parallel for`
    ITEM_GLOBAL,      // the ; of a global that the runtime is to watch
};

// A stretch of the source that capc replaces. A leaf's body is not part of it: that is C like any other.
struct item {
    struct item *next;
    enum item_kind kind;
    struct span text;
    int order;
    struct item *outer;      // the item whose text it stands in
    struct routine *routine; // the function that it stands in
    bool is_in_parentheses;  // perhaps in a macro's argument, where no directive may stand
    union {
        struct token *token;
        struct process *process;
        struct instance *instances;
        struct definition *definition;
        struct shared *shared;
        struct call *call;
        struct parallel_for *loop;
        struct count *count;
        struct function *main;
    };
};

// C functions

// A name that is declared in a function.
struct local {
    struct lexeme *name, *end;       // it is seen up to `end`
    struct declaration *declaration; // these two are NULL for what is no variable, and for a leaf's own names
    struct declarator *declarator;
    struct local *hidden, *previous; // of the same name; the one declared before it that is still seen
    const struct capture *capture;
};

// Any C code in braces at the top level: a function, a leaf or a hook.
struct routine {
    struct routine *next;
    const char *name;
    struct lexeme *brace;
    struct lexeme *parenthesis;          // of a C function,
    const struct definition *definition; // or this, of a leaf,
    const struct process *hook_of;       // or this
    bool has_loops;
};

// Where a function that may run in another process starts, for the check of globals.
struct reading {
    struct reading *next;
    const struct item *owner; // a definition or a loop
    const int *row;           // in a schedule: where the number of its step will be,
    int offset;               // and how many rows further on it stands
    enum moment { READ_EN_ROUTE, READ_AT_WORK, READ_IN_MERGE } when;
};

// A C variable at file scope.
struct global {
    struct global *next;
    struct declaration *declaration;
    struct declarator *declarator;
    struct reading *readings; // if the runtime is to watch it
};

static inline token_type port_type(struct port port)
{
    return port.type ? port.type->text : VOID_TYPE;
}

static inline bool is_void(token_type type)
{
    return type && same(type, VOID_TYPE);
}

static inline bool is_extern(const struct lexeme *storage)
{
    return storage && is(storage, "extern");
}

static inline int count_hops(const struct path *path)
{
    int count = 0;
    for (const struct hop *hop = path->hops; hop; hop = hop->next)
        count++;
    return count;
}

static inline bool is_any_index(struct lexeme *index)
{
    return index && is(index + 1, "*") && is(index + 2, "]");
}

static inline bool is_all_index(struct lexeme *index)
{
    return index && is(index + 1, ".") && is(index + 2, ".") && is(index + 3, "]");
}

static inline bool has_expression(struct lexeme *index)
{
    return index && !is_any_index(index) && !is_all_index(index);
}

// What stands in the parentheses after a modifier, which may be NULL.
static inline struct span argument_of(struct lexeme *keyword)
{
    return inside(keyword ? keyword + 1 : NULL);
}

static inline bool is_value(const struct capture *capture)
{
    return capture->use == USE_IN && !capture->section;
}

static inline bool is_auto(const struct loop *loop)
{
    return loop->type.first + 1 == loop->type.end && is_any(loop->type.first, "auto __auto_type");
}

static inline bool is_hint(const struct shared *shared)
{
    return shared && shared->kind >= SHARED_MIN;
}

static inline bool is_open_array(const struct member *member)
{
    return member->size && is_empty(inside(member->size));
}

static inline bool is_copy_of_input(struct result result)
{
    return result.initialiser && is(result.initialiser + 1, "thisTokenP") && is(result.initialiser + 2, ")");
}

static inline int next_slot(const struct scope *scope)
{
    while (scope && scope->loop)
        scope = scope->outer;
    return scope ? scope->slot + 1 : 0;
}
